// Complex numbers.
#pragma once

#define CLFIXER_COMPLEX(p, T, Precision, f)                                                                  \
    typedef T##2 p##Precision##Complex;                                                                      \
    CLFIXER_BOTH T p##Creal##f(T##2), p##Cimag##f(T##2), p##Cabs##f(T##2);                                   \
    CLFIXER_BOTH T##2 make_##p##Precision##Complex(T, T), p##Conj##f(T##2), p##Cadd##f(T##2, T##2),          \
        p##Csub##f(T##2, T##2), p##Cmul##f(T##2, T##2), p##Cdiv##f(T##2, T##2),                              \
        p##Cfma##f(T##2, T##2, T##2);
CLFIXER_COMPLEX(hip, float, Float, f) CLFIXER_COMPLEX(hip, double, Double, )
CLFIXER_COMPLEX(cu, float, Float, f) CLFIXER_COMPLEX(cu, double, Double, )
typedef float2 hipComplex, cuComplex;
CLFIXER_BOTH float2 make_hipComplex(float, float), make_cuComplex(float, float);
