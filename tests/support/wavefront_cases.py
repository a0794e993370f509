"""Cases for the wavefront rules: the body of a kernel, with any text before an `@` above it.

`t` is the thread's number in its block and `x` its item of `v`. What `x` ends as is stored.
"""

LADDER = "for (int s = 16; s > 0; s >>= 1) x += __shfl_down_sync(~0ull, x, s);"
VOTE = "__ballot_sync(~0ull, x & 1)"

FIXED = {
    "narrow-lane-mask": {
        "literal": "x += __shfl_xor_sync(0xffffffff, x, 1);",
        "macro": "#define FULL 0xFFFFFFFFu\n @ x = __any_sync(FULL, x == 3) + __shfl_xor_sync(FULL, x, 2);",
        "macro with other uses": "#define ALL 0xffffffffu\n @ x = __shfl_xor_sync(ALL, x, 2) + (ALL >> 30);",
        "in a macro": "#define SWAP(a) __shfl_xor_sync(0xffffffff, a, 1)\n @ x = SWAP(x) + SWAP(t);",
        "constant": "constexpr unsigned full = ~0u; @ x = __shfl_xor_sync(full, x, 4);",
        "first warp": "if (t < 32) x = __shfl_xor_sync(0xffffffff, x, 1);",
        "block reduction": """#define FULL 0xffffffff
            __device__ int sum(int a) {
                for (int s = 16; s; s /= 2) a += __shfl_down_sync(FULL, a, s);
                return a;
            } @ __shared__ int sums[32]; int lane = t % 32, warp = t / 32;
            x = sum(x); if (lane == 0) sums[warp] = x; __syncthreads();
            if (warp == 0) x = sum(lane < blockDim.x / 32 ? sums[lane] : 0);""",
        "minus one": "x = __all_sync(-1, x < 99);",
        "suffix": "x += __shfl_xor_sync(0xffffffffull, x, 1);",
        "template": "template <class T> __device__ T f(T a) { return __shfl_xor_sync(0xffffffff, a, 1); }"
        " @ x = f(x);",
        "lambda": "auto f = [](int a) { return __shfl_xor_sync(0xffffffff, a, 1); }; x = f(x);",
        "method": "namespace n { struct S { __device__ int f(int a) { return __any_sync(~0u, a > 90); } }; }"
        "@ x = n::S().f(x);",
    },
    "truncated-ballot": {
        "variable": f"unsigned m = {VOTE}; x = __popc(m);",
        "direct": f"x = __popc({VOTE});",
        "signed int": f"signed int m = {VOTE}; x = __popc(m);",
        "from a helper": "__device__ unsigned long long f(int a) { return __ballot_sync(~0ull, a & 1); }"
        "@ x = __popc(f(x));",
        "signed": f"const int m = {VOTE}; x = __ffs(m);",
        "assigned": f"uint32_t m = 0; m = {VOTE}; x = __popc(m) + !m;",
        "walked": f"unsigned m = {VOTE}; while (m) {{ x += __ffs(m); m &= m - 1; }}",
        "own bit": f"unsigned m = {VOTE}; x = (m >> t % warpSize) & 1;",
        "as a mask": f"unsigned m = {VOTE}; if (x & 1) x = __all_sync(m, x > 9);",
        "template": "template <class T> __device__ int f(T a) { unsigned m = __ballot_sync(~0ull, a > 50);"
        "return __popc(m); } @ x = f(x);",
    },
    "lane-mask-shift": {
        "rank": f"int lane = t % warpSize; x = __popcll({VOTE} & ((1u << lane) - 1));",
        "variable": f"unsigned below = (1u << (t & (warpSize - 1))) - 1; x = __popc({VOTE} & below);",
        "other test": "int lane = t % warpSize; if (t / warpSize < 32) x = __popc(1u << lane);",
        "wide receiver": f"unsigned long long own = 1 << t % warpSize; x = ({VOTE} & own) != 0;",
    },
    "hard-coded-width": {
        "ladder": LADDER + " if (t % warpSize) x = 0;",
        "rising ladder": "int lane = t % warpSize; for (int s = 1; s < 32; s *= 2) {"
        "int y = __shfl_up_sync(~0ull, x, s); if (lane >= s) x += y; }",
        "lane": f"int lane = t & 31, warp = t >> 5;"
        f" x = __popcll({VOTE} & ((1ull << lane) - 1)) + 100 * warp;",
        "macro": f"#define WARP 32\n @ auto m = {VOTE}; if (t % WARP == 0) x = __popcll(m);",
        "beside a test": f"auto m = {VOTE}; if (t % 32 == 0) x = __popcll(m) + (warpSize == 32);",
        "unnamed": f"int i = t % 32; auto m = {VOTE}; if (i == 0) x = __popcll(m);",
        "helper": "__device__ int sum(int a) { for (int s = warpSize / 2; s; s /= 2)"
        "a += __shfl_xor_sync(~0ull, a, s); return a; } @ int lane = t % 32; x = sum(x) * (lane == 0);",
    },
    "shuffle-without-width": {
        "reduction": LADDER + " if (t % 32) x = 0;",
        "broadcast": "int lane = t % 32; x = __shfl_sync(~0ull, x, 0) + lane;",
        "butterfly": "for (int s = 16; s; s /= 2) x += __shfl_xor_sync(~0ull, x, s);",
        "written out": "".join(f"x += __shfl_down_sync(~0ull, x, {step});" for step in (16, 8, 4, 2, 1)),
    },
    "cuda-only-intrinsic": {
        "load": "x += __ldcs(v + 512 + t);",
        "copies": "__device__ int f(int *v) { return __ldca(v); } @ auto y = __ldlu((int2 *)v + 256);"
        " x += y.x + max(f(v + 512), t ? __ldcs((int2 *)v + 257).y : (int)__ldcs(v + 513));",
        "barrier": "__shared__ int s[128]; s[t] = x; __syncwarp(); x = s[t ^ 1];",
    },
    "inline-ptx": {"lane": 'unsigned id; asm volatile("mov.u32 %0, %%laneid;" : "=r"(id)); x += id;'},
}
"""Each draws its rule, and `fix --unsafe` leaves nothing."""

PARTS = (
    "__shared__ int part[8]; int lane = t % 32, wave = t / 32;"
    " for (int s = warpSize / 2; s; s /= 2) x += __shfl_xor_sync(~0ull, x, s);"
    " if (lane == 0) part[wave] = x; __syncthreads();"
)
RANK = f"int lane = t % 32, wave = t / 32; x = __popcll({VOTE} & ((1ull << lane) - 1));"
FIXED["hard-coded-width"] |= {
    "parts": PARTS + "int waves = blockDim.x / 32; for (int i = 0; i < waves; i++) x += part[i];",
    "two levels": PARTS + "x = t < blockDim.x / warpSize ? part[lane] : 0;",
    "last lane": "int lane = t % warpSize; x = __shfl_sync(~0ull, x, 31) + lane;",
    "stride": "int lane = t % 32; for (int i = lane; i < 99; i += warpSize) x += i;"
    " x += __shfl_xor_sync(~0ull, x, 1);",
}

HALF_PORTED = {
    "count from a size": PARTS
    + "int waves = (v[999] + 63) / 64; for (int i = 0; i < waves; i++) x += part[i];",
    "count by another width": PARTS + "int waves = blockDim.x * 2 / 64; while (waves--) x += part[waves];",
    "literal count": PARTS + "for (int i = 0; i < 4; i++) x += part[i];",
    "count from the host": PARTS + "x = lane < v[999] ? part[lane] : 0;",
    "no count": PARTS + "x = part[lane % 2];",
    "written out": PARTS + "x = part[0] + part[1];",
    "through a helper": "__device__ int f(int *p, int n) { return n ? p[n] : 0; } @"
    + PARTS
    + "x = f(part, 3);",
    "all items": PARTS + "for (int each : part) x += each;",
    "as a vector": PARTS + "x = ((int4 *)part)->w;",
    "walked": PARTS + "int *p = part; for (int i = 0; i < v[999]; i++) x += *p++;",
    "by reference": "__device__ int f(int (&p)[8]) { return p[3]; } @" + PARTS + "x = f(part);",
    "in a struct": RANK + "__shared__ struct { int part[8]; } s; s.part[wave] = x; __syncthreads();"
    " x = s.part[3];",
    "the other wavefront": PARTS + "x = part[1 - wave];",
    "a case each": PARTS + "switch (wave) { case 3: x = 0; }",
    "last wavefront": PARTS + "if (wave == 3) x = 0;",
    "mean": PARTS + "x *= 0.03125f;",
    "rows of 32": RANK + "__shared__ int rows[4][33]; rows[wave][lane] = x;",
    "rows of results": RANK + "if (!lane) v[512 + blockIdx.x * 4 + wave] = x;",
    "shifted back": RANK + "x += wave << 5;",
    "a row each": RANK + "if (wave < v[999]) x++;",
    "an item each": RANK + "x += v[wave];",
    "trips": RANK + "for (int i = 0; i < 4; i++) v[i * warpSize + lane] = x;",
    "half of the lanes": RANK + "x += __shfl_xor_sync(~0ull, x, 16);",
    "steps": "int lane = t % warpSize; for (int i = 0; i < 5; i++) x += __shfl_xor_sync(~0ull, x, 1 << i);",
    "rows of threads": f"unsigned m = {VOTE}; if (t == 0) v[threadIdx.y] = __popc(m);",
    "all voted": f"unsigned m = {VOTE}; x = __popc(m) == 32;",
    "most voted": f"unsigned m = {VOTE}; x = __popc(m) > 24;",
    "upper half": f"unsigned m = {VOTE}; x = __popc(m >> 16);",
    "room for 32": f"__shared__ int kept[32]; unsigned m = {VOTE}; kept[__popc(m) - 1] = x;",
    "shuffle in a macro": "#define CALL(f, a) f(~0ull, a, 0)\n @" + LADDER + "x = CALL(__shfl_sync, x);",
}
"""Something in each would still count on 32 lanes after the fixes, so a finding has to stay."""

FIXED_FOR_NVIDIA = {
    "lock-step-assumption": {
        "tail": "__shared__ volatile int s[160]; s[t] = x; __syncthreads(); if (t < 32) {"
        + "".join(f" s[t] += s[t + {step}];" for step in (32, 16, 8, 4, 2, 1))
        + "} x = t ? 0 : s[0];",
    },
}

UNFIXED = {
    "narrow-lane-mask": {
        "some lanes": "if (t < 16) x = __shfl_xor_sync(0xffff, x, 1);",
        "parameter": "__device__ int f(unsigned m, int a) { return __any_sync(m, a); } @ x = f(3, x);",
    },
    "truncated-ballot": {
        "stored": f"v[512] = {VOTE};",
        "cast": f"x = __popcll((unsigned){VOTE});",
        "clang's count": f"x = __builtin_popcount({VOTE});",
        "split type": f"unsigned const int m = {VOTE}; x = __popc(m);",
        "wrong branch": f"auto m = {VOTE}; x = warpSize == 32 ? __popcll(m) : __clz(m);",
        "leading zeros": f"x = __clz({VOTE});",
        "inverted": f"unsigned m = {VOTE}; x = __popc(~m);",
        "returned": "__device__ unsigned f(int a) { return __ballot_sync(~0ull, a); } @ x = f(x);",
        "compared": f"x = {VOTE} == 0xffffffff;",
    },
    "lane-mask-shift": {"ones": f"x = __popcll({VOTE} & (~0u << t % warpSize));"},
    "hard-coded-width": {
        "other 32": f"int warp = t / 32; x = __popcll({VOTE}) + v[512 + 32 * warp];",
        "stated 64": "for (int s = 32; s; s /= 2) x += __shfl_down_sync(~0ull, x, s, 64);",
    },
    "constant-warp-size": {
        "template": "template <int N> __device__ int f() { return N; } @ x = f<warpSize>();",
        "constexpr": "constexpr int half_ = warpSize / 2; x += half_;",
        "through a constant": "const int w = warpSize; int a[w] = {}; x = a[t % w];",
        "rows": "__shared__ int a[2][warpSize]; a[0][t % 2] = 0;",
        "field": "struct S { int a[warpSize]; }; @ ",
    },
    "lock-step-assumption": {
        "loop": "extern __shared__ volatile int s[]; for (int d = 16; d; d /= 2) s[t] += s[t + d];",
    },
    "cuda-only-intrinsic": {
        "bytes": "x = __vadd4(x, 1);",
        "referred to": "const int &old = __ldcs(v); v[0] = 0; x = old;",
        "deduced reference": "decltype(auto) old = __ldcs(v); v[0] = 0; x = old;",
        "deduced result": "__device__ decltype(auto) f(int *v) { return __ldcs(v); } @ x = f(v);",
        "lambda": "auto f = [=]() -> decltype(auto) { return __ldcs(v); }; x = f();",
        "named reference": "using Ref = const int &; Ref old = __ldcs(v); v[0] = 0; x = old;",
        "cast to a reference": "const int &old = (const int &)__ldcs(v); v[0] = 0; x = old;",
        "chosen": "const int &old = t ? __ldcs(v) : __ldcs(v + 1); v[0] = 0; x = old;",
        "member": "const int &old = __ldcs((int2 *)v).x; v[0] = 0; x = old;",
        "held": "struct { const int &old; } s{__ldcs(v)}; v[0] = 0; x = s.old;",
        "type alone": "decltype(__ldcs(v)) y = x; y++; x += y;",
        "passed by reference": "__device__ int f(int *v, const int &a) { *v = 0; return a; }"
        " @ x = f(v, __ldcs(v));",
        "divergent": "if (t < 32) __syncwarp();",
    },
    "inline-ptx": {
        "hidden built-in": 'uint3 blockDim{}; asm("mov.u32 %0, %%laneid;" : "=r"(x));',
        "raw string": 'asm volatile(R"(bar.sync 0;)");',
        "own warpSize": 'const int warpSize = 16; asm("mov.u32 %0, %%laneid;" : "=r"(x)); x += warpSize;',
        "float": 'float f = x; asm("ex2.approx.f32 %0, %0;" : "+f"(f)); x = f;',
        "macro": '#define WAIT asm volatile("cp.async.wait_all;\\n" ::)\n @ WAIT;',
    },
}

CLEAN = {
    "portable reduction": LADDER.replace("16", "warpSize / 2") + " if (t % warpSize) x = 0;",
    "groups of 32": LADDER.replace("x, s)", "x, s, 32)") + " if (t % 32) x = 0;",
    "butterfly of 32": "int lane = t % 32; for (int s = 16; s; s /= 2) x += __shfl_xor_sync(~0ull, x, s);"
    " x *= !lane;",
    "groups of 8": "for (int s = 4; s; s /= 2) x += __shfl_xor_sync(~0ull, x, s);",
    "tile": f"int column = t % 32, row = t / 32; x = row * column + __popcll({VOTE});",
    "no lanes": "int lane = t % 32; x = 1u << lane;",
    "wide": f"unsigned long long m = {VOTE}; x = __popcll(m & ((1ull << t % warpSize) - 1));",
    "auto": f"auto m = {VOTE}; if (x & 1) x = __all_sync(m, x > 9);",
    "active": "x = __all_sync(__activemask(), x);",
    "truth": f"bool some = {VOTE}; x = some + ({VOTE} != 0);",
    "own half": f"unsigned m = {VOTE} >> (t & 32); x = __popc(m);",
    "both halves": f"auto m = {VOTE}; unsigned low = m, high = m >> 32; x = __popc(low) + __popc(high);",
    "halves from a helper": "__device__ auto f(int a) { return __ballot_sync(~0ull, a); }"
    "@ auto m = f(x); x = __popc(m) + __popc(m >> 32);",
    "chosen width": "#ifdef __GFX9__\n#define WAVE 64\n#else\n#define WAVE 32\n#endif\n"
    f"@ int lane = t % WAVE; x = __popcll({VOTE}) + lane;",
    "tested width": "if (warpSize == 64) x += __shfl_down_sync(~0ull, x, 32);"
    + "".join(f"x += __shfl_down_sync(~0ull, x, {step});" for step in (16, 8, 4, 2, 1)),
    "count by width": f"auto m = {VOTE}; x = warpSize == 32 ? __popc(m) : __popcll(m);",
    "width as a parameter": "template <int W> __device__ int f(int x) {"
    f"if constexpr (W == 32) return __popc({VOTE}); else return __popcll({VOTE}); }} @ x = f<64>(x);",
    "lower lanes": "int lane = t % warpSize; if (x && lane < 32) x = 1u << lane;",
    "field's value": "struct S { int width{warpSize}; }; @ x = S().width;",
    "kept for NVIDIA": '\n#ifdef __CUDA_ARCH__\n asm("mov.u32 %0, %%laneid;" : "=r"(x));'
    " x = __vadd4(x, 1);\n#endif\n",
    "own intrinsic": "__device__ int __dp4a(int a, int b, int c) { return a * b + c; }"
    " @ x = __dp4a(x, 2, 3);",
    "compiler barrier": 'asm volatile("" ::: "memory");',
    "variable size": "const int n = blockDim.x / warpSize; x += n;",
}


def program(case):
    above, _, body = case.rpartition("@")
    return f"""typedef unsigned int uint32_t;
{above}
extern "C" __global__ void k(int *v)
{{
    int t = threadIdx.x, x = v[blockIdx.x * blockDim.x + t];
    {body}
    v[blockIdx.x * blockDim.x + t] = x;
}}
"""


def flat(table):
    return {f"{rule}: {name}": (rule, program(case)) for rule in table for name, case in table[rule].items()}
