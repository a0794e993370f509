kernel void run(global const uint *in, global uint *out, int n) {
    local uchar tile[256];
    uint i = get_global_id(0), own = get_local_id(0), sum = 0;
    tile[own] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < n; k++) sum += tile[(own + k) & 255];
    out[i] = sum;
}
