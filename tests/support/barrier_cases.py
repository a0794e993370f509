"""Cases for the barrier rules, in words that any front end's language can define.

A case is the body of a kernel; text before an `@` goes above it, and `[64]` in front requires that size.
`l` and `g` are the local and global id, `n` comes from the host, `data` is global and `tile` is local memory.
A finding is expected on each line that ends in a comment, which gives its severity, and on no other.
"""

import re

OPENCL = {
    "words": """
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define LOCAL_ID(d) get_local_id(d)
#define GLOBAL_ID(d) get_global_id(d)
#define GROUP_ID(d) get_group_id(d)
#define GROUP_SIZE(d) get_local_size(d)
#define LAUNCH_SIZE(d) get_global_size(d)
#define ATOMIC_ADD atomic_add
#define SHARED local
#define SHARED_POINTER(type) local type *
#define DEVICE static
""",
    "kernel": "kernel {size} void k(global int *data, int n)",
    "size": "__attribute__((reqd_work_group_size({}, 1, 1)))",
}

HIP = {
    "words": """
#define SYNC __syncthreads()
#define LOCAL_ID(d) threadIdx.d
#define GLOBAL_ID(d) (blockIdx.d * blockDim.d + threadIdx.d)
#define GROUP_ID(d) blockIdx.d
#define GROUP_SIZE(d) blockDim.d
#define LAUNCH_SIZE(d) (gridDim.d * blockDim.d)
#define ATOMIC_ADD atomicAdd
#define SHARED __shared__
#define SHARED_POINTER(type) type *
#define DEVICE static __device__
""",
    "kernel": "__global__ void {size} k(int *data, int n)",
    "size": "__launch_bounds__({})",
}


def program(case, language=OPENCL):
    """The words are written out, so that a case has only the macros that it defines itself."""
    above, _, body = case.rpartition("@")
    size = re.match(r"\[([^]]*)\]", body)
    header = language["kernel"].format(size=language["size"].format(size[1]) if size else "")
    text = f"""{above}
{header}
{{
    SHARED int tile[64];
    int l = LOCAL_ID(0), g = GLOBAL_ID(0);
    {body[size.end() :] if size else body}
}}
"""
    for name, parameter, meaning in re.findall(r"#define (\w+)(?:\((\w+)\))? (.*)", language["words"]):
        use = rf"\b{name}\(([^)]*)\)" if parameter else rf"\b{name}\b"
        text = re.sub(use, re.sub(rf"\b{parameter}\b", r"\\1", meaning) if parameter else meaning, text)
    return re.sub(r"(?<=Idx\.|Dim\.)\d", lambda axis: "xyz"[int(axis[0])], text)


def expected(source):
    lines = enumerate(source.splitlines(), 1)
    return [(number, mark[1]) for number, line in lines if (mark := re.search(r"// (error|warning)$", line))]


DIVERGENCE = {
    # Branches and values.
    "branch": "if (l < 5) SYNC; // error",
    "both arms": "if (l & 1) SYNC; // error\n else SYNC; // error",
    "after the branch": "if (l < 5) data[g] = 1; SYNC;",
    "host's choice": "if (n > 5) SYNC;",
    "group's choice": "if (GROUP_ID(0) == 0 && GROUP_SIZE(0) > 32) SYNC;",
    "short circuit": "n && l < 3 && (SYNC, 1); // error",
    "conditional": "l ? SYNC : (void)0; // error",
    "chosen value": "int x = l < 4 ? 1 : 2; if (x == 1) SYNC; // error",
    "logical value": "bool x = n && l == 3; if (x) SYNC; // error",
    "set in a branch": "int x = 0; if (l == 0) x = 1; if (x) SYNC; // error",
    "set in a uniform branch": "int x = 0; if (n) x = 1; if (x) SYNC;",
    "reassigned": "int x = l; data[x] = 0; x = n; if (x) SYNC;",
    "reassigned on one path": "int x = l; if (n) x = 0; if (x) SYNC; // error",
    "same on both paths": "int x; if (l) x = 1; else x = 1; if (x) SYNC;",
    "float": "float x = l * 0.5f; if (x > 3.0f) SYNC; // error",
    "library": "if (min(l, 4) == 4) SYNC; // error",
    "dead code": "if (0) { if (l) SYNC; }",
    "group's first id": "if (g - l < n) SYNC;",
    "group's number": "if (g / GROUP_SIZE(0) < n) SYNC;",
    "within the group": "if (l < GROUP_SIZE(0)) SYNC;",
    "unsigned wraps": "[64] if ((unsigned)l - 5u < 64u) SYNC; // error",
    # Memory.
    "uniform load": "if (data[n] + tile[0] + data[GROUP_ID(0)]) SYNC;",
    "own load": "if (data[g] > n) SYNC; // error",
    "moved pointer": "data += l; if (*data) SYNC; // error",
    "broadcast": "SHARED int go; if (l == 0) go = data[g]; SYNC; if (go) SYNC;",
    "atomic": "if (ATOMIC_ADD(data, 1) == 0) SYNC; // error",
    "array": "int a[2] = {0, 0}; a[l & 1] = 1; if (a[0]) SYNC; // error",
    "other element": "int a[2]; a[0] = l; a[1] = n; if (a[1]) SYNC;",
    "field": "struct P { int a, b; }; @ struct P p = {l, n}; if (p.b) SYNC;\n if (p.a) SYNC; // error",
    "union": "union U { int a, b; }; @ union U u; u.b = 0; u.a = l; if (u.b) SYNC; // error",
    "alias": "int x = 0; int *p = &x; *p = l; if (x) SYNC; // error",
    "read through an alias": "int x = 0; int *p = &x; x = l; if (*p) SYNC; // error",
    "uniform alias": "int x = 0; int *p = &x; *p = n; if (x) SYNC;",
    # Loops.
    "butterfly": """for (int half_ = 32; half_ > 0; half_ >>= 1) {
        int other = tile[l ^ half_]; SYNC; tile[l] += other; SYNC; } if (l == 0) data[0] = tile[0];""",
    "trips": "for (int i = 0; i < l; i++) SYNC; // error",
    "do": "int i = 0; do { SYNC; // error\n } while (++i < l);",
    "counted": "for (int i = 0; i < 4; i++) { SYNC; }",
    "counter changed": "for (int i = 0; i < 4; i++) { SYNC; // error\n i += l; }",
    "after the loop": "for (int i = l; i < n; i += 64) data[i] = 0; SYNC;",
    "carried round": "int x = 0, y = 0; while (n--) { if (y) SYNC; // error\n y = x; x = l; }",
    "carried out": "int i = 0; while (i < l) i++; if (i == 3) SYNC; // error",
    "counter used again": "int i; for (i = 0; i < l; i++) data[i] = 0; for (i = 0; i < 4; i++) SYNC;",
    "break": "for (int i = 0; i < 4; i++) { SYNC; // error\n if (i == l) break; } SYNC;",
    "count at a break": "int i; for (i = 0; i < 9; i++) if (i == l) break; if (i > 2) SYNC; // error",
    "inner break": "for (int i = 0; i < 4; i++) { for (;;) if (data[g]--) break; SYNC; }",
    "continue": "for (int i = 0; i < 4; i++) { SYNC;\n if (i == l) continue; SYNC; // error\n }",
    "break before continue": "for (int i = 0;; i++) { SYNC; if (i == n) break; if (l) continue; g++; }",
    "break after continue": "for (;;) { SYNC; // error\n if (data[g]--) continue; break; }",
    "continue or break": "for (;;) { SYNC; // error\n if (data[g]--) continue; else break; }",
    "halved bound": "for (int s = n; s; s /= 2) if (l < s) SYNC; // error",
    # Other jumps.
    "return": "SYNC;\n if (l == 3) return; SYNC; // error",
    "uniform return": "if (n == 3) return; SYNC;",
    "nested return": "if (l) { if (n) return; } SYNC; // error",
    "return in a loop": "for (int i = 0; i < 4; i++) { SYNC; // error\n if (l == i) return; }",
    "return on another path": "if (n) { if (l) return; data[0] = 1; return; } SYNC;",
    "switch": "switch (l & 3) { case 0: SYNC; // error\n } SYNC;",
    "uniform switch": "switch (n) { case 0: if (l) break; data[0] = 1; break; default: SYNC; } SYNC;",
    "fall through": "switch (n) { case 0: if (l) break; case 1: SYNC; // error\n }",
    "set in a switch": "int x = 0; switch (l) { case 1: x = 2; } if (x) SYNC; // error",
    "goto": "if (l) goto end; SYNC; // error\n end: SYNC;",
    "uniform goto": "int i = 0; again: SYNC; if (++i < n) goto again; if (n) goto end; SYNC; end:;",
    "goto back": "int i = 0; again: SYNC; // error\n if (++i < l) goto again; SYNC;",
    # Calls.
    "call": "DEVICE void f() { SYNC; // error\n } DEVICE void h() { f(); } @ if (l) h();",
    "argument": "DEVICE void f(int x) { if (x) SYNC; // error\n } @ f(n); f(l);",
    "uniform argument": "DEVICE void f(int x, int y) { if (x) SYNC; } @ f(n, l);",
    "switched off": "DEVICE void f(int wait) { if (wait) SYNC; } @ f(1); if (l) f(0);",
    "result": "DEVICE int f(int x) { return x + 1; } @ if (f(n)) SYNC;\n if (f(l) > 4) SYNC; // error",
    "chosen result": """DEVICE float f() { if (LOCAL_ID(0)) return 1; return 2; } @
        if (f() > 1) SYNC; // error""",
    "callee returns early": "DEVICE void f(int x) { if (x) return; } @ f(l); SYNC;",
    "out parameter": """DEVICE void f(int *a, int *b) { *a = LOCAL_ID(0); *b = GROUP_ID(0); } @
        int a, b; f(&a, &b); if (b) SYNC;\n if (a) SYNC; // error""",
    "reset by a call": "DEVICE void f(int *p) { *p = 0; } @ int x = l; f(&x); if (x) SYNC;",
    "reset for some": """DEVICE void f(int *p, int c) { if (c) return; *p = 0; } @
        int x = 1; f(&x, l); if (x) SYNC; // error""",
    "reset by some": "DEVICE void f(int *p) { *p = 0; } @ int x = 1; if (l) f(&x); if (x) SYNC; // error",
    "two calls deep": """DEVICE void f(int *p) { *p = LOCAL_ID(0); } DEVICE void h(int *p) { f(p); } @
        int x = 0; h(&x); if (x) SYNC; // error""",
    "fields by pointer": """struct P { int a, b; };
        DEVICE void set(struct P *p) { p->a = LOCAL_ID(0); p->b = GROUP_ID(0); }
        DEVICE void use(struct P *p) { if (p->b) SYNC;
            if (p->a) SYNC; // error
        } @ struct P p; set(&p); use(&p);""",
    "array parameter": """DEVICE void f(int a[1], int x) { a[0] = x; } @
        int a[1]; f(a, l); if (a[0]) SYNC; // error""",
    "macro": "#define WAIT_IF(c) if (c) SYNC\n @ WAIT_IF(n);\n WAIT_IF(l); // error",
    "macro that returns": "#define ONLY_FIRST if (l) return;\n @ ONLY_FIRST SYNC; // error",
    # Launches.
    "guard": "if (g >= n) return; SYNC; // warning",
    "within the launch": "[64] if (l % 64 < 64 && g < LAUNCH_SIZE(0)) SYNC;",
    "stride": "for (int i = l; i < 256; i += GROUP_SIZE(0)) SYNC; // warning",
    "may be the size": "if (l < 128) SYNC; // warning",
    "required size": "[64] if (l < 64 && LOCAL_ID(1) == 0) SYNC;",
    "size from macros": "#define N 16\n @[(N + N) * 2] if (l < 64) SYNC;\n if (l < 63) SYNC; // error",
    "whole strides": "[64] for (int i = l; i < 256; i += 64) SYNC;",
    "ragged strides": "[64] for (int i = l; i < 250; i += 64) SYNC; // error",
    "whole groups": "[64] if (g / 64 < n || g < n * 128 || (g & ~63) == n) SYNC;",
    "half groups": "[64] if (l / 32) SYNC; // error",
    "rounded up": """int s = GROUP_SIZE(0), end = (n + s - 1) / s * s;
        for (int i = l; i < end; i += s) SYNC;""",
    "masked": "int s = GROUP_SIZE(0); for (int i = l; i < (n & ~(s - 1)); i += 2 * s) SYNC;",
    "group of one": "int x = GROUP_SIZE(0) == 1 ? data[g] : data[n]; if (x) SYNC;",
    "flat group": "if (GLOBAL_ID(1) >= n) return; SYNC;",
    "square group": "tile[LOCAL_ID(1)] = 0; if (GLOBAL_ID(1) >= n) return; SYNC; // warning",
}

_HALVE = "tile[l] = data[g]; SYNC; for (int s = GROUP_SIZE(0) / 2; s > 0; s >>= 1)"
LOCK_STEP = {
    "neighbour": "tile[l] = g;\n data[g] = tile[l ^ 1]; // warning",
    "waited for": "tile[l] = g; SYNC; data[g] = tile[l ^ 1];",
    "own element": "tile[l] = g; tile[l] += 2; data[g] = tile[2 * l - l];",
    "own block": "[32] tile[l] = 1; tile[l + 32] = 2; data[g] = tile[l + 32] + tile[l];",
    "halves": "tile[l] = 1; tile[l + 32] = 2; SYNC; tile[l] += tile[l + 32];",
    "reduction": _HALVE + "{ if (l < s) tile[l] += tile[l + s]; SYNC; } data[g] = tile[0];",
    "barrier first": _HALVE + "{ SYNC; if (l < s) tile[l] += tile[l + s]; } if (!l) data[0] = tile[0];",
    "result read early": _HALVE
    + "{ SYNC; if (l < s) tile[l] += tile[l + s]; }\n data[g] = tile[0]; // warning",
    "lock-step reduction": _HALVE + "{ if (l < s) tile[l] += tile[l + s]; // warning\n }",
    "last warp": _HALVE + "{ if (l < s) tile[l] += tile[l + s]; // warning\n if (s > 8) SYNC; }",
    "unrolled": """DEVICE void last(volatile SHARED_POINTER(int) t, int l) { t[l] += t[l + 32];
        t[l] += t[l + 16]; // warning\n } @ tile[l] = g; SYNC; if (l < 32) last(tile, l);""",
    "in one statement": "tile[l] = g; SYNC; if (l) tile[l] += tile[l - 1]; // warning",
    "refilled": "for (int i = 0; i < n; i++) { tile[l] = data[i]; // warning\n SYNC; g += tile[63 - l]; }",
    "counted refill": "for (int i = 0; i < 4; i++) { tile[l] = i; // warning\n SYNC; g += tile[63 - l]; }",
    "double buffer": """[32] for (int i = 0; i < n; i++) {
        tile[i % 2 * 32 + l] = i; SYNC; g += tile[i % 2 * 32]; }""",
    "scalar": "SHARED int x; if (l == 0) x = n;\n data[g] = x; // warning",
    "set by all": "SHARED int x; x = n; data[g] = x;",
    "one worker": "if (l == 0) tile[0] = n; if (l == 0) data[0] = tile[0];",
    "returned": "if (l) return; tile[0] = n; data[0] = tile[0];",
    "counter": "SHARED int x; if (l == 0) x = 0;\n ATOMIC_ADD(&x, 1); // warning",
    "count read early": "ATOMIC_ADD(tile, 1);\n data[g] = tile[0]; // warning",
    "atomics": "ATOMIC_ADD(&tile[l], 1); ATOMIC_ADD(&tile[l ^ 1], 1);",
    "transpose": """SHARED int t[8][8]; int y = LOCAL_ID(1); t[y][l] = g;
        data[g] = t[l][y]; // warning""",
    "ids in a struct": """struct P { int x, y; }; @ struct P at = {l, 63 - l}; tile[at.x] = g;
        data[g] = tile[at.y]; // warning""",
    "alias": "SHARED_POINTER(int) p = tile + 1; tile[l] = g;\n if (l < 63) data[g] = p[l]; // warning",
    "across calls": """DEVICE void put(SHARED_POINTER(int) t, int i) { t[i] = i; }
        DEVICE int get(SHARED_POINTER(int) t, int i) { return t[i]; // warning
        } @ put(tile, l); data[g] = get(tile, 63 - l);""",
    "barrier in a call": "DEVICE void wait() { SYNC; } @ tile[l] = g; wait(); data[g] = tile[l ^ 1];",
    "macro": "#define AT(i) tile[i]\n @ AT(l) = g;\n data[g] = AT(l ^ 1); // warning",
    "kept apart by data": "tile[l] = g & 1; SYNC; int first = tile[1]; if (!tile[l]) tile[l] = first;",
    "either or": "if (n == 1) tile[l] = g; if (n == 2) data[g] = tile[l ^ 1];",
    "cases": "switch (n) { case 1: tile[l] = g; break; case 2: data[g] = tile[l ^ 1]; }",
    "same test": "if (g < n) tile[l] = g;\n if (g < n) data[g] = tile[l ^ 1]; // warning",
    "fields": "struct P { int a, b; }; @ SHARED struct P p[64]; p[l].a = g; data[g] = p[l ^ 1].b;",
    "host's offset": "tile[l] = g; data[g] = tile[l + n];",
    "loaded index": "tile[data[g]] = g; data[g] = tile[data[g]];",
}
