kernel void run(global const ulong *in, global ulong *out, int n) {
    uint i = get_global_id(0);
    ulong x = in[i];
    for (int k = 0; k < n; k++) x = (x ^ x >> 29) * 0x9E3779B97F4A7C15ul + k;
    out[i] = x;
}
