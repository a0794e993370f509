/* Pixels of an image that is kept in a buffer, with the conversions of the OpenCL C specification.
   A shape is the width, the rows, the slices and the format. A format has the low bytes of OpenCL's data
   type and channel order, and above them the size of a pixel. A pixel is its bytes, from the first word on.
   One of 1 or 2 bytes has a word to itself, whose other bytes do not count: to share it would take atomics. */

/* Channels of `bits` bits each, from red to alpha, as they lie in memory. */
uint4 clfixer_pack_channels(uint4 channels, uint bits, uint format)
{
    uint order = (format >> 8) & 0xffu;
    uint r = channels.x, g = channels.y, b = channels.z, a = channels.w;
    /* CL_A, CL_ARGB and CL_ABGR have alpha first. CL_BGRA and CL_sBGRA have blue first. */
    uint is_alpha_first = (order == 0xb1u) | (order == 0xb7u) | (order == 0xc3u);
    uint is_blue_first = (order == 0xb6u) | (order == 0xc2u);
    uint red = is_blue_first | (order == 0xc3u) ? b : r, blue = is_blue_first | (order == 0xc3u) ? r : b;
    uint first = is_alpha_first ? a : red;
    uint second = is_alpha_first ? red : order == 0xb3u ? a : g;
    uint third = is_alpha_first ? g : blue, fourth = is_alpha_first ? blue : a;
    uint mask = 0xffffffffu >> (32u - bits);
    uint low = (first & mask) | (second & mask) << (bits & 31u);
    uint high = (third & mask) | (fourth & mask) << (bits & 31u);
    uint word = bits == 8u ? low | high << 16 : low;
    return (uint4)(bits == 32u ? first : word, bits == 32u ? second : high, third, fourth);
}

uint4 clfixer_int_pixel(int4 colour, uint format)
{
    /* CL_SIGNED_INT8, 16 and 32 follow each other. */
    uint bits = 8u << (((format & 0xffu) - 0xd7u) & 3u);
    int most = (int)(0x7fffffffu >> (32u - bits));
    return clfixer_pack_channels(as_uint4(min(max(colour, (int4)(~most)), (int4)(most))), bits, format);
}

uint4 clfixer_uint_pixel(uint4 colour, uint format)
{
    /* CL_UNSIGNED_INT8, 16 and 32 follow each other. */
    uint bits = 8u << (((format & 0xffu) - 0xdau) & 3u);
    return clfixer_pack_channels(min(colour, (uint4)(0xffffffffu >> (32u - bits))), bits, format);
}

/* Tested by the bits, since -cl-finite-math-only removes `isnan`. */
float4 clfixer_without_nan(float4 colour)
{
    int4 bits = as_int4(colour);
    return as_float4(bits & (((bits & 0x7fffffff) - 0x7f800001) >> 31));
}

/* Scales to `most`, saturates and rounds to even. The colour has no NaN. */
uint4 clfixer_quantise(float4 colour, float4 least, float4 most)
{
    return as_uint4(convert_int4(rint(clamp(colour * most, least, most))));
}

float clfixer_to_srgb(float linear)
{
    return linear < 0.0031308f ? 12.92f * linear : 1.055f * exp2(log2(fmin(linear, 1.0f)) / 2.4f) - 0.055f;
}

/* For CL_UNORM_SHORT_565 and 555, and CL_UNORM_INT_101010 and 101010_2. */
uint clfixer_packed_pixel(float4 colour, uint type)
{
    uint outer = type == 0xd4u || type == 0xd5u ? 5u : 10u;
    uint4 bits = (uint4)(outer, type == 0xd4u ? 6u : outer, outer, type == 0xe0u ? 2u : 0u);
    uint4 value = clfixer_quantise(colour, (float4)(0.0f), convert_float4(((uint4)(1u) << bits) - 1u));
    return ((value.x << bits.y | value.y) << bits.z | value.z) << bits.w | value.w;
}

uint4 clfixer_any_float_pixel(float4 colour, uint format)
{
    uint type = format & 0xffu, order = (format >> 8) & 0xffu, bits = 32u;
    uint4 channels = as_uint4(colour);
    if (type == 0xddu) { /* CL_HALF_FLOAT */
        channels = (uint4)(clfixer_to_half(colour.x, 0), clfixer_to_half(colour.y, 0),
                           clfixer_to_half(colour.z, 0), clfixer_to_half(colour.w, 0));
        bits = 16u;
    } else if (type != 0xdeu) { /* All but CL_FLOAT are normalised. */
        float4 value = clfixer_without_nan(colour);
        if (order - 0xbfu < 4u) /* From CL_sRGB to CL_sBGRA. */
            value = (float4)(clfixer_to_srgb(value.x), clfixer_to_srgb(value.y), clfixer_to_srgb(value.z),
                             value.w);
        if (type > 0xd3u) {
            channels = (uint4)(clfixer_packed_pixel(value, type));
        } else { /* CL_SNORM_INT8 and 16, then CL_UNORM_INT8 and 16. */
            bits = 8u << (type & 1u);
            float most = (float)(0xffffffffu >> ((type < 0xd2u ? 33u : 32u) - bits));
            channels = clfixer_quantise(value, (float4)(type < 0xd2u ? -1.0f - most : 0.0f), (float4)(most));
        }
    }
    return clfixer_pack_channels(channels, bits, format);
}

/* Video planes go a short way: CL_R and CL_RG, in CL_UNORM_INT8 and 16. */
uint4 clfixer_float_pixel(float4 colour, uint format)
{
    uint4 pixel;
    if ((format & 0xfdfeu) == 0xb0d2u) {
        float most = (format & 1u) != 0u ? 65535.0f : 255.0f;
        uint4 value = clfixer_quantise(clfixer_without_nan(colour), (float4)(0.0f), (float4)(most));
        pixel = (uint4)(value.x | ((format & 1u) != 0u ? value.y << 16 : value.y << 8));
    } else {
        pixel = clfixer_any_float_pixel(colour, format);
    }
    return pixel;
}

__attribute__((always_inline)) void clfixer_store_pixel(__global uint *pixels, uint4 shape, int4 place,
                                                        uint4 pixel)
{
    uint x = (uint)place.x, y = (uint)place.y, z = (uint)place.z, words = ((shape.w >> 16) + 3u) >> 2;
    if ((x < shape.x) & (y < shape.y) & (z < shape.z)) {
        uint at = ((z * shape.y + y) * shape.x + x) * words;
        pixels[at] = pixel.x;
        if (words > 1u) {
            pixels[at + 1u] = pixel.y;
            if (words > 2u)
                pixels[at + 2u] = pixel.z;
            if (words > 3u)
                pixels[at + 3u] = pixel.w;
        }
    }
}

/* The host launches this for pixels of 1 or 2 bytes, with a work-item for each word that they fill when packed.
   The packed pixels follow the others. */
__kernel void clfixer_repack(__global uint *pixels, uint size, uint is_packing)
{
    uint shift = 3u - size, bits = size << 3, mask = (1u << bits) - 1u;
    uint at = (uint)get_global_id(0) << shift;
    uint packed = ((uint)get_global_size(0) << shift) + (uint)get_global_id(0);
    if (is_packing != 0u) {
        uint word = (pixels[at] & mask) | (pixels[at + 1u] & mask) << bits;
        if (size == 1u)
            word |= (pixels[at + 2u] & mask) << 16 | pixels[at + 3u] << 24;
        pixels[packed] = word;
    } else {
        uint word = pixels[packed];
        pixels[at] = word;
        pixels[at + 1u] = word >> bits;
        if (size == 1u) {
            pixels[at + 2u] = word >> 16;
            pixels[at + 3u] = word >> 24;
        }
    }
}
