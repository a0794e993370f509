// A batch of 25-point FFTs, in two radix-5 passes through local memory.
// Launch 25 work-items for each transform, in groups of 100.
//
// Like generated FFT kernels it divides small indices by the radix, and so builds on a
// desktop and fails on a Raspberry Pi.

#define POINTS 25
#define RADIX 5
#define GROUP 100

// a * exp(-2 pi i * turns / POINTS)
static float2 twiddle(float2 a, uint turns)
{
    float angle = (float)turns * (-2.0f * M_PI_F / POINTS);
    float c = cos(angle), s = sin(angle);
    return (float2)(a.x * c - a.y * s, a.x * s + a.y * c);
}

// One output of a butterfly whose inputs lie `stride` apart.
static float2 butterfly(local const float2 *tile, uint first, uint stride, uint turns)
{
    float2 sum = (float2)(0.0f);
    for (uint n = 0; n < RADIX; n++)
        sum += twiddle(tile[first + n * stride], n * turns);
    return sum;
}

static void transform(local float2 *tile, uint base, uint me)
{
    uint row = me / RADIX;
    uint column = me % RADIX;

    float2 partial = butterfly(tile, base + row, RADIX, column * RADIX);
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[base + me] = partial;
    barrier(CLK_LOCAL_MEM_FENCE);

    float2 whole = butterfly(tile, base + column, RADIX, me);
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[base + me] = whole;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void fft25(global const float2 *in, global float2 *out)
{
    local float2 tile[GROUP];
    uint item = (uint)get_local_id(0);
    uint me = item % POINTS;

    tile[item] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    transform(tile, item - me, me);
    out[get_global_id(0)] = tile[item];
}
