/* This builds without 8-bit integers too, so it also shows that clvk has a compiler. */
kernel void probe(global uchar *x) { x[0] = x[1]; }
