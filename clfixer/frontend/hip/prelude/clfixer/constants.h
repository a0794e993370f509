// The named numbers of math_constants.h, as floats and as doubles.
#pragma once

#define CLFIXER_CONSTANT(name, value)                                                                        \
    constexpr float CUDART_##name##_F = value, HIP_##name##_F = value;                                       \
    constexpr double CUDART_##name = value, HIP_##name = value;
CLFIXER_CONSTANT(INF, __builtin_inf()) CLFIXER_CONSTANT(NAN, __builtin_nan(""))
CLFIXER_CONSTANT(ZERO, 0) CLFIXER_CONSTANT(ONE, 1) CLFIXER_CONSTANT(PI, 3.141592653589793)
CLFIXER_CONSTANT(PIO2, 1.5707963267948966) CLFIXER_CONSTANT(PIO4, 0.7853981633974483)
CLFIXER_CONSTANT(SQRT_TWO, 1.4142135623730951) CLFIXER_CONSTANT(SQRT_HALF, 0.7071067811865476)
CLFIXER_CONSTANT(LN2, 0.6931471805599453) CLFIXER_CONSTANT(L2E, 1.4426950408889634)
