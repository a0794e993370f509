kernel void probe(global uchar *x) { x[0] = x[1] / x[2]; }
