kernel void run(global const float *in, global float *out, int n) {
    long count = (long)get_global_size(0) * n / 4;
    for (long i = get_global_id(0); i < count; i += get_global_size(0)) out[i] = 2.0f * in[i];
}
