// The vector types. HIP's have constructors and arithmetic; CUDA's are plain structs.
#pragma once

#ifdef CLFIXER_CUDA
#define CLFIXER_VECTOR(name, T, n, alignment, ...)                                                           \
    struct __align__(alignment) name##n { T __VA_ARGS__; };
#else
template <class T, unsigned n> struct clfixer_lanes;
template <class T> struct clfixer_lanes<T, 1> { T x; };
template <class T> struct __align__(2 * sizeof(T)) clfixer_lanes<T, 2> { T x, y; };
template <class T> struct clfixer_lanes<T, 3> { T x, y, z; };
template <class T> struct __align__(4 * sizeof(T)) clfixer_lanes<T, 4> { T x, y, z, w; };

// Friends and members: an operator at program scope would turn every `a + b` in a template into a call.
#define CLFIXER_VECTOR_OPERATOR(op)                                                                          \
    CLFIXER_BOTH HIP_vector_type &operator op##=(const HIP_vector_type &);                                   \
    template <CLFIXER_NUMBER(U)> CLFIXER_BOTH HIP_vector_type &operator op##=(U);                            \
    template <class = void>                                                                                  \
    friend CLFIXER_BOTH HIP_vector_type operator op(HIP_vector_type a, HIP_vector_type) { return a; }        \
    template <CLFIXER_NUMBER(U)>                                                                             \
    friend CLFIXER_BOTH HIP_vector_type operator op(HIP_vector_type a, U) { return a; }                      \
    template <CLFIXER_NUMBER(U)>                                                                             \
    friend CLFIXER_BOTH HIP_vector_type operator op(U, HIP_vector_type b) { return b; }

template <class T, unsigned n> struct HIP_vector_type : clfixer_lanes<T, n> {
    typedef T value_type;
    HIP_vector_type() = default;
    template <CLFIXER_NUMBER(U), class... Rest>
    CLFIXER_BOTH constexpr HIP_vector_type(U first, Rest... rest)
        : clfixer_lanes<T, n>{T(first), T(rest)...} {}
    template <class U> CLFIXER_BOTH explicit HIP_vector_type(const HIP_vector_type<U, n> &);
    CLFIXER_BOTH HIP_vector_type operator-() const, operator~() const;
    CLFIXER_BOTH T &operator[](size_t);
    CLFIXER_BOTH const T &operator[](size_t) const;
    template <class = void>
    friend CLFIXER_BOTH bool operator==(HIP_vector_type, HIP_vector_type) { return 0; }
    template <class = void>
    friend CLFIXER_BOTH bool operator!=(HIP_vector_type, HIP_vector_type) { return 0; }
    CLFIXER_VECTOR_OPERATOR(+) CLFIXER_VECTOR_OPERATOR(-) CLFIXER_VECTOR_OPERATOR(*)
    CLFIXER_VECTOR_OPERATOR(/) CLFIXER_VECTOR_OPERATOR(%) CLFIXER_VECTOR_OPERATOR(&)
    CLFIXER_VECTOR_OPERATOR(|) CLFIXER_VECTOR_OPERATOR(^) CLFIXER_VECTOR_OPERATOR(<<)
    CLFIXER_VECTOR_OPERATOR(>>)
};
#define CLFIXER_VECTOR(name, T, n, ...) typedef HIP_vector_type<T, n> name##n;
#endif

#define CLFIXER_VECTORS(name, T)                                                                             \
    CLFIXER_VECTOR(name, T, 1, sizeof(T), x)                                                                 \
    CLFIXER_VECTOR(name, T, 2, 2 * sizeof(T), x, y)                                                          \
    CLFIXER_VECTOR(name, T, 3, sizeof(T), x, y, z)                                                           \
    CLFIXER_VECTOR(name, T, 4, sizeof(T) > 4 ? 16 : 4 * sizeof(T), x, y, z, w)                               \
    CLFIXER_BOTH name##1 make_##name##1(T);                                                                  \
    CLFIXER_BOTH name##2 make_##name##2(T, T);                                                               \
    CLFIXER_BOTH name##3 make_##name##3(T, T, T);                                                            \
    CLFIXER_BOTH name##4 make_##name##4(T, T, T, T);
CLFIXER_VECTORS(char, signed char) CLFIXER_VECTORS(uchar, unsigned char)
CLFIXER_VECTORS(short, short) CLFIXER_VECTORS(ushort, unsigned short)
CLFIXER_VECTORS(int, int) CLFIXER_VECTORS(uint, unsigned)
CLFIXER_VECTORS(long, long) CLFIXER_VECTORS(ulong, unsigned long)
CLFIXER_VECTORS(longlong, long long) CLFIXER_VECTORS(ulonglong, unsigned long long)
CLFIXER_VECTORS(float, float) CLFIXER_VECTORS(double, double)
