kernel void probe(write_only image2d_t image) { write_imagef(image, (int2)(0), (float4)(1)); }
