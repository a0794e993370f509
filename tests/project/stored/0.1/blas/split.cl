kernel void k(global index *out)
{
    index me = out[0] % SIZE;
    out[1] = me / RADIX; /* café */
    out[2] = me / 3u; // clfixer: ignore[narrowed-division]
}
