typedef union { float real; uint bits; ushort halves[2]; } Word;

kernel void run(global const float *in, global uint *out, int n) {
    uint i = get_global_id(0);
    Word word = {in[i]};
    out[i] = word.bits + word.halves[(i + n) & 1];
}
