/* Built-ins that clspv gets wrong. Each is named for the built-in and the type of a lane. */

/* The exact result has two halves. It fits if the high one only repeats the sign of the low one. */
int clfixer_mad_sat_int(int a, int b, int c)
{
    uint low = (uint)a * (uint)b + (uint)c;
    int high = mul_hi(a, b) + (c >> 31) + (low < (uint)c);
    return high == (int)low >> 31 ? (int)low : (high >> 31) ^ 0x7fffffff;
}

long clfixer_mad_sat_long(long a, long b, long c)
{
    ulong low = (ulong)a * (ulong)b + (ulong)c;
    long high = mul_hi(a, b) + (c >> 63) + (low < (ulong)c);
    return high == (long)low >> 63 ? (long)low : (high >> 63) ^ 0x7fffffffffffffffl;
}
