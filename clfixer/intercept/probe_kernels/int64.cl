kernel void probe(global ulong *x) { x[0] = x[1] / x[2]; }
