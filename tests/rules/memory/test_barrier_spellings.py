"""However a race or a divergent barrier is spelled, it is found, with the shortcuts on and off."""

import random

import pytest
from barrier_cases import DIVERGENCE, HIP, LOCK_STEP, OPENCL, expected, program
from respelling import WAYS, differences

import clfixer
from clfixer.frontend.prefilter import prefilters_off

RULES = ["barrier-divergence", "missing-barrier", "missing-fence", "syntax-error", "unanalysed-code"]
READ = "\n data[g] = tile[63 - l]; // warning"
READ_T = READ.replace("tile", "t")
PASTE = "#define JOIN(a, b) a ## b\n"
COUNTED = "for (int i = 0; i < 4; i++) {{ SYNC; // error\n {} }}"

RACES = {
    "increment in brackets": "++(tile[l]);" + READ,
    "name in brackets": "((tile))[l] = g;" + READ,
    "index first": "l[tile] = g;" + READ,
    "dereference": "*(tile + l) = g;" + READ,
    "address of an element": "*&tile[l] = g;" + READ,
    "nested subscripts": "int at[1] = {0}; tile[l] = at[at[0]];" + READ,
    "store in a load": "g = (tile[l] = g) + 1;" + READ,
    "macro for the store": "#define PUT(a, b) a = b\n@ PUT(tile[l], g);" + READ,
    "macro for the operator": "#define BECOMES =\n@ tile[l] BECOMES g;" + READ,
    "macro for the name": "#define CACHE tile\n@ CACHE[l] = g;" + READ,
    "macro for the statement": "#define FILL tile[l] = g;\n@ FILL" + READ,
    "macro for both": "#define SWAP do { tile[l] = g; g = tile[l ^ 1]; } while (0)\n@ SWAP; // warning",
    "pasted name": PASTE + "@ JOIN(ti, le)[l] = g;" + READ,
    "barrier that a macro drops": "#define UNLESS_FAST(x)\n@ tile[l] = g; UNLESS_FAST(SYNC);" + READ,
    "barrier that a macro turns off": "#define NEVER if (0)\n@ tile[l] = g; NEVER SYNC;" + READ,
    "barrier in one arm": "int off = 0; tile[l] = g;\n off ? SYNC : (void)(g = tile[l ^ 1]); // warning",
    "barrier in a loop's test": "DEVICE int more() { SYNC; return 0; } @ tile[l] = g;\n"
    "do g = tile[l ^ 1]; while (more()); // warning",
    "attribute first": "SHARED __attribute__((aligned(16))) int t[64]; t[l] = g;" + READ_T,
    "attribute last": "SHARED int t[64] __attribute__((aligned(16))); t[l] = g;" + READ_T,
    "second declarator": "SHARED int u[(2)], (t)[64]; t[l] = g;" + READ_T,
    "macro for the declaration": "#define TILE(x) SHARED int x[64]\n@ TILE(t); t[l] = g;" + READ_T,
    "typedef of the array": "typedef int row[64]; @ SHARED row t; t[l] = g;" + READ_T,
    "typedef of a pointer": "typedef SHARED_POINTER(int) slot; @ slot p = tile; p[l] = g;" + READ,
    "alias set later": "SHARED_POINTER(int) p; p = &tile[l]; *p = g;" + READ,
    "alias that steps": "SHARED_POINTER(int) p = tile + l; *p++ = g;" + READ,
    "alias by typeof": "__typeof__(&tile[0]) p = tile; p[l] = g;" + READ,
    "alias from a call": "DEVICE SHARED_POINTER(int) at(SHARED_POINTER(int) t, int i) { return t + i; } @"
    " *at(tile, l) = g;" + READ,
    "loop test in brackets": "while (((data[g]))) { tile[l] = g; g++; }\n"
    "while (((data[l]))) l = g = tile[l ^ 1]; // warning",
    "one of two arrays": "SHARED int t[64]; int first = 1; (first ? tile : t)[l] = g;" + READ,
    "cast": "((SHARED_POINTER(unsigned))tile)[l] = g;" + READ,
}
OPENCL_RACES = {
    "pasted space": PASTE + "@ JOIN(lo, cal) int t[64]; t[l] = g;" + READ_T,
    "typedef with the space": "typedef local int cell; @ cell t[64]; t[l] = g;" + READ_T,
    "typedef in the kernel": "typedef local int cell; cell t[64]; t[l] = g;" + READ_T,
    "typeof an array": "__typeof__(tile) t; t[l] = g;" + READ_T,
    "space as an attribute": "__attribute__((opencl_local)) int t[64]; t[l] = g;" + READ_T,
    "generic pointer": "void put(int *p, int i) { p[i] = i; } @ put(tile, l);" + READ,
    "parameters from one macro": "#define TWO(type) type *a, type *b\n"
    "kernel void two(TWO(local int)) { int l = get_local_id(0); b[l] = l;\n"
    "a[l] = b[l ^ 1]; // warning\n } @",
    "swapped arguments": "kernel void swap(local int *a, local int *b, global int *out) {"
    " int l = get_local_id(0); a[l] = l; b = a;\n out[l] = b[l ^ 1]; // warning\n } @",
    "lane from a macro": "#define LANE(v) v.y\n@ local int2 t[64]; t[l].y = g;\n"
    "g = LANE(t[l ^ 1]); // warning",
    "one lane by two names": "local int2 t[64]; t[l].y = g;\n g = t[l ^ 1].s1; // warning",
    "other lane in one macro": "#define BOTH t[l].x = g; g = t[l ^ 1].y\n@ local int2 t[64]; BOTH;",
    "half floats": "local ushort t[64]; vstore_half(1.0f, l, (local half *)t);\n g = t[l ^ 1]; // warning",
    "flags from a macro": "#define CLK_LOCAL_MEM_FENCE_OFF 0\n@ tile[l] = g;\n"
    "barrier(CLK_LOCAL_MEM_FENCE_OFF); // warning\n data[g] = tile[l ^ 1];",
    "flags masked away": "tile[l] = g;\n barrier(CLK_LOCAL_MEM_FENCE & 2); // warning\n g = tile[l ^ 1];",
    "buffer through macros": "#define PUT(a, b) a = b\n#define IN data\n@ PUT(*(data + g), l);\n"
    "SYNC; // warning\n tile[l] = (IN)[g ^ 1];",
    "buffer by a typedef": "typedef global int *row; @ row p = data; p[g] = l;\n"
    "SYNC; // warning\n tile[l] = p[g ^ 1];",
    "buffer in a repeated helper": "void step(global int *p, int g) { int x = p[g ^ 1];\n"
    "SYNC; // warning\n p[g + 64] = x; } @ step(data, g); step(data, g); step(data + 64, g);",
}
CPP_RACES = {
    "auto": "auto p = tile; p[l] = g;" + READ,
    "reference": "int &mine = tile[l]; mine = g;" + READ,
    "reference parameter": "DEVICE void set(int &x, int v) { x = v; } @ set(tile[l], g);" + READ,
    "array parameter": "DEVICE void put(int t[64], int i) { t[i] = i; } @ put(tile, l);" + READ,
    "helper marked by a macro": "#define HELPER __device__\nHELPER void put(int *t, int i) { t[i] = i; } @"
    " put(tile, l);" + READ,
    "raw attribute": "__attribute__((shared)) int t[64]; t[l] = g;" + READ_T,
    "dynamic, through a helper": "DEVICE int *memory() { extern SHARED int all[]; return all; } @"
    " int *t = memory(); t[l] = g;" + READ_T,
}
DIVERGENT = {
    "counter changed in a macro": "#define SKIP i += l\n@" + COUNTED.format("SKIP;"),
    "counter given to a macro": "#define BUMP(x) x += l\n@" + COUNTED.format("BUMP(i);"),
    "counter in brackets": COUNTED.format("((i)) += l;"),
    "counter through a pointer": "#define AT &\n@" + COUNTED.format("int *p = AT i; *p += l;"),
    "pasted counter": PASTE + "@ for (int ii = 0; ii < 4; ii++) { SYNC; // error\n JOIN(i, i) += l; }",
    "break in a macro": "#define STOP if (l) break\n@" + COUNTED.format("STOP;"),
    "pasted return": PASTE + "@ if (l) JOIN(ret, urn); SYNC; // error",
    "macro for the branch": "#define FIRST if (l == 0)\n@ FIRST SYNC; // error",
    "macros for the braces": "#define BEGIN if (l) {\n#define END }\n@ BEGIN g++; SYNC; END // error",
    "macro for the barrier": "#define WAIT SYNC\n@ if (l) WAIT; // error",
    "macro for the bound": "#define FOUR l\n@ for (int i = 0; i < FOUR; i++) { SYNC; } // error",
    "statement as a value": "g = l ? ({ SYNC; 1; }) : 0; // error",
    "pasted call": PASTE + "DEVICE void wait_all() { SYNC; // error\n } @ if (l) JOIN(wait_, all)();",
    "goto in a macro": "#define ALL if (l) goto end; SYNC; end: g++;\n@ ALL // error\n SYNC;",
    "goto back in a macro": "#define ALL again: SYNC; if (i++ < l) goto again;\n@"
    " int i = 0; ALL // error\n SYNC;",
    "negative constant, shifted": "int all = -1; if ((all >> 1) && l) SYNC; // error",
    "digraphs": "if (l) <% g++; SYNC; %> // error",
}


def found(source, **options):
    findings = clfixer.check(source, select=RULES, **options).findings
    with prefilters_off():
        assert clfixer.check(source, select=RULES, **options).findings == findings
    assert not [each for each in findings if each.rule in RULES[3:]]
    return [(each.line, each.severity) for each in findings]


@pytest.mark.parametrize("name", [*RACES, *OPENCL_RACES, *DIVERGENT])
def test_opencl(name):
    source = program({**RACES, **OPENCL_RACES, **DIVERGENT}[name])
    assert found(source, options="-cl-std=CL2.0" * (name == "generic pointer")) == expected(source)


@pytest.mark.parametrize("name", [*RACES, *CPP_RACES, *DIVERGENT])
def test_cuda(name):
    source = program({**RACES, **CPP_RACES, **DIVERGENT}[name], HIP)
    assert found(source, language="cuda") == expected(source)


@pytest.mark.parametrize(
    ("words", "barrier"), [(OPENCL, "JOIN(bar, rier)(CLK_LOCAL_MEM_FENCE)"), (HIP, "JOIN(__sync, threads)()")]
)
def test_a_pasted_barrier_both_diverges_and_separates(words, barrier):
    source = program(f"{PASTE}@ tile[l] = g; {barrier}; g = tile[l ^ 1];\n if (l) {barrier}; // error", words)
    assert found(source, language="hip" if words is HIP else "opencl") == expected(source)


@pytest.mark.parametrize("words", [OPENCL, HIP])
def test_only_real_assembly_may_stand_for_a_barrier(words):
    case = '#define WAIT __asm__ volatile("")\n@ int use_asm = 0; tile[l] = g; %s; g = tile[l ^ 1];'
    language = "hip" if words is HIP else "opencl"
    assert not found(program(case % "WAIT", words), language=language)
    assert found(program(case % "use_asm++", words), language=language)


@pytest.mark.parametrize("name", [*DIVERGENCE, *LOCK_STEP])
def test_the_table_respelled(name):
    source = program({**DIVERGENCE, **LOCK_STEP}[name])
    for way in random.Random(name).sample(WAYS, 4):
        changes, text = differences(source, way, seed=name, rate=0.7, select=RULES)
        # One race is reported on each line, so a line that is broken in two may draw two.
        repeats = [("added", "missing-barrier", *each[::-1]) for each in expected(source)]
        assert set(changes) <= set(repeats if way == "line_breaks" else ()), f"{way}: {changes}\n{text}"
    assert set(expected(source)) <= set(found(source))
