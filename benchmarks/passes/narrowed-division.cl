kernel void run(global const uint *in, global uint *out, int n) {
    uint i = get_global_id(0), sum = 0;
    for (int k = 0; k < n; k++) sum += (in[i] + k) % 25u / 5u;
    out[i] = sum;
}
