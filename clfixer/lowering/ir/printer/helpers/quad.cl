/* 128-bit integers as uint4: xy is the low pair. Names that start with s or u are for one signedness. */

uint4 clfixer_extend128(uint2 a)
{
    return (uint4)(a, (uint2)((uint)((int)a.y >> 31)));
}

int clfixer_equal128(uint4 a, uint4 b)
{
    return clfixer_equal64(a.xy, b.xy) & clfixer_equal64(a.zw, b.zw);
}

int clfixer_uless128(uint4 a, uint4 b)
{
    return clfixer_equal64(a.zw, b.zw) ? clfixer_uless64(a.xy, b.xy) : clfixer_uless64(a.zw, b.zw);
}

int clfixer_sless128(uint4 a, uint4 b)
{
    return clfixer_equal64(a.zw, b.zw) ? clfixer_uless64(a.xy, b.xy) : clfixer_sless64(a.zw, b.zw);
}

uint4 clfixer_add128(uint4 a, uint4 b)
{
    uint2 low = clfixer_add64(a.xy, b.xy), carry = (uint2)((uint)clfixer_uless64(low, a.xy), 0u);
    return (uint4)(low, clfixer_add64(clfixer_add64(a.zw, b.zw), carry));
}

uint4 clfixer_negate128(uint4 a)
{
    return clfixer_add128(~a, (uint4)(1u, 0u, 0u, 0u));
}

uint4 clfixer_sub128(uint4 a, uint4 b)
{
    return clfixer_add128(a, clfixer_negate128(b));
}

/* Negated if the top bit of `sign` is set. */
uint4 clfixer_with_sign128(uint4 a, uint sign)
{
    uint4 mask = (uint4)((uint)((int)sign >> 31));
    return clfixer_add128(a ^ mask, (uint4)(sign >> 31, 0u, 0u, 0u));
}

uint4 clfixer_mul128(uint4 a, uint4 b)
{
    uint2 crossed = clfixer_add64(clfixer_mul64(a.xy, b.zw), clfixer_mul64(a.zw, b.xy));
    return (uint4)(clfixer_mul64(a.xy, b.xy), clfixer_add64(clfixer_umul_hi64(a.xy, b.xy), crossed));
}

/* OpenCL shifts by the count modulo the width. */
uint4 clfixer_shl128(uint4 a, uint n)
{
    uint2 low = clfixer_shl64(a.xy, n);
    uint2 high = clfixer_shl64(a.zw, n) | clfixer_ushr64(clfixer_ushr64(a.xy, 1u), ~n);
    return n & 64u ? (uint4)(0u, 0u, low) : (uint4)(low, high);
}

uint4 clfixer_ushr128(uint4 a, uint n)
{
    uint2 high = clfixer_ushr64(a.zw, n);
    uint2 low = clfixer_ushr64(a.xy, n) | clfixer_shl64(clfixer_shl64(a.zw, 1u), ~n);
    return n & 64u ? (uint4)(high, 0u, 0u) : (uint4)(low, high);
}

uint4 clfixer_sshr128(uint4 a, uint n)
{
    uint4 sign = (uint4)((uint)((int)a.w >> 31));
    return clfixer_ushr128(a ^ sign, n) ^ sign;
}

uint clfixer_clz128(uint4 a)
{
    return a.z | a.w ? clfixer_clz64(a.zw).x : 64u + clfixer_clz64(a.xy).x;
}

uint4 clfixer_udiv128(uint4 a, uint4 b)
{
    uint4 quotient = (uint4)(0u);
    int shift = (int)(clfixer_clz128(b) - clfixer_clz128(a));
    for (b = clfixer_shl128(b, (uint)shift); shift >= 0; shift--) {
        uint fits = !clfixer_uless128(a, b);
        a = clfixer_sub128(a, b & (uint4)(0u - fits));
        quotient = clfixer_shl128(quotient, 1u) | (uint4)(fits, 0u, 0u, 0u);
        b = clfixer_ushr128(b, 1u);
    }
    return quotient;
}

uint4 clfixer_urem128(uint4 a, uint4 b)
{
    return clfixer_sub128(a, clfixer_mul128(clfixer_udiv128(a, b), b));
}

uint4 clfixer_sdiv128(uint4 a, uint4 b)
{
    uint4 quotient = clfixer_udiv128(clfixer_with_sign128(a, a.w), clfixer_with_sign128(b, b.w));
    return clfixer_with_sign128(quotient, a.w ^ b.w);
}

uint4 clfixer_srem128(uint4 a, uint4 b)
{
    return clfixer_sub128(a, clfixer_mul128(clfixer_sdiv128(a, b), b));
}

/* From the top 64 bits. The lowest of those also stands for all below it, which decide a tie. */
float clfixer_uto_float128(uint4 a)
{
    uint dropped = 64u - clfixer_clz64(a.zw).x;
    uint4 top = clfixer_ushr128(a, dropped);
    uint2 sticky = (uint2)((uint)!clfixer_equal128(clfixer_shl128(top, dropped), a), 0u);
    return clfixer_uto_float64(top.xy | sticky, 0) * as_float((127u + dropped) << 23);
}

float clfixer_sto_float128(uint4 a)
{
    return as_float(as_uint(clfixer_uto_float128(clfixer_with_sign128(a, a.w))) | (a.w & 0x80000000u));
}

/* Towards zero. A value out of range is undefined. */
uint4 clfixer_from_float128(float value)
{
    uint bits = as_uint(value), exponent = bits >> 23 & 0xffu;
    uint4 whole = clfixer_ushr128((uint4)(0u, 0u, 0u, (bits << 8) | 0x80000000u), 254u - exponent);
    return clfixer_with_sign128(exponent < 127u ? (uint4)(0u) : whole, bits);
}
