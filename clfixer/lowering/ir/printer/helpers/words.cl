/* Parts of words. The mask selects whole bytes. */

/* The word that starts `shift` bits into `low`. */
uint clfixer_shift_out(uint low, uint high, uint shift)
{
    return (low >> shift) | (high << 1 << (31u - shift));
}

/* What `high` becomes when both move up by `shift` bits. */
uint clfixer_shift_in(uint low, uint high, uint shift)
{
    return (high << shift) | (low >> 1 >> (31u - shift));
}

/* Other work-items own the other bytes. Writing the value that is already there changes nothing. */
__attribute__((always_inline)) void clfixer_set_bits_global(volatile __global uint *word, uint value, uint mask)
{
    atomic_and(word, value | ~mask);
    atomic_or(word, value & mask);
}

/* Other work-items own the other bytes. Writing the value that is already there changes nothing. */
__attribute__((always_inline)) void clfixer_set_bits_local(volatile __local uint *word, uint value, uint mask)
{
    atomic_and(word, value | ~mask);
    atomic_or(word, value & mask);
}

__attribute__((always_inline)) void clfixer_set_bits_private(__private uint *word, uint value, uint mask)
{
    *word = (*word & ~mask) | (value & mask);
}

__attribute__((always_inline)) void clfixer_store_part_global(volatile __global uint *word, uint value, uint mask)
{
    if (mask == 0xffffffffu)
        *word = value;
    else if (mask != 0u)
        clfixer_set_bits_global(word, value, mask);
}

__attribute__((always_inline)) void clfixer_store_part_local(volatile __local uint *word, uint value, uint mask)
{
    if (mask == 0xffffffffu)
        *word = value;
    else if (mask != 0u)
        clfixer_set_bits_local(word, value, mask);
}

__attribute__((always_inline)) void clfixer_store_part_private(__private uint *word, uint value, uint mask)
{
    if (mask == 0xffffffffu)
        *word = value;
    else if (mask != 0u)
        clfixer_set_bits_private(word, value, mask);
}
