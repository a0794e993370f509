"""Kernels with holes, for each OpenCL rule that has a safe fix in place.

| Notation | Meaning |
|---|---|
| `«a ¦ b ¦ »` | A hole. Its first alternative draws the finding, and the others are for other builds. |
| `«T: a ¦ b»` | Holes with the same letter choose together. |
| `«T»`, `«T»4` | That hole again, and a vector of its type. |
| `@`, `@ float @ int @` | Starts the kernel's body, where `in` and `out` point to `uint` or to these types. |

The body also has `g`, its id from 1 to 3, and an argument `n` from 3 to 5. Names at program scope start with
`my_`, so that many kernels can share a program. No alternative may have undefined behaviour.
"""

OVERLOAD = "__attribute__((overloadable))"

REDEFINED = ["cbrt", "erf", "erfc", "expm1", "log1p", "sinh", "asinh"]
"""Built-ins that templates define for themselves, and that no other template may call."""

UNRELATED = [
    ("", "«trace[0] = 7; ¦ ¦ trace[1] = 9;»"),
    ("", "« ¦ trace[0] += 1;»"),
    ("", "trace[0] = «4 ¦ 8 ¦ 16»;"),
    ("", "{ «uint ¦ int ¦ float» noted = 3; trace[0] = noted / 2 * 4; }"),
    ("static void my_note(global uint *where) { *where = «1 ¦ 2»; }", "my_note(trace);"),
    ("« ¦ constant uint my_version = 3;»", "trace[0] = 1;"),
]
"""Declarations and a statement that vary, and have nothing to do with any fault."""

_PORTABLE = {
    "access-qualifier": [
        """static uint my_first(«read_only ¦ const ¦ » global const uint *p) { return p[«0 ¦ 1»]; }
        @ out[g] = my_first(in + g);""",
        """#define SOURCE «read_only ¦ volatile ¦ »
        static uint my_get(SOURCE global const uint *p) { return *p; }
        « ¦ static int my_width(SOURCE image2d_t i) { return get_image_width(i); }»
        @ out[g] = my_get(in);""",
        """static void my_put(write_only «A: global uint * ¦ image2d_t» p)
        { «A: *p = 1; ¦ write_imageui(p, (int2)0, (uint4)1);» }
        @ out[g] = 2;""",
    ],
    "address-space-mismatch": [
        """static uint my_first(const uint *p) { return p[0]; }
        @ uint a[2] = {n, g};
        out[g] = my_first(«in + g ¦ a ¦ a + 1»);""",
        """@ uint a[4] = {1, 2, 3, n};
        «A: global const ¦ const ¦ » uint *q = «A: in ¦ a ¦ a»;
        const uint *p = q;
        out[g] = p[g];""",
        """static void my_put(«¦ global ¦ private» uint *p, uint x) { *p = x; }
        @ my_put(out + g, n);""",
        """static uint my_sum(const uint *p) { return p[0] + p[1]; }
        @ uint a[2] = {n, g};
        «out[g] = my_sum(in); ¦ out[g] = my_sum(a); ¦ out[g] = a[1];»""",
        """typedef «A: global uint ¦ uint» *my_row;
        static void my_set(uint *p) { p[0] = 5; }
        static void my_pass(my_row r) { my_set(r); }
        @ uint a[2] = {n, g};
        my_pass(«A: out ¦ a»);
        out[4] = a[0];""",
        """static const uint *my_row(«A: global ¦ private» const uint *p) { return p + 1; }
        @ uint a[2] = {n, g};
        out[g] = *my_row(«A: in ¦ a»);""",
        """static uint my_last(const uint *p) { « ¦ const uint *q = p; p = q + 1;» return *p; }
        static uint my_via(const uint *p) { return my_last(p); }
        @ uint a[2] = {n, g};
        «A: out[g] = my_via(in); ¦ »
        «A: ¦ out[g] = my_last(a);»""",
    ],
    "address-space-on-value": [
        """static uint my_twice(«global ¦ ¦ private» const uint x) { return x + x; }
        @ out[g] = my_twice(in[g]);""",
        """static uint my_get(global const «A: uint ¦ uint *» x) { return «A: x ¦ x[1]»; }
        @ out[g] = my_get(«A: in[g] ¦ in»);""",
        """typedef «A: uint ¦ const uint *» my_item;
        static uint my_get(«A: constant ¦ » my_item x) { return «A: x ¦ *x»; }
        @ out[g] = my_get(«A: n ¦ &n»);""",
    ],
    "array-parameter": [
        f"""static uint my_sum(«uint p[2] ¦ uint *p ¦ const uint p[]») {{ return p[0] + p[«1 ¦ 0»]; }}
        static uint my_mean(uint *p) {{ return my_sum(p) / 2; }}
        « ¦ {OVERLOAD} uint my_spare(void) {{ return 1; }}»
        @ uint a[2] = {{in[g], n}};
        out[g] = my_mean(a);""",
        """« ¦ static uint my_at(uint m[2][3]);»
        static uint my_at(uint m[«2 ¦ 1»][3]) { return m[0][2] + sizeof(*m); }
        static uint my_via(uint (*m)[3]) { return my_at(m); }
        @ uint a[2][3] = {{1, 2, n}, {4, 5, 6}};
        out[g] = my_via(a);""",
    ],
    "builtin-redefined": [
        f"""static {OVERLOAD} float cbrt(float x, float y) {{ return x + y; }}
        @ float @ float @ out[g] = cbrt(«in[g], 2.0f ¦ in[g]»);
        « ¦ out[4] = cbrt(in[0], 1.0f);»""",
        """«static float erf(float x) { return x + 1.0f; } ¦ »
        @ float @ float @ out[g] = erf(in[g]);""",
        """static uint erfc(uint x) { return x * «2 ¦ 3»; }
        @ out[g] = erfc(in[g]);
        « ¦ out[4] = erfc(in[0]);»""",
        """static float «expm1 ¦ my_own»(float x) { return x - 1.0f; }
        @ float @ float @ out[g] = expm1(in[g] / 64);""",
        """static uint log1p(uint x) { return x * x; }
        static uint my_other(uint x) { return x + 2; }
        @ out[g] = «log1p ¦ my_other»(in[g]);
        out[4] = «my_other ¦ log1p»(in[0]);""",
        """« ¦ static uint sinh(uint x);»
        «static uint sinh(uint x) { return x; } ¦ static uint sinh(uint x) { return -x; }»
        @ « ¦ uint my_sinh = 1;»
        out[g] = sinh(in[g]);""",
        """static uint asinh(uint x) { return x + 1; }
        « ¦ #define my_asinh 3 ¦ constant uint my_asinh = 3;»
        @ out[g] = asinh(in[g]);""",
    ],
    "constant-in-function": [
        """@ constant uint t[4] = {1, 2, 3, «4 ¦ 5»};
        out[g] = t[g];
        « ¦ { constant uint *p = t; out[4] = p[g]; }»""",
        """static uint my_pick(constant uint *p, uint i) { return p[i]; }
        @ constant uint t[4] = {5, 6, 7, 8};
        out[g] = «t[g] ¦ my_pick(t, g)»;""",
        f"""{OVERLOAD} uint my_f(const uint *p) {{ return p[1]; }}
        « ¦ {OVERLOAD} uint my_f(constant uint *p) {{ return p[0]; }}»
        @ constant uint t[2] = {{1, 2}};
        out[g] = «t[0] ¦ my_f(t)»;""",
        """constant uint my_table[2] = {3, 4};
        @ constant «A: uint ¦ uint *» t = «A: 3 ¦ my_table»;
        out[g] = «A: t ¦ t[1]»;""",
        """@ float @ float @ constant «float ¦ int» c = 1.5f;
        « ¦ constant float *constant p = &c;»
        out[g] = in[g] * c;""",
        """@ constant uint t[«2 ¦ 3»] = {1, 2};
        « ¦ __typeof__(&t[0]) p = (constant uint *)0; ¦ out[4] = *(constant uint *)t;»
        out[g] = t[g & 1];""",
        """#define SPACE «constant ¦ const»
        « ¦ SPACE uint my_outer[2] = {8, 9};»
        @ SPACE uint t[2] = {1, 2};
        out[g] = t[g & 1];""",
    ],
    "double-literal": [
        """@ float @ «T: float ¦ double» @ «T»4 v = in[g];
        out[g] = (v * 0.1).x;""",
        """@ float @ «T: float ¦ double» @ «T» x = in[g];
        out[g] = fmax(x, 100.1) + fmin(x, «0.3 ¦ 0.7f»);""",
        """#define GAIN 0.1
        @ float @ float @ float4 v = in[g];
        out[g] = «(v * GAIN).y ¦ v.y»;
        « ¦ out[4] = (in[g] * GAIN - in[g] * 0.1f) * 1e6f;»""",
        """typedef struct { «T: float ¦ double» x; } my_point;
        static «T» my_scaled(my_point p) { return pow(fabs(p.x), 0.3); }
        @ float @ «T» @ my_point p = {in[g]};
        out[g] = my_scaled(p);""",
        """static «T: float2 ¦ double2» my_pair(float x) { return x; }
        @ float @ «T: float ¦ double» @ out[g] = (my_pair(in[g]) * «M_PI ¦ 0.7»).y;""",
        """@ float @ double @ «A: float2 ¦ double2» v = in[g], w;
        w = «v * 0.1 ¦ 0.3 - v»;
        out[g] = w.x;""",
        """#define MIX(v) ((v) * 0.1)
        @ float @ double @ float2 v = in[g];
        double x = in[g];
        out[g] = MIX(«v ¦ (double2)x»).x;""",
        """@ float @ double @ float x = in[g];
        {
        « ¦ double x = in[0];»
        out[g] = fmax(x, 100.1);
        }""",
        """static «T: float2 ¦ double2» my_tenth(«T» v) { return v * 0.1; }
        static «T: float ¦ double» my_floor(«T: float ¦ double» x) { return fmax(x, 100.1); }
        @ float @ double @ out[g] = my_tenth(in[g]).x + my_floor(in[g]);""",
    ],
    "half-value": [
        """@ «T: half ¦ float ¦ ushort» @ float @ out[g] = 2.0f * in[g];""",
        """@ float @ «half ¦ float ¦ int» @ out[g] = in[g] * «2 ¦ 3»;""",
        """typedef struct { «half ¦ float ¦ short» h; } my_cell;
        static float my_get(global const my_cell *c) { return c->h; }
        @ float @ float @ out[g] = my_get((global const my_cell *)in + g);""",
        """static float my_get(global const «T: half ¦ float» *p, uint i) { return p[i] + *p; }
        @ «T» @ float @ out[g] = my_get(in, g);""",
        """@ half @ float @ out[g] = «in[g] ¦ vload_half(g, in)»;""",
        """@ float @ «T: half ¦ float» @ float x = in[g];
        out[g] «= ¦ +=» x;""",
    ],
    "inline-without-static": [
        """« ¦ uint my_twice(uint x); ¦ extern uint my_twice(uint x);»
        inline uint my_twice(uint x) { return x + x; }
        @ out[g] = my_twice(in[g]);""",
        """« ¦ static ¦ extern» inline uint my_next(uint x) { return x + «1 ¦ 2»; }
        @ out[g] = my_next(in[g]);""",
        """«inline ¦ static inline ¦ » uint my_half(uint x);
        inline uint my_half(uint x) { return x / 2; }
        @ out[g] = my_half(in[g]);""",
        """inline «T: uint ¦ float» my_same(«T» x) { return x; }
        « ¦ extern inline uint my_same(uint x);»
        @ out[g] = my_same(n);""",
    ],
    "misplaced-local": [
        """static uint my_keep(uint x) {
        «local ¦ » uint t[«4 ¦ 8»];
        t[1] = x;
        return t[1] + 1; }
        @ out[g] = my_keep(in[g]);
        « ¦ out[4] = my_keep(n);»""",
        """@ uint t = 3;
        if (n) {
        «local uint t; ¦ uint t; ¦ »
        t = in[g];
        out[g] = t; }
        out[4] = t;""",
        """« ¦ static uint my_via(uint x);»
        static uint my_via(uint x) {
        «local ¦ private» «uint ¦ uchar» t[2];
        t[0] = x;
        return t[0] + «0 ¦ sizeof(t)»; }
        @ out[g] = my_via(in[g]);""",
        """typedef uint my_word;
        @ if (n) {
        « ¦ typedef uchar my_word; ¦ uint t_ = 1;»
        «local ¦ » my_word t[2];
        t[0] = in[g];
        out[g] = t[0]; }""",
    ],
    "missing-pragma": [
        """@ uint @ «T: uint ¦ ulong ¦ long ¦ int» @ atom_add(out, («T»)g);""",
        """static void my_count(volatile global «T: int ¦ long» *p) { atom_inc(p); }
        @ uint @ «T» @ my_count(out + g);""",
        """typedef struct { «T: uint ¦ ulong» top; } my_record;
        @ global my_record *r = (global my_record *)out;
        atom_max(&r->top, («T»)in[g]);""",
        """@ atom_xor(«A: out + g ¦ (global ulong *)out», «A: n ¦ (ulong)n << 32»);""",
        """#define BUMP(p) atom_dec(p)
        @ BUMP(out);
        « ¦ BUMP((global ulong *)out + 2);»""",
    ],
    "mixed-arguments": [
        """@ uchar x = in[g];
        out[g] = min(x, «100 ¦ (uchar)7 ¦ 300»);""",
        """@ «uint ¦ int» x = in[g];
        out[g] = max(x, «4 ¦ 4u ¦ -4»);""",
        """@ float @ «T: float ¦ int ¦ double» @ «T» x = in[g];
        out[g] = max(x, 0) / 7;""",
        """static «T: float ¦ int» my_level(float x) { return x; }
        @ float @ float @ out[g] = clamp(my_level(in[g]), 1, «50 ¦ 16777217») / 3;""",
        """@ float @ float @ out[g] = min(in[g], «2 ¦ 2.5f ¦ in[0]»);""",
        """@ uint x = in[g];
        out[g] = min(«x ¦ (int)x ¦ (ushort)x + 0», 9);""",
        """enum { my_first = «3 ¦ 300», my_next };
        @ «T: uchar ¦ int» x = in[g];
        out[g] = min(x, my_next);""",
        """typedef struct { «uint ¦ int» size; } my_shape;
        @ my_shape @ uint @ out[g] = max(in[g].size, 16) + min(in->size, 1 << «4 ¦ 5»);""",
    ],
    "program-scope-variable": [
        """«const ¦ constant ¦ constant const» uint my_table[4] = {1, 2, 3, «4 ¦ 9»};
        @ out[g] = my_table[g];""",
        """« ¦ constant» float my_gain = 1.5f;
        @ float @ float @ out[g] = in[g] * my_gain;""",
        """typedef «const ¦ constant» uint my_fixed;
        my_fixed my_size = 4;
        @ out[g] = my_size;""",
    ],
    "rgba-component": [
        """typedef struct { float r, g, b, a; } my_colour;
        @ float @ float @ «float4 ¦ my_colour» c = {in[0], in[1], in[2], in[3]};
        out[g] = c.r + c.a;""",
        """typedef struct { uint x, r; } my_ring;
        static uint my_red(«T: uint2 ¦ my_ring» c) { return c.r; }
        @ «T» c = {in[g], n};
        out[g] = my_red(c);""",
        """typedef struct { uint b; } my_blue;
        @ uint4 v = (uint4)(1, 2, n, 4);
        my_blue s = {g};
        out[g] = «v ¦ s».b + s.b;""",
        """@ «uint4 ¦ float4 ¦ int4» v = n;
        v.«g ¦ x ¦ s3» = 1;
        out[g] = v.x + 2 * v.y + 4 * v.a;""",
        """« ¦ #define y 5»
        @ uint4 v = vload4(g, in);
        out[g] = v.«g ¦ s1»;""",
        """typedef struct { uint r, x; } my_dot;
        typedef struct { «T: uint2 ¦ my_dot» c; } my_pixel;
        static «T» my_of(global const my_pixel *p) { return p->c; }
        @ my_pixel @ uint @ out[g] = my_of(in + g).r + in->c.r;""",
    ],
    "static-variable": [
        """@ «static const ¦ constant ¦ » uint t[4] = {1, 2, 3, «4 ¦ 5»};
        out[g] = t[g];""",
        """static uint my_step(uint i) {
        «static const ¦ const ¦ » uint t[2] = {3, «4 ¦ 6»};
        return t[i & 1]; }
        @ out[g] = my_step(g);""",
    ],
    "unknown-attribute": [
        """typedef struct { uint a; uint b __attribute__((«max_constant_size ¦ aligned»(16))); } my_pair;
        @ out[g] = sizeof(my_pair);""",
        """static uint my_at(constant uint *p __attribute__((max_constant_size(«64 ¦ 128»)))) { return *p; }
        constant uint my_one = «1 ¦ 2»;
        @ out[g] = my_at(&my_one);""",
        """typedef struct { uint a __attribute__((«max_constant_size(4) ¦ aligned(32)», unused)); } my_cell;
        @ out[g] = sizeof(my_cell);""",
    ],
    "vector-subscript": [
        """typedef uint my_four[4];
        @ «uint4 ¦ my_four» v = {in[0], in[1], n, g};
        out[g] = v[0] + 3 * v[2];""",
        """@ uint4 v = vload4(g, in);
        out[g] = v[«1 ¦ 3 ¦ 0»];""",
        """static uint my_second(«A: uint2 ¦ global const uint *» v) { return v[1]; }
        @ out[g] = my_second(«A: vload2(g, in) ¦ in + g»);""",
        """typedef struct { «uint2 v; ¦ uint v[2];» } my_box;
        @ my_box b = {{n, g}};
        b.v[1] += in[g];
        out[g] = b.v[0] ^ b.v[1];""",
        """#define FIRST(v) v[0]
        @ uint2 v = vload2(g, in);
        out[g] = FIRST(v);
        « ¦ out[4] = FIRST(in);»""",
        """enum { « ¦ my_pad,» my_lane };
        @ uint4 v = vload4(g, in);
        out[g] = v[«1 ¦ my_lane»] + v[3];""",
        """@ uint2 v = vload2(g, in);
        {
        « ¦ uint v[2] = {n, g};»
        out[g] = v[1];
        }""",
    ],
}

_MEMORY = {
    "dropped-const": [
        """@ global uint *p = «A: in ¦ out»;
        out[g] = p[8];
        «A: ¦ p[9] = n;»""",
        """static uint my_take(global uint *p) { « ¦ p[8] = 1;» return p[0]; }
        @ out[g] = my_take(«(global const uint *)out + 16 ¦ out + 16»);""",
        """« ¦ static uint my_first(global uint *p);»
        static uint my_first(global uint *p) { return p[0]; }
        @ out[g] = my_first(in + «1 ¦ 2»);""",
        f"""{OVERLOAD} uint my_f(global const uint *p) {{ return p[0]; }}
        « ¦ {OVERLOAD} uint my_f(global uint *p) {{ return p[1]; }}»
        @ global uint *p = in + g;
        out[g] = «my_f(p) ¦ p[2]»;""",
        """typedef struct { global uint *at; } my_view;
        @ my_view v;
        «const ¦ » global uint *q = out + 8;
        v.at = q;
        « ¦ *v.at = n; ¦ v.at[1]++;»
        out[g] = *v.at;""",
        """static global uint *my_at(«A: const ¦ » global uint *p) { return p + 8; }
        @ global uint *q = my_at(«A: in ¦ out»);
        out[g] = *q;
        «A: ¦ *q = n;»""",
        """static void my_see(«A: const ¦ » global uint *p) { «A: ¦ *p = 1;» }
        @ global uint *p = (global const uint *)out + 8;
        my_see(p);
        out[g] = *p;""",
        """static «A: ¦ const» global uint *my_at(global const uint *p) { return p + «1 ¦ 2»; }
        @ out[g] = *my_at(in);""",
    ],
    "missing-fence": [
        """@ local uint t[4];
        uint i = get_local_id(0);
        t[i] = in[g];
        barrier(«CLK_GLOBAL_MEM_FENCE ¦ CLK_LOCAL_MEM_FENCE ¦ n ? 1 : 2»);
        out[g] = t[get_local_size(0) - 1 - i];""",
        """#define WAIT «barrier(CLK_GLOBAL_MEM_FENCE) ¦ mem_fence(CLK_GLOBAL_MEM_FENCE) ¦ »
        @ local «uint ¦ uchar» t[4];
        t[get_local_id(0)] = in[g];
        WAIT;
        out[g] = t[get_local_size(0) - 1 - get_local_id(0)];""",
        """static void my_wait(void) { « ¦ if (0)» barrier(«CLK_GLOBAL_MEM_FENCE ¦ 0 ¦ 1 ? 2 : 1»); }
        @ local uint t[4];
        t[get_local_id(0)] = n;
        my_wait();
        out[g] = t[get_local_size(0) - 1 - get_local_id(0)];""",
    ],
    "pointer-cast": [
        """@ uint @ «float ¦ int ¦ uint» @ ((global int *)out)[g] = n;""",
        """@ «float ¦ int ¦ uint» @ float @ uint s = n - g + 2;
        float4 v = *(global const float4 *)(in + g * s);
        out[g] = v.x + v.w;""",
        """@ «float ¦ int ¦ double» x = n;
        out[g] = *(«int ¦ uint ¦ ushort» *)&x;""",
        """@ float @ float @ «V: float4 ¦ float2 ¦ float8» v = in[g];
        uint s = n - g + 6;
        *(global «V» *)(out + s * g) = v;""",
        """@ «A: global const float *p = (global const float *)in; ¦ global const uint *p = in;»
        out[g] = ((global const uint *)p)[g] + ((global const uint2 *)p)[g].y;""",
        """@ global uint *p = (global uint *)«A: in ¦ out»;
        out[g] = p[8];
        «A: ¦ p[9] = n;»""",
        """@ «global float *p = (global void *)out; ¦ global int *p = (global void *)out;»
        ((global int *)p)[g] = g;""",
        """@ uint @ float @ « ¦ volatile ¦ const» float x = n;
        uint s = n - g;
        out[g] = *(int *)&x;
        *(global float2 *)(out + 4 * s + s) = «(float2)(x, 1) ¦ x ¦ 3»;""",
        """@ uint @ float @ int i = in[g];
        ((global int *)out)[g] «= ¦ += ¦ ^=» i;""",
        """@ uint @ float @ ((global int *)out)[g] = «(int)n ¦ 2.5f ¦ (short)n ¦ (long)n»;""",
        """@ float @ uint @ uint i = g;
        out[0] = «(uint) ¦ sizeof» ((global const int *)in)[i] «A: + 0 ¦ * 0»;""",
        """static global «T: float ¦ uint» *my_view(global uint *p) { return p; }
        @ *my_view(out + g) = n;""",
    ],
}

_UNUSED = {
    "cpp-keyword": [
        """@ uint this = in[g] + «1 ¦ 2»;
        out[g] = this;
        « ¦ out[4] = this + 1;»""",
        """typedef struct { uint «A: new ¦ old», rest; } my_pair;
        @ « ¦ uint class_ = 5;»
        my_pair p = {n, g};
        { uint class = p.«A»; out[g] = class; }""",
    ],
    "late-declaration": [
        """@ out[0] = n;
        «uint x = in[g]; ¦ uint x = 2; ¦ const uint x = n;»
        out[g] = x;
        « ¦ out[4] = x;»""",
        """@ «A: if (n > 3) { ¦ {»
        out[0] = 1;
        uint x = in[g];
        out[g] = x;
        «A: } ¦ out[4] = x; }»""",
        """@ out[0] = 1;
        «A: ¦ enum { size = 2 };»
        «local ¦ » uint t[«A: 4 ¦ size»];
        t[1] = n;
        out[g] = t[1];""",
        """@ out[0] = 1;
        switch (n) {
        case 3: out[1] = 1;
        uint x;
        «x = 2; ¦ default: x = 3;»
        out[g] = x;
        }""",
    ],
    "missing-static": [
        """« ¦ uint my_twice(uint x); ¦ static uint my_twice(uint x);»
        « ¦ static ¦ extern» uint my_twice(uint x) { return x + x; }
        @ out[g] = my_twice(in[g]);""",
        """« ¦ extern constant uint my_table[4];»
        constant «uint ¦ int» my_table[4] = {1, 2, 3, 4};
        @ out[g] = my_table[g];""",
    ],
    "unused-function": [
        """static uint my_spare(uint x) { return x / «2 ¦ 3»; }
        @ out[g] = «n ¦ my_spare(n)»;""",
        """static uint my_a(uint x) { return x + 1; }
        static uint my_b(uint x) { return x + 2; }
        @ out[g] = «my_a ¦ my_b»(n);""",
        """#define JOIN_(a, b) a##b
        #define JOIN(a, b) JOIN_(a, b)
        #define WHICH «one ¦ two»
        static uint my_get_one(void) { return 1; }
        static uint my_get_two(void) { return 2; }
        @ out[g] = JOIN(my_get_, WHICH)();""",
    ],
    "unused-macro": [
        """#define BIAS «5 ¦ 6»
        @ out[g] = «n ¦ n + BIAS»;""",
        """#define FAST
        #define SPARE «2 ¦ 3»
        @ out[g] = n;
        « ¦ #ifdef FAST\nout[4] = 1;\n#endif»""",
    ],
    "unused-parameter": [
        """static uint my_scale(uint x, uint y) { return x * «2 ¦ y»; }
        @ out[g] = my_scale(in[g], n);""",
        """static uint my_keep(uint x, uint y) { return x; }
        @ uint i = g;
        out[g] = my_keep(in[g], «n ¦ i++ ¦ (out[5] = 1)»);
        out[4] = i;""",
        """« ¦ static uint my_one(uint x, uint y);»
        static uint my_one(uint x, uint y) { « ¦ x += y;» return x; }
        @ out[g] = my_one(in[g], 0);
        « ¦ out[4] = my_one(n, 1);»""",
        """static uint my_tick(global uint *p) { « ¦ p[6] += 1;» return 1; }
        static uint my_left(uint x, uint y) { return x; }
        @ out[g] = my_left(n, my_tick(out));""",
        """«static uint my_f(uint x, uint y) { return x; } ¦ static uint my_f(uint x, uint y) { return y; }»
        @ out[g] = my_f(in[g], n);""",
        """static uint my_first(uint x, uint y) { return x; }
        static uint my_second(uint x, uint y) { return x - y; }
        @ out[g] = «my_first ¦ my_second»(in[g], n);
        out[4] = my_second(1, 2) + my_first(3, 4);""",
        """static uint my_pick(uint x, «A: ¦ uint z,» uint y) { return x; }
        @ out[g] = my_pick(in[g], «A: ¦ 1,» n);""",
        """static uint my_f(uint x, uint y) { return x; }
        @ volatile «A: uint ¦ float» v = 1;
        out[g] = my_f(«in[g], 2 ¦ 3, n++ ¦ v, v»);
        out[4] = n;""",
    ],
    "unused-variable": [
        """@ uint x = in[g] * «2 ¦ 3»;
        out[g] = n;
        « ¦ out[4] = x; ¦ x = 1;»""",
        """@ uint i = g;
        uint x = «n ¦ i++ ¦ atomic_inc(out)»;
        out[g] = i;""",
        """static uint my_tick(global uint *p) { « ¦ p[6] += 1;» return 1; }
        @ uint x = my_tick(out), y = n;
        out[g] = y;""",
        """@ uint x = 1, i = g;
        {
        «uint x; ¦ »
        x = «in[g] ¦ in[i++]»;
        }
        out[g] = x + i;""",
        """@ uint x = n, y = in[g];
        out[g] = «y ¦ x ¦ x + y»;""",
        """@ uint x;
        « ¦ if (n > 3) ¦ while (n-- > 3)»
        x = in[g];
        out[g] = n;""",
        """@ uint x = n, t[«2 ¦ 4»];
        t[0] = 1;
        out[g] = x « ¦ + sizeof(t) ¦ + t[0]»;""",
        """@ uint y = 1 «, x = 2 ¦ , x = y++ ¦ ; y = 5»;
        out[g] = y;""",
    ],
}

_VULKAN = {
    "int64": [
        """@ uint x = in[g];
        «x &= 255; ¦ ¦ x &= 0xfffff;»
        ulong a = x;
        out[g] = a * a / 3;""",
        """@ «uchar ¦ uint ¦ ulong» x = in[g];
        ulong a = x;
        out[g] = a * a >> «4 ¦ 20»;""",
        """@ ulong a = in[g] & «255 ¦ 0xffffff ¦ 0x1ffff»;
        ulong b = a * a;
        out[g] = b % 1000;""",
        """@ uint @ «uint ¦ ulong ¦ float» @ ulong h = in[g];
        h = h * 2654435761u + n;
        out[g] = «(uint)h ¦ h»;
        « ¦ out[8] = h >> 32; ¦ out[8] = sizeof(h);»""",
        """@ «uint ¦ int ¦ ulong» x = in[g];
        out[g] = ((ulong)x * «2654435761u ¦ 0x1234567890ul ¦ -5») >> «32 ¦ 31 ¦ 40»;""",
        """static uint my_limit(uint x) { return «x & 1023 ¦ x ¦ x >> 4»; }
        @ ulong a = my_limit(in[g]);
        out[g] = a * 100000 / 7;""",
        """typedef struct { «uint ¦ ulong» sum; } my_total;
        @ ulong a = in[g];
        my_total t;
        t.sum = a * 77777;
        out[g] = t.sum / 5;""",
        """@ uint x = in[g];
        «if (x > 999) x = 999; ¦ ¦ if (x < 999) return;»
        long a = x;
        for (int i = 0; i < «2 ¦ 9»; i++)
        out[i] = (a << 3 * i) / 3;""",
        f"""{OVERLOAD} uint my_f(uint x) {{ return x; }}
        « ¦ {OVERLOAD} uint my_f(ulong x) {{ return 7; }}»
        @ ulong a = in[g] & 15;
        out[g] = my_f(a + 1);""",
        """static uint my_third(uint x) { ulong a = x; return a * a / 3; }
        @ out[g] = my_third(in[g] & 255);
        « ¦ out[4] = my_third(in[0]);»""",
        """static void my_clip(uint *p) { «*p &= 255; ¦ ¦ *p |= 1;» }
        @ uint x = in[g] & 255, y = in[0];
        my_clip(&y);
        {
        « ¦ uint x = y; ¦ x = y;»
        ulong a = x;
        out[g] = a * a / 3;
        }""",
        """@ ulong a = 1;
        for (uint i = 0; i < 40; i++) {
        «if (i >= 8) break; ¦ ¦ if (i == 8) continue;»
        a = 1ul << i;
        }
        out[g] = a / 1000;""",
        """@ uint x = in[g];
        «if (x < 1000) ¦ ¦ if (x > 1000)»
        out[g] = (ulong)x * x / 3;
        out[4] = (ulong)n * 3;""",
        """static uint my_low(uint x) { return x & 255; }
        « ¦ #define my_low(x) (x)»
        @ ulong a = my_low(in[g]);
        out[g] = a * a / 3;""",
        """constant uint my_limits[2] = {255, 0xffffff};
        @ ulong b = in[g] % «1000 ¦ 1000000 ¦ my_limits[1]»;
        out[g] = b * b / 3;""",
        """@ ulong a = in[g] & 255, b = a * a;
        b «+= ¦ -= ¦ <<=» 29;
        out[g] = b / 3;""",
        """@ ulong a = in[g] & 255;
        uint x = 3;
        « ¦ goto past; ¦ if (n > 3) goto past;»
        x = 1;
        past:
        out[g] = (a << 15 * x) / 3;""",
        """static «uint ¦ ulong» my_product(uint a, uint b) { return (ulong)a * b; }
        @ out[g] = my_product(in[g], n + 9) >> 16 >> 16;""",
        """static uint my_top(«uint ¦ ulong» x) { return x >> 16 >> 15; }
        @ ulong a = in[g];
        «uint ¦ ulong» t[1] = {a * 99};
        out[g] = my_top(a * 77) + t[0] / 3;""",
    ],
    "dropped-index-term": [
        """static uint my_at(global const uint *t, uint r, uint c) { return t[r * «3 ¦ 1 ¦ 5» + c]; }
        @ for (uint c = 0; c < 2; c++) for (uint j = 0; j < «2 ¦ 3»; j++)
        out[g] += my_at(in, g * 2 + j, c);""",
        """#define PITCH «3 ¦ 5 ¦ 3u ¦ (1 + 2)»
        static uint my_cell(global const uint *t, «uint ¦ int ¦ ulong» r, uint c) { return t[r * PITCH + c]; }
        @ for (uint c = 0; c < 2; c++) for (uint j = 0; j < 2; j++) out[g] += my_cell(in, g * 2 + j, c);
        « ¦ { uint a[PITCH] = {1}; out[4] = sizeof(a); }»""",
    ],
    "invented-byte-address": [
        """@ «uint ¦ int ¦ ulong» i = g + «1 ¦ 2»;
        out[i % 6 / 3 * «5 ¦ 9»] = in[i % 6 / 3 * 7];""",
        """#define HALF(i) ((i) % «6 ¦ 5» / 3)
        @ out[HALF(g) * 10] = in[HALF(g) * 6];
        « ¦ { uint a[HALF(4)] = {1}; out[4] = sizeof(a); }»""",
    ],
    "member-pointer-call": [
        """typedef struct { float u[3], v[3]; } my_curves;
        « ¦ __attribute__((noinline)) float my_f(global const float *p);»
        __attribute__((«noinline ¦ unused ¦ optnone»)) float my_f(global const float *p)
        { return p[0] * p[«1 ¦ 2»]; }
        @ my_curves @ float @ out[g] = my_f(in->u) + my_f(in->v);""",
        """typedef struct { «T: float ¦ int» u[3], v[3]; } my_curves;
        __attribute__((noinline)) «T» my_f(global const «T» *p) { return p[0] / p[2]; }
        @ my_curves @ float @ out[g] = my_f(in->v);
        « ¦ out[4] = my_f(in->u);»""",
    ],
    "narrowed-division": [
        """@ «uint ¦ int ¦ float ¦ ulong» x = in[g] % 25;
        out[g] = x / «5 ¦ 7» * 100;""",
        """@ «T: uint ¦ int ¦ long» x = in[g] & 127;
        « ¦ x -= 200; ¦ x <<= 20;»
        x %= «5 ¦ 9»;
        out[g] = x;""",
        """#define FIFTH(x) ((x) / 5)
        @ uint x = in[g] % 25;
        out[g] = FIFTH(x);
        « ¦ { uint a[FIFTH(20)] = {1}; out[4] = sizeof(a); } ¦ out[4] = FIFTH(-20);»""",
        """«static uint my_first(void) { return 1; } ¦ »
        static uint my_third(uint x) { return «x / 3 ¦ x»; }
        @ out[g] = my_third(in[g] & 63) + in[0] % 100 / 7;""",
    ],
    "repeated-condition": [
        """@ local uint t[256];
        uint i = get_local_id(0);
        «uint ¦ int ¦ float ¦ bool» c = «n & 1 ¦ n - 3»;
        if (c)
        t[i + 64] = in[i + 64];
        t[i * n] = 1;
        if (c)
        t[i + 128] = in[i + 128];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[g] = t[i * n] + (c ? t[i + 128] : 0);""",
        """#define WANTED «(n & 1) ¦ (g > 1) ¦ 1»
        @ local uint t[256];
        uint i = get_local_id(0);
        if (WANTED)
        t[i + 64] = in[i + 64];
        t[i * n] = 1;
        if (WANTED)
        t[i + 128] = in[i + 128];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[g] = t[i * n] + (WANTED ? t[i + 128] : 0);
        « ¦ out[4] = sizeof(WANTED);»""",
    ],
    "struct-copy": [
        """typedef struct { uint a, b; « ¦ uint c; ¦ float c, d;» } my_entry;
        @ my_entry @ my_entry @ out[g] = in[n];""",
        """typedef struct { «uint a, b; ¦ uint b, a; ¦ uint a[2], b;» } my_pair;
        @ my_pair @ uint @ my_pair p = in[g];
        out[g] = p.b;""",
        """typedef struct { uint a, b; } my_pair;
        @ my_pair @ my_pair @ uint i = g;
        out[«i ¦ i++»] = in[«n ¦ ++n»];
        out[8].a = i + n;""",
        """typedef struct { uint a, b; } my_pair;
        @ «T: my_pair ¦ uint2 ¦ float» @ «T» @ out[g] = in[n];""",
        """typedef struct { uint a, b; } my_pair;
        @ my_pair @ my_pair @ my_pair p = {n, g};
        « ¦ if (n > 3) ¦ p = in[0]; if (n > 4)»
        out[g] = p;""",
        """typedef struct { «uint ¦ uint2 ¦ float» a, b; } my_pair;
        @ my_pair @ my_pair @ my_pair p = in[g];
        p.a = «1 ¦ p.b»;
        out[g] = p;""",
    ],
    "walked-pointer": [
        """@ global uint *p = out + g;
        for (uint i = 0; i < n; i++) {
        *p = i;
        « ¦ *p += 100; ¦ p++;»
        p += «8 ¦ 4»;
        }""",
        """@ «T: uint ¦ uchar ¦ uint2» @ «T» @ global const «T» *p = in;
        for (uint i = 0; i < n; i++)
        out[i] = *p++;
        « ¦ out[8] = *p; ¦ out[8] = p - in;»""",
        """static void my_skip(global const uint **p) { *p += 2; }
        @ global const uint *p = in + g;
        uint s = 0;
        while (n--) {
        s += «*p ¦ p[1] ¦ 1»;
        «p += g; ¦ my_skip(&p); ¦ p = in + n;»
        }
        out[g] = s;""",
        """static uint my_sum(global const uint *p, uint n) {
        uint s = 0;
        « ¦ uint p_offset = 1; ¦ p += 3;»
        for (; n; n--, p += 2)
        s += *p;
        return s + «0 ¦ *p»; }
        @ out[g] = my_sum(in + g, n);""",
        """@ global uint *p = out + g;
        for (uint i = 0; i < n; i++) {
        p += 4;
        {
        « ¦ global uint *p = out + 40; ¦ uint p_offset = 9;»
        p[1] = i;
        }
        }""",
    ],
}

TEMPLATES = _PORTABLE | _MEMORY | _UNUSED | _VULKAN
