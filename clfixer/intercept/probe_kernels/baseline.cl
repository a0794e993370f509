kernel void probe(global uint *x) { x[0] = x[1] / x[2]; }
