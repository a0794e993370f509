/* Halves in the low bits of a word. Rounding: 0 to even, 1 to zero, 2 up, 3 down. */

/* Whether a magnitude goes up, given the bits that are cut off, aligned at the top of `rest`. */
uint clfixer_rounds_up(uint kept, uint rest, uint is_negative, int rounding)
{
    if (rounding == 0)
        return (rest | (kept & 1u)) > 0x80000000u;
    return (rest != 0u) & (rounding == (is_negative ? 3 : 2));
}

float clfixer_from_half(uint bits)
{
    uint magnitude = bits & 0x7fffu;
    uint normal = (magnitude << 13) + (magnitude >= 0x7c00u ? 0x70000000u : 0x38000000u);
    uint tiny = as_uint((float)magnitude * 0x1p-24f);
    return as_float((magnitude < 0x400u ? tiny : normal) | (bits >> 15 << 31));
}

uint clfixer_to_half(float value, int rounding)
{
    uint sign = as_uint(value) >> 31, magnitude = as_uint(value) & 0x7fffffffu;
    uint finite = min(magnitude, 0x477fffffu), exponent = finite >> 23;
    uint digits = exponent >= 113u ? finite - 0x38000000u : (finite & 0x7fffffu) | (min(exponent, 1u) << 23);
    uint shift = exponent >= 113u ? 13u : min(126u - exponent, 25u);
    uint kept = digits >> shift;
    kept += clfixer_rounds_up(kept, digits << (32u - shift), sign, rounding);
    if (magnitude >= 0x7f800000u)
        kept = magnitude > 0x7f800000u ? 0x7e00u : 0x7c00u;
    return kept | (sign << 15);
}
