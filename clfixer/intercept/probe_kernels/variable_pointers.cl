/* A choice between buffers needs only VariablePointersStorageBuffer, so this one is between local arrays. */
kernel void probe(global uint *x, local uint *a, local uint *b) {
    a[x[0]] = x[1];
    b[x[2]] = x[3];
    barrier(CLK_LOCAL_MEM_FENCE);
    local uint *chosen = x[4] ? a : b;
    x[5] = chosen[x[6]];
}
