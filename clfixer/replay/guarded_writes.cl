/* Comes before each original on the reference. OpenCL leaves a write outside an image undefined, and GPUs
   drop it, so real kernels make such writes. PoCL would carry them out. */
#if defined(POCL_DEVICE_ADDRESS_BITS) && defined(__IMAGE_SUPPORT__)

#define CLFIXER_GUARD(suffix, Pixel, Image, At, is_inside)                                                   \
    __attribute__((overloadable, internal_linkage))                                                          \
    void clfixer_write_##suffix(Image image, At at, Pixel pixel) {                                           \
        if (is_inside) write_image##suffix(image, at, pixel);                                                \
    }
#define CLFIXER_GUARDS(Image, At, is_inside)                                                                 \
    CLFIXER_GUARD(f, float4, Image, At, is_inside)                                                           \
    CLFIXER_GUARD(i, int4, Image, At, is_inside)                                                             \
    CLFIXER_GUARD(ui, uint4, Image, At, is_inside)
#define CLFIXER_IN_ROW(x) ((uint)(x) < (uint)get_image_width(image))
#define CLFIXER_IN_PLANE (CLFIXER_IN_ROW(at.x) && (uint)at.y < (uint)get_image_height(image))
#define CLFIXER_IN_SPACE (CLFIXER_IN_PLANE && (uint)at.z < (uint)get_image_depth(image))
#define CLFIXER_GUARD_ALL(access)                                                                            \
    CLFIXER_GUARDS(access image1d_t, int, CLFIXER_IN_ROW(at))                                                \
    CLFIXER_GUARDS(access image1d_buffer_t, int, true /* PoCL 3 cannot tell its width. */)                   \
    CLFIXER_GUARDS(access image1d_array_t, int2, CLFIXER_IN_ROW(at.x))                                       \
    CLFIXER_GUARDS(access image2d_t, int2, CLFIXER_IN_PLANE)                                                 \
    CLFIXER_GUARDS(access image2d_array_t, int4, CLFIXER_IN_PLANE)                                           \
    CLFIXER_GUARDS(access image3d_t, int4, CLFIXER_IN_SPACE)

#if __OPENCL_C_VERSION__ >= 120
CLFIXER_GUARD_ALL(write_only)
#else
CLFIXER_GUARDS(write_only image2d_t, int2, CLFIXER_IN_PLANE)
CLFIXER_GUARDS(write_only image3d_t, int4, CLFIXER_IN_SPACE)
#endif
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_read_write_images)
CLFIXER_GUARD_ALL(read_write)
#endif

#undef write_imagef
#undef write_imagei
#undef write_imageui
#define write_imagef clfixer_write_f
#define write_imagei clfixer_write_i
#define write_imageui clfixer_write_ui
#endif
