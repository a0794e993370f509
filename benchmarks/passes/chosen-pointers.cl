kernel void run(global float *in, global float *out, int n) {
    uint i = get_global_id(0);
    global float *from = in[i] > 0.5f ? in : out;
    out[i] = from[get_global_size(0) + i + n];
}
