static int clfixer_zero(void)
{
    return mul_hi(0, 0); /* 0, unknown to clspv: keeps divisions in 32 bits */
}
