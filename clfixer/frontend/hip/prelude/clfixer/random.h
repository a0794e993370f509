// The random number generators that run on the device.
#pragma once

#define CLFIXER_RANDOM(p)                                                                                    \
    typedef struct p##StateXORWOW { unsigned state[12]; } p##State, p##State_t, p##StateXORWOW_t;            \
    typedef struct p##StatePhilox4_32_10 { unsigned state[16]; } p##StatePhilox4_32_10_t;                    \
    typedef struct p##StateMRG32k3a { unsigned state[12]; } p##StateMRG32k3a_t;                              \
    typedef struct p##StateSobol32 { unsigned state[35]; } p##StateSobol32_t;                                \
    typedef struct p##StateSobol64 { clfixer::ullong state[67]; } p##StateSobol64_t;                         \
    typedef unsigned p##DirectionVectors32_t[32];                                                            \
    typedef clfixer::ullong p##DirectionVectors64_t[64];                                                     \
    template <class... Arguments> __device__ void p##_init(Arguments...);                                    \
    __device__ unsigned p(void *), p##_poisson(void *, double);                                              \
    __device__ float p##_uniform(void *), p##_normal(void *);                                                \
    __device__ float4 p##_uniform4(void *), p##_normal4(void *);                                             \
    __device__ double p##_uniform_double(void *), p##_normal_double(void *);
CLFIXER_RANDOM(hiprand) CLFIXER_RANDOM(curand)
