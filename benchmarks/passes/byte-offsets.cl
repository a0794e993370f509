kernel void run(global const uchar *in, global uchar *out, int n) {
    int at = get_global_id(0) * n;
    *(global float4 *)(out + at) = 2.0f * *(global const float4 *)(in + at);
}
