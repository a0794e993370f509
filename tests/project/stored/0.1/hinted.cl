#include <types.h>

#ifdef __FAST_RELAXED_MATH__
__attribute__((made_up)) kernel void k(global index *out)
{
    out[0] = RADIX;
}
#endif
