kernel void run(global const uchar *in, global uint *out, int n) {
    uint i = get_global_id(0);
    out[i] = in[i] + in[i + 1] + in[i + n];
}
