/* The integer built-ins on 64-bit integers as uint2. */

uint2 clfixer_clz64(uint2 a)
{
    return (uint2)(a.y ? clz(a.y) : 32u + clz(a.x), 0u);
}

uint2 clfixer_popcount64(uint2 a)
{
    return (uint2)(popcount(a.x) + popcount(a.y), 0u);
}

uint2 clfixer_ctz64(uint2 a)
{
    return clfixer_popcount64(~a & clfixer_sub64(a, (uint2)(1u, 0u)));
}

uint2 clfixer_rotate64(uint2 a, uint2 n)
{
    return clfixer_shl64(a, n.x) | clfixer_ushr64(a, 0u - n.x);
}

uint2 clfixer_umin64(uint2 a, uint2 b)
{
    return clfixer_select64(a, b, clfixer_uless64(b, a));
}

uint2 clfixer_smin64(uint2 a, uint2 b)
{
    return clfixer_select64(a, b, clfixer_sless64(b, a));
}

uint2 clfixer_umax64(uint2 a, uint2 b)
{
    return clfixer_select64(a, b, clfixer_uless64(a, b));
}

uint2 clfixer_smax64(uint2 a, uint2 b)
{
    return clfixer_select64(a, b, clfixer_sless64(a, b));
}

uint2 clfixer_uabs_diff64(uint2 a, uint2 b)
{
    return clfixer_sub64(clfixer_umax64(a, b), clfixer_umin64(a, b));
}

uint2 clfixer_sabs_diff64(uint2 a, uint2 b)
{
    return clfixer_sub64(clfixer_smax64(a, b), clfixer_smin64(a, b));
}

uint2 clfixer_uhadd64(uint2 a, uint2 b)
{
    return clfixer_add64(a & b, clfixer_ushr64(a ^ b, 1u));
}

uint2 clfixer_shadd64(uint2 a, uint2 b)
{
    return clfixer_add64(a & b, clfixer_sshr64(a ^ b, 1u));
}

uint2 clfixer_urhadd64(uint2 a, uint2 b)
{
    return clfixer_sub64(a | b, clfixer_ushr64(a ^ b, 1u));
}

uint2 clfixer_srhadd64(uint2 a, uint2 b)
{
    return clfixer_sub64(a | b, clfixer_sshr64(a ^ b, 1u));
}

/* The signed limit on the side of the sign in this high word. */
uint2 clfixer_limit64(uint high)
{
    return (uint2)((high >> 31) - 1u, 0x7fffffffu + (high >> 31));
}

uint2 clfixer_uadd_sat64(uint2 a, uint2 b)
{
    return clfixer_add64(a, clfixer_umin64(b, ~a));
}

uint2 clfixer_sadd_sat64(uint2 a, uint2 b)
{
    uint2 sum = clfixer_add64(a, b);
    return clfixer_select64(sum, clfixer_limit64(a.y), (int)((a.y ^ sum.y) & (b.y ^ sum.y)) < 0);
}

uint2 clfixer_usub_sat64(uint2 a, uint2 b)
{
    return clfixer_sub64(a, clfixer_umin64(a, b));
}

uint2 clfixer_ssub_sat64(uint2 a, uint2 b)
{
    uint2 difference = clfixer_sub64(a, b);
    return clfixer_select64(difference, clfixer_limit64(a.y), (int)((a.y ^ b.y) & (a.y ^ difference.y)) < 0);
}

uint2 clfixer_umul_hi64(uint2 a, uint2 b)
{
    uint2 first = clfixer_add64(clfixer_product64(a.y, b.x), (uint2)(mul_hi(a.x, b.x), 0u));
    uint2 second = clfixer_add64(clfixer_product64(a.x, b.y), (uint2)(first.x, 0u));
    uint2 high = clfixer_add64(clfixer_product64(a.y, b.y), (uint2)(first.y, 0u));
    return clfixer_add64(high, (uint2)(second.y, 0u));
}

uint2 clfixer_smul_hi64(uint2 a, uint2 b)
{
    uint2 high = clfixer_sub64(clfixer_umul_hi64(a, b), b & (uint2)((uint)((int)a.y >> 31)));
    return clfixer_sub64(high, a & (uint2)((uint)((int)b.y >> 31)));
}

uint2 clfixer_umad_sat64(uint2 a, uint2 b, uint2 c)
{
    int fits = clfixer_equal64(clfixer_umul_hi64(a, b), (uint2)(0u));
    return clfixer_select64((uint2)(0xffffffffu), clfixer_uadd_sat64(clfixer_mul64(a, b), c), fits);
}

uint2 clfixer_smad_sat64(uint2 a, uint2 b, uint2 c)
{
    uint2 low = clfixer_add64(clfixer_mul64(a, b), c);
    uint2 carry = clfixer_extend64(((int)c.y >> 31) + clfixer_uless64(low, c));
    uint2 high = clfixer_add64(clfixer_smul_hi64(a, b), carry);
    int fits = clfixer_equal64(high, (uint2)((uint)((int)low.y >> 31)));
    return clfixer_select64(clfixer_limit64(high.y), low, fits);
}
