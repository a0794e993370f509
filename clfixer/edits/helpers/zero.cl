static int clfixer_zero(void)
{
    return mul_hi(0, 0); /* 0, but clspv's optimiser cannot tell */
}
