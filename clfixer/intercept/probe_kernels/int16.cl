kernel void probe(global ushort *x) { x[0] = x[1] / x[2]; }
