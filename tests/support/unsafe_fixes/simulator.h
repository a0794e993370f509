// Runs a HIP kernel on the CPU at any wavefront width, with one fiber a thread.
// Unset shared memory and absent lanes give junk. Between two waits the highest thread runs first.
#include <cstdio>
#include <cstring>
#include <ucontext.h>

#define __global__
#define __device__ static
#define __shared__ static __attribute__((section("lds")))
extern char __start_lds[], __stop_lds[];
__shared__ int lds_is_never_empty __attribute__((used));

typedef unsigned long long Mask;
enum { BLOCKS = 2, THREADS = 128, ITEMS = 1024, JUNK = 0x5a5a5a5a };
enum State { RUNS, WAITS_FOR_WAVEFRONT, WAITS_FOR_BLOCK, DONE };
struct Thread {
    ucontext_t context;
    State state;
    int offered, received;
    Mask active;
    char stack[1 << 15];
};

static struct { unsigned x; } threadIdx, blockIdx, blockDim{THREADS}, gridDim{BLOCKS};
static int warpSize, items[4 * ITEMS];
static bool names_absent_lanes;
static Thread threads[THREADS];
static ucontext_t scheduler;
static void (*kernel)(int *);

static void wait(State state) {
    threads[threadIdx.x].state = state;
    swapcontext(&threads[threadIdx.x].context, &scheduler);
}
static void __syncthreads() { wait(WAITS_FOR_BLOCK); }
static int __lane_id() { return threadIdx.x % warpSize; }
static Mask __activemask() {
    wait(WAITS_FOR_WAVEFRONT);
    return threads[threadIdx.x].active;
}
static Mask exchange(Mask named, int value) {
    threads[threadIdx.x].offered = value;
    Mask active = __activemask();
    names_absent_lanes |= (named & ~0ull >> (64 - warpSize)) != active;
    return active;
}
static int value_of(int lane) { return threads[threadIdx.x - __lane_id() + lane].received; }
static void __syncwarp(Mask named = ~0ull) { exchange(named, 0); }

static int shuffle(Mask named, int value, int lane, bool is_in_group) {
    Mask active = exchange(named, value);
    return !is_in_group ? value : active >> lane & 1 ? value_of(lane) : JUNK;
}
static int __shfl_sync(Mask named, int value, int lane, int width = warpSize) {
    return shuffle(named, value, (__lane_id() & -width) + (lane & (width - 1)), true);
}
static int __shfl_up_sync(Mask named, int value, int by, int width = warpSize) {
    return shuffle(named, value, __lane_id() - by, __lane_id() % width >= by);
}
static int __shfl_down_sync(Mask named, int value, int by, int width = warpSize) {
    return shuffle(named, value, __lane_id() + by, __lane_id() % width + by < width);
}
static int __shfl_xor_sync(Mask named, int value, int by, int width = warpSize) {
    return shuffle(named, value, __lane_id() ^ by, (__lane_id() ^ by) < (__lane_id() & -width) + width);
}
static Mask __ballot_sync(Mask named, int test) {
    Mask active = exchange(named, test), votes = 0;
    for (int lane = 0; lane < warpSize; lane++)
        votes |= Mask(active >> lane & 1 && value_of(lane)) << lane;
    return votes;
}
static int __any_sync(Mask named, int test) { return __ballot_sync(named, test) != 0; }
static int __popc(unsigned bits) { return __builtin_popcount(bits); }
static int __popcll(Mask bits) { return __builtin_popcountll(bits); }
static int __ffs(unsigned bits) { return __builtin_ffs(bits); }
static int __ffsll(Mask bits) { return __builtin_ffsll(bits); }
static int atomicAdd(int *sum, int more) { return (*sum += more) - more; }

static bool release_wavefronts() {
    bool is_any = false;
    for (Thread *first = threads; first < threads + THREADS; first += warpSize) {
        Mask active = 0;
        for (int lane = 0; lane < warpSize; lane++)
            active |= Mask(first[lane].state == WAITS_FOR_WAVEFRONT) << lane;
        for (Thread *each = first; each < first + warpSize; each++)
            if (each->state == WAITS_FOR_WAVEFRONT)
                each->state = RUNS, each->received = each->offered, each->active = active, is_any = true;
    }
    return is_any;
}

static bool release_block() {
    bool is_any = false;
    for (Thread &each : threads)
        if (each.state == WAITS_FOR_BLOCK)
            each.state = RUNS, is_any = true;
    return is_any;
}

static void run_block() {
    memset(__start_lds, JUNK & 255, __stop_lds - __start_lds);
    for (Thread &each : threads) {
        getcontext(&each.context);
        each.context.uc_stack = {each.stack, 0, sizeof each.stack};
        makecontext(&each.context, [] { kernel(items), wait(DONE); }, 0);
        each.state = RUNS;
    }
    do {
        for (threadIdx.x = THREADS; threadIdx.x--;)
            if (threads[threadIdx.x].state == RUNS)
                swapcontext(&scheduler, &threads[threadIdx.x].context);
    } while (release_wavefronts() || release_block());
}

// Prints the buffer after a launch, or junk if a mask was wrong.
static void launch(void (*entry)(int *), int width) {
    kernel = entry, warpSize = width, names_absent_lanes = false;
    for (int i = 0; i < ITEMS; i++)
        items[i] = (i * i * 7 + i * 13) % 101;
    for (blockIdx.x = 0; blockIdx.x < BLOCKS; blockIdx.x++)
        run_block();
    if (names_absent_lanes)
        items[0] = JUNK;
    fwrite(items, sizeof(int), ITEMS, stdout);
}
