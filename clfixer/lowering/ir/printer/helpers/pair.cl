/* 64-bit integers as uint2: x is the low word. Names that start with s or u are for one signedness. */

uint2 clfixer_extend64(int a)
{
    return (uint2)((uint)a, (uint)(a >> 31));
}

/* Two shifts by 16 are right for both widths of size_t. One by 32 would not move 32 bits at all. */
uint2 clfixer_ufrom_size64(size_t a)
{
    return (uint2)((uint)a, (uint)(a >> 16 >> 16));
}

uint2 clfixer_sfrom_size64(ptrdiff_t a)
{
    return (uint2)((uint)a, (uint)(a >> 16 >> 16));
}

size_t clfixer_to_size64(uint2 a)
{
    return (size_t)a.y << 16 << 16 | a.x;
}

int clfixer_equal64(uint2 a, uint2 b)
{
    return ((a.x ^ b.x) | (a.y ^ b.y)) == 0u;
}

int clfixer_uless64(uint2 a, uint2 b)
{
    return a.y == b.y ? a.x < b.x : a.y < b.y;
}

int clfixer_sless64(uint2 a, uint2 b)
{
    return a.y == b.y ? a.x < b.x : (int)a.y < (int)b.y;
}

uint2 clfixer_select64(uint2 a, uint2 b, int take_b)
{
    return (uint2)(take_b ? b.x : a.x, take_b ? b.y : a.y);
}

uint2 clfixer_add64(uint2 a, uint2 b)
{
    uint low = a.x + b.x;
    return (uint2)(low, a.y + b.y + (uint)(low < a.x));
}

uint2 clfixer_sub64(uint2 a, uint2 b)
{
    return (uint2)(a.x - b.x, a.y - b.y - (uint)(a.x < b.x));
}

uint2 clfixer_negate64(uint2 a)
{
    return clfixer_sub64((uint2)(0u), a);
}

uint2 clfixer_abs64(uint2 a)
{
    return clfixer_select64(a, clfixer_negate64(a), (int)a.y < 0);
}

uint2 clfixer_product64(uint a, uint b)
{
    return (uint2)(a * b, mul_hi(a, b));
}

uint2 clfixer_mul64(uint2 a, uint2 b)
{
    return (uint2)(a.x * b.x, mul_hi(a.x, b.x) + a.x * b.y + a.y * b.x);
}

/* OpenCL shifts by the count modulo the width. */
uint2 clfixer_shl64(uint2 a, uint n)
{
    uint low = a.x << n;
    return (uint2)(n & 32u ? 0u : low, n & 32u ? low : clfixer_shift_in(a.x, a.y, n & 31u));
}

uint2 clfixer_ushr64(uint2 a, uint n)
{
    uint high = a.y >> n;
    return (uint2)(n & 32u ? high : clfixer_shift_out(a.x, a.y, n & 31u), n & 32u ? 0u : high);
}

uint2 clfixer_sshr64(uint2 a, uint n)
{
    uint high = (uint)((int)a.y >> n), sign = (uint)((int)a.y >> 31);
    return (uint2)(n & 32u ? high : clfixer_shift_out(a.x, a.y, n & 31u), n & 32u ? sign : high);
}

/* The quotient, then the remainder. mul_hi(0, 0) keeps clspv from dividing in 16 bits. */
uint4 clfixer_divide64(uint2 a, uint2 b)
{
    if ((a.y | b.y) == 0u) {
        uint quotient = (a.x ^ mul_hi(0u, 0u)) / b.x;
        return (uint4)(quotient, 0u, a.x - quotient * b.x, 0u);
    }
    uint2 quotient = (uint2)(0u);
    int shift = (int)(clfixer_clz64(b).x - clfixer_clz64(a).x);
    for (b = clfixer_shl64(b, (uint)shift); shift >= 0; shift--) {
        int fits = !clfixer_uless64(a, b);
        a = clfixer_select64(a, clfixer_sub64(a, b), fits);
        quotient = clfixer_shl64(quotient, 1u) | (uint2)((uint)fits, 0u);
        b = clfixer_ushr64(b, 1u);
    }
    return (uint4)(quotient, a);
}

uint2 clfixer_udiv64(uint2 a, uint2 b)
{
    return clfixer_divide64(a, b).xy;
}

uint2 clfixer_urem64(uint2 a, uint2 b)
{
    return clfixer_divide64(a, b).zw;
}

uint2 clfixer_sdiv64(uint2 a, uint2 b)
{
    uint2 quotient = clfixer_udiv64(clfixer_abs64(a), clfixer_abs64(b));
    return clfixer_select64(quotient, clfixer_negate64(quotient), (int)(a.y ^ b.y) < 0);
}

uint2 clfixer_srem64(uint2 a, uint2 b)
{
    uint2 rest = clfixer_urem64(clfixer_abs64(a), clfixer_abs64(b));
    return clfixer_select64(rest, clfixer_negate64(rest), (int)a.y < 0);
}

/* Rounded here, to 24 bits, so that the device's own conversion is exact. */
float clfixer_magnitude_to_float64(uint2 a, uint is_negative, int rounding)
{
    uint zeros = clfixer_clz64(a).x;
    uint2 top = clfixer_shl64(a, zeros);
    uint kept = top.y >> 8;
    kept += clfixer_rounds_up(kept, (top.y << 24) | (uint)(top.x != 0u), is_negative, rounding);
    return as_float(zeros == 64u ? 0u : (((189u - zeros) << 23) + kept) | (is_negative << 31));
}

float clfixer_uto_float64(uint2 a, int rounding)
{
    return clfixer_magnitude_to_float64(a, 0u, rounding);
}

float clfixer_sto_float64(uint2 a, int rounding)
{
    return clfixer_magnitude_to_float64(clfixer_abs64(a), a.y >> 31, rounding);
}

/* Towards zero, and saturating: the plain conversion leaves values out of range to the device. */
uint2 clfixer_ufrom_float64(float value)
{
    uint bits = as_uint(value), exponent = bits >> 23;
    uint2 whole = clfixer_ushr64((uint2)(0u, (bits << 8) | 0x80000000u), 190u - exponent);
    whole = clfixer_select64(whole, (uint2)(0xffffffffu), exponent > 190u);
    return clfixer_select64(whole, (uint2)(0u), (exponent < 127u) | (bits > 0x7f800000u));
}

uint2 clfixer_sfrom_float64(float value)
{
    uint is_negative = as_uint(value) >> 31;
    uint2 limit = (uint2)(is_negative - 1u, 0x7fffffffu + is_negative);
    uint2 magnitude = clfixer_umin64(clfixer_ufrom_float64(as_float(as_uint(value) & 0x7fffffffu)), limit);
    return clfixer_select64(magnitude, clfixer_negate64(magnitude), (int)is_negative);
}
