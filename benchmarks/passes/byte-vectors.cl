kernel void run(global const uchar4 *in, global uchar4 *out, int n) {
    uint i = get_global_id(0);
    out[i] = add_sat(in[i], in[i + n]);
}
