// CUDA's matrix fragments.
#pragma once
#include "half.h"

namespace nvcuda::wmma {
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision { struct tf32; }
enum layout_t { mem_row_major, mem_col_major };
template <class T> struct stored { typedef T type; };
template <> struct stored<precision::tf32> { typedef float type; };
template <class Use, int m, int n, int k, class T, class Layout = void> struct fragment {
    enum { num_elements = m * n / 32 };
    typename stored<T>::type x[num_elements];
};
template <class Fragment, class T> __device__ void fill_fragment(Fragment &, T);
template <class Fragment, class... Rest> __device__ void load_matrix_sync(Fragment &, const void *, Rest...);
template <class... Rest> __device__ void store_matrix_sync(void *, Rest...);
template <class Fragment, class... Rest> __device__ void mma_sync(Fragment &, Rest...);
__device__ float __float_to_tf32(float);
}
