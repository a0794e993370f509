kernel void run(global const uint *in, global uchar *out, int n) {
    uint i = get_global_id(0);
    out[i] = in[i] + n;
}
