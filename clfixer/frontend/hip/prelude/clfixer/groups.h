// Cooperative groups.
#pragma once

namespace cooperative_groups {
struct thread_group {
    __device__ void sync() const;
    __device__ unsigned size() const, num_threads() const, thread_rank() const;
};
struct thread_block : thread_group {
    __device__ void sync() const;
    __device__ dim3 group_index() const, thread_index() const, group_dim() const, dim_threads() const;
};
struct grid_group : thread_group {
    __device__ bool is_valid() const;
    __device__ unsigned block_rank() const, num_blocks() const;
};
struct coalesced_group : thread_group {
    template <class T> __device__ T shfl(T, int) const;
    template <class T> __device__ T shfl_up(T, int) const;
    template <class T> __device__ T shfl_down(T, int) const;
    template <class T> __device__ T shfl_xor(T, int) const;
    template <class T> __device__ unsigned match_any(T) const;
    __device__ int any(int) const, all(int) const;
    __device__ unsigned ballot(int) const, meta_group_rank() const, meta_group_size() const;
};
template <unsigned lanes, class Parent = void> struct thread_block_tile : coalesced_group {
    template <class Other> __device__ thread_block_tile(const thread_block_tile<lanes, Other> &);
    __device__ static constexpr unsigned size() { return lanes; }
    __device__ static constexpr unsigned num_threads() { return lanes; }
};
template <unsigned = 1024, unsigned = 1024> struct block_tile_memory {};

template <class... Memory> __device__ thread_block this_thread_block(Memory &...);
__device__ grid_group this_grid();
__device__ coalesced_group coalesced_threads();
__device__ thread_block_tile<1> this_thread();
__device__ thread_group tiled_partition(const thread_group &, unsigned);
template <unsigned lanes, class Parent> __device__ thread_block_tile<lanes> tiled_partition(const Parent &);
__device__ coalesced_group binary_partition(const thread_group &, bool),
    labeled_partition(const thread_group &, int);
template <class Group> __device__ void sync(const Group &);
template <class Group> __device__ void wait(const Group &);
template <class... Arguments> __device__ void memcpy_async(const thread_group &, Arguments...);
template <class T, class Operation> __device__ T reduce(const thread_group &, T, Operation);
template <class T, class... Operation> __device__ T inclusive_scan(const thread_group &, T, Operation...);
template <class T, class... Operation> __device__ T exclusive_scan(const thread_group &, T, Operation...);
#define CLFIXER_OPERATION(name) template <class T> struct name { __device__ T operator()(T, T) const; };
CLFIXER_OPERATION(plus) CLFIXER_OPERATION(less) CLFIXER_OPERATION(greater)
CLFIXER_OPERATION(bit_and) CLFIXER_OPERATION(bit_or) CLFIXER_OPERATION(bit_xor)
}
