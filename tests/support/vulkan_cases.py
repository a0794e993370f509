"""Kernel bodies for the rules about clspv. `«` marks where the finding belongs; a body without one is sound.

Text before an `@` goes above the kernel, and text before a `$` adds parameters.
"""

PAIR = "typedef struct { int a, b; } Pair;"
RGB = "typedef struct { float r, g, b; } Rgb;"
BALL = "typedef struct { float4 centre; float %sradius; } Ball;"
CURVES = "typedef struct { float u[3], v[3]; } Curves;"
SYNC = "barrier(CLK_LOCAL_MEM_FENCE);"
FILL = "for (int j = 0; j < n; j++)"


def nest(*bounds, mark=""):
    loops = [
        f"for (int {name} = 0; {name} < {end}; {name}++)" for name, end in zip("abcd", bounds, strict=False)
    ]
    index = "a * c + b * d" if len(bounds) == 4 else "a * c + b"
    return f"{' '.join(loops[:2])} {mark}{' '.join(loops[2:])} out[({index}) & 255] += i;"


# These fail on a Raspberry Pi, and are sound on a desktop GPU.
PI = {
    "small-integer-buffer": [
        "global uchar *«mask $ if (mask[i]) out[i] = 1;",
        "global uchar4 *«pixels $ out[i] = pixels[i].y;",
        "global short *«unused $ out[i] = 1;",
        "global half *«h $ out[i] = vload_half(i, h);",
        "typedef struct { int a; char c; } S; @ global S *«s $ out[i] = s[i].c;",
        "typedef struct { char c, d; int a; } S; @ global S *«s $ out[i] = s[i].a;",
        "typedef ushort T; uint get(global T *p) { return p[1]; } @ global T *«t $ out[i] = get(t + i);",
        "out[i] = («(global const uchar *)in)[x];",
        "uint one(global uchar *) { return 1; } @ global uchar *b $ out[i] = one(b);",
        "global uchar *unused $ out[i] = 1;",
        "global uchar *b $ out[i] = ((global uint *)b)[i];",
        "global uchar4 *from, global uchar4 *to $ uchar4 p = from[i]; to[i] = p;",
        "global half *h $ out[i] = vload_half4(i, h).y;",
        "typedef struct { int a; char c; } S; @ global S *s $ out[i] = s[i].a;",
        "global uchar *b $ if (sizeof(b[i]) > 1) out[i] = b[i];",
    ],
    "byte-offset": [
        "out[i] = *«(global const uint *)((global const char *)in + n);",
        "#define LOAD(p) *(global uint *)(p)\n@ global uchar *b $ out[i] = «LOAD(b + (x & ~3));",
        "global uchar *b $ b += mad24(x, y, 4u); out[i] = («(global uint *)b)[i];",
        "uint at(global char *p) { return *«(global uint *)p; }"
        "@ global char *b $ out[i] = at(b + x) + at(b + y);",
        "global short *s $ out[i] = *«(global uint *)(s + x);",
        "global uchar *b $ uint at = x * 4; out[i] = *(global uint *)(b + at);",
        "global uchar *b $ out[i] = ((global uint *)(b + 16))[i];",
    ],
    "small-integer": [
        f"local uchar «t[64]; t[i] = x; {SYNC} out[i] = t[y];",
        f"ushort «t[64]; {FILL} t[j] = in[j]; out[i] = t[y];",
        "constant uchar «TABLE[4] = {1, 2, 4, 9}; @ out[i] = TABLE[x];",
        "out[i] = «convert_uchar_sat(as_float(x));",
        "out[i] = «(short)as_float(x);",
        "uchar level(float f) { return «f * 255; } @ out[i] = level(as_float(x));",
        "char c = x; if («c > 5) out[i] = y;",
        "uchar a = x, b = y; out[i] = «min(a, b);",
        "out[i] = «as_uchar4(in[i]).y;",
        "out[i] = as_uint(«as_uchar4(x).wzyx);",
        "out[i] = as_uchar4(x * y).y;",
        "short2 a = (short2)(x, y); a = «a * a.yx; out[i] = a.x + a.y;",
        "__attribute__((noinline)) ushort «f(ushort a) { return a * 3; } @ out[i] = f(x) + f(y);",
        "uint v = x; out[i] = («(uchar *)&v)[n];",
        "uint v = x * y; out[i] = ((uchar *)&v)[1];",
        "kernel void k(global uint *out, uchar «c) { *out = c; }",
        "uchar c $ out[i] = c;",
        "uchar c = x; c += y; out[i] = c + (short)y;",
        "for (ushort j = 0; j < 4; j++) out[4 * i + j] = x;",
        "char sign = 1; if (x > y) sign = -1; out[i] = sign * n;",
        f"local char flags[64]; flags[i] = x > 3; {SYNC} if (flags[y]) out[i] = y;",
        f"local char flags[64]; flags[i] = x > 3; {SYNC} while (flags[y]) out[i] = y++;",
        "constant short TABLE[2] = {1, 2}; uint unused(uint j) { return TABLE[j]; } @ out[i] = TABLE[1];",
    ],
    "void-pointer": [
        "global void *«data $ out[i] = ((global uint *)data)[i];",
        "global void *«unused(global uint *p) { return p; } @ out[i] = x;",
        "typedef global const void *Any; @ Any «p = in; out[i] = *(global const uint *)p;",
        "void nothing(void) {} @ out[i] = ((global const uint *)(global const void *)in)[x];",
    ],
    "struct-padding": [
        "typedef struct { float a; float «b __attribute__((aligned(8))); } S;"
        "@ global S *s $ out[i] = s[i].b;",
        BALL % "«" + "constant Ball BALLS[2] = {{1, 2}, {3, 4}}; @ out[i] = BALLS[x].radius;",
        BALL % "" + "@ global Ball *ball $ out[i] = ball->radius;",
        "typedef struct { float a; float4 b; } S; @ global S *s $ out[i] = s[i].a + s[i].b.y;",
        "typedef struct { float2 a; float b; } S; @ global S *s $ out[i] = s[i].b;",
    ],
    "struct-copy": [
        PAIR + "@ global Pair *p $ Pair t = {x, y}; «p[i] = t;",
        PAIR + f"@ local Pair p[64]; p[i].a = x; p[i].b = y; {SYNC} Pair t = «p[x]; out[i] = t.a * t.b;",
        "typedef struct { float a, b; } F; @ global F *f $ F t = f[i]; out[i] = t.a * t.b;",
        RGB + "@ global Rgb *c $ c[i] = c[x];",
        RGB + "@ global Rgb *c, global Rgb *d $ «c[2 * i + 1] = d[i];",
        RGB + "@ global Rgb *c, global Rgb *d $ global Rgb *p = d + i; c[i] = «p[1];",
        RGB + "@ global Rgb *c, global Rgb *d $ uint j = i + 1; c[j] = d[j];",
        RGB + "@ global Rgb *c, global Rgb *d $ c[63 - i] = d[i];",
    ],
    "indexed-struct": [
        RGB + f"@ local Rgb c[64]; c[i].r = x; c[i].g = y; {SYNC} out[i] = «((local float *)&c[x])[y];",
        RGB + f"@ local Rgb c[64]; c[i].r = x; c[i].g = y; {SYNC} out[i] = c[x].g;",
    ],
    "chosen-pointer": [
        "global uint *other $ global const uint *p = in; if (n) «p = other; out[i] = p[x];",
        "typedef global const uint *P; @ global uint *other $ P p = in; if (n) «p = other; out[i] = p[x];",
        f"global uint *a $ {FILL} {{ a[i] = out[j]; global uint *t = a; a = out; «out = t; }}",
        "constant uint T[2] = {1, 5}; @ constant uint *c $ constant uint *p = «n ? c : T; out[i] = p[x];",
        "constant uint A[2] = {1, 5}, B[2] = {9, 2}; @ constant uint *p = n ? A : B; out[i] = p[x];",
        "global uint *other $ global const uint *p = in; x = p[x]; p = other; out[i] = p[x];",
        "global uint *f $ global uint *p; if (n) { p = f + x; p[1] = y; } else { p = out; *p = x * 3; }",
        "global const uint *p = in; if (n) p = in + y; out[i] = p[i];",
    ],
    "merged-loads": [
        "global uint *other $ uint v; if (n) v = «other[i]; else v = in[i]; out[i] = v;",
        "global uint *other $ uint a = «other[i], b = in[i]; out[i] = n ? a : b;",
        "global uint *other $ uint a = other[i], b = in[i]; out[i] = a > b ? a : b;",
        "out[i] = i < y ? «in[3] : in[7];",
        "global uint *other $ out[i] = n ? other[x] * 3 : in[y] + 1;",
        "global uint *other $ out[i] = other[x] < in[y] ? other[x] : in[y];",
        "uint get(global const uint *a, global const uint *b, int c) { return c ? a[1] : b[1]; }"
        "@ out[i] = get(in, in, n);",
    ],
    "invented-byte-address": [
        "uint row = i / 16; «out[row * 64 + x] = in[row * 64 + y];",
        "int lane = i & 15; out[i] = «in[lane * 2] + in[lane * 2 + 1];",
        "int row = i >> 4; int at = row * 64 + y; out[i] = in[at] + in[at + 1];",
        "int row = i >> 4; out[i] = in[row * 16 + x] + in[row * 16 + y];",
        "for (int j = 1; j < n; j++) out[i] += in[j] * in[j - 1];",
        "for (int j = 1; j < 500; j++) out[j] = out[j - 1] + in[j];",
    ],
}

# These fail on every clvk device.
CLVK = {
    "stored-pointer": [
        "typedef struct { global uint *«items; int size; } List; @ global List *list $ out[i] = list->size;",
        "typedef struct Link { struct Link *«next; int key; } Link; @ Link a; a.key = x; out[i] = a.key;",
        "typedef struct { global const uint *p; } View; @ View view = {in}; out[i] = view.p[x];",
    ],
    "integer-to-pointer": [
        "out[i] = *«(global uint *)x;",
        "size_t at = «(size_t)in; at += x; out[i] = *(global uint *)at;",
        "out[i] = ((size_t)in & 15) + *(global uint *)(size_t)in;",
    ],
    "atomic-through-cast": [
        "global float *f $ atomic_add(«(volatile global uint *)(f + x), 1);",
        "typedef struct { int a; float b; } S; @ global S *s $ atomic_or(«(global uint *)&s[x].b, 1);",
        "global float *f $ atomic_add((volatile global uint *)f + x, 1);",
        "global float *f $ atomic_add((volatile global uint *)(f + 4 * x), 1);",
    ],
    "union-argument": [
        "typedef union { float a[4]; float4 «v; } U; @ U u $ out[i] = u.a[1];",
        "typedef union { float f; uint u; } U; @ global U *u $ out[i] = u[i].u + u[x].f;",
    ],
    "indexed-struct": [
        "typedef struct { int size; uint at[8]; } Stack; @ Stack stack $ out[i] = «stack.at[y] + stack.size;",
        RGB + "@ Rgb c = {x, y, 1}; out[i] = «((float *)&c)[n];",
        RGB + "@ Rgb c[3]; for (int j = 0; j < 3; j++) c[j].g = y * j; out[i] = c[2].g;",
        "typedef struct { uint at[8]; int size; } Stack; @ Stack stack $ out[i] = stack.at[y] + stack.size;",
    ],
    "member-pointer-call": [
        CURVES + "__attribute__((noinline)) float f(global float *p) { return p[0] * p[1]; }"
        "@ global Curves *c $ out[i] = f(«c->v);",
        CURVES + "__attribute__((noinline)) float f(global float *p, uint j) { return p[j]; }"
        "@ global Curves *c $ out[i] = f(c->u, x) + f(c->v, y);",
        CURVES
        + "float f(global float *p) { return p[0] * p[1]; } @ global Curves *c $ out[i] = f(c->u) + f(c->v);",
    ],
    "loop-nest": [
        nest("n", "n", "x", "x", mark="«"),
        nest("n", "x", "n", "x"),
        nest("n", "n", "n"),
    ],
    "chosen-pointer": [
        f"uint a[8], b[8]; {FILL} {{ a[j] = in[j]; b[j] = out[j]; }} uint *p = «n ? a : b; out[i] = p[y];",
        "uint a = 0, b = 0; uint *p = n ? &a : &b; *p = x; out[i] = a - b;",
    ],
    "merged-loads": [
        "uint v; if (i < y) v = «in[i * n + x]; else v = in[x * n + i]; out[i] = v;",
        "uint v; if (i < y) v = in[i * n + x]; else v = in[i * n + y]; out[i] = v;",
    ],
}


def kernel(body):
    """The source, and the offset of the mark in it or None."""
    if not body.startswith("kernel "):
        above, _, body = body.rpartition("@")
        more, _, body = body.rpartition("$")
        parameters = "global uint *out, global const uint *in, int n, uint x, uint y" + f", {more}" * bool(
            more
        )
        body = f"{above}\nkernel void k({parameters})\n{{\n    uint i = get_global_id(0);\n   {body}\n}}\n"
    return body.replace("«", ""), body.index("«") if "«" in body else None
