kernel void run(global const int *in, global int *out, int n) {
    uint i = get_global_id(0);
    short x = in[i], y = x;
    for (int k = 0; k < n; k++) y = (short)(y * x + k) / (short)(x | 1) + y;
    out[i] = y;
}
