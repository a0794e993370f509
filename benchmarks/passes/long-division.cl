kernel void run(global const ulong *in, global ulong *out, int n) {
    uint i = get_global_id(0);
    out[i] = in[i] / (in[i + 1] >> n | 1);
}
