import re

import pytest
from wavefront_cases import CLEAN, FIXED, FIXED_FOR_NVIDIA, HALF_PORTED, LADDER, UNFIXED, VOTE, flat, program

import clfixer
from clfixer.rules.hip.cuda_only_intrinsic import _NAMES

LANGUAGES = pytest.mark.parametrize("language", ["hip", "cuda"])


def rules(source, **options):
    return {finding.rule for finding in clfixer.check(source, **options).findings}


@LANGUAGES
@pytest.mark.parametrize("name", flat(FIXED))
def test_fixed(name, language):
    rule, source = flat(FIXED)[name]
    assert rule in rules(source, language=language)
    result = clfixer.fix(source, unsafe=True, language=language)
    assert result.findings == ()
    assert result.source.count("\n") == source.count("\n")


@LANGUAGES
@pytest.mark.parametrize("name", flat(UNFIXED))
def test_reported_without_a_fix(name, language):
    rule, source = flat(UNFIXED)[name]
    findings = clfixer.check(source, select=rule, language=language).findings
    assert {(finding.rule, finding.fix) for finding in findings} == {(rule, None)}


@LANGUAGES
@pytest.mark.parametrize("name", CLEAN)
def test_clean(name, language):
    assert rules(program(CLEAN[name]), language=language) == set()


@pytest.mark.parametrize("name", HALF_PORTED)
def test_half_a_port_keeps_a_finding(name):
    result = clfixer.fix(program(HALF_PORTED[name]), unsafe=True, target="cdna", language="hip")
    left = {finding.rule for finding in result.findings}
    assert left & {"hard-coded-width", "truncated-ballot", "shuffle-without-width"}


@pytest.mark.parametrize(
    "body",
    [
        "x = __popcll(__ballot_sync(FULL, x & 1)) > 16;",
        "x = __shfl_sync(FULL, x, (t + 1) % 32);",
        "for (int i = 0; i < 5; i++) x += __shfl_down_sync(FULL, x, 16 >> i); x *= t % warpSize == 0;",
        "for (int o = warpSize / 2; o; o /= 2) x += __shfl_xor_sync(FULL, x, o); if (t & 31) x = 0;",
    ],
)
@pytest.mark.parametrize("mask", ["0xffffffff", "0xffffffffull"])
def test_the_mask_stays_where_it_is_the_only_finding_in_a_kernel_for_32_lanes(body, mask):
    source = program(f"#define FULL {mask}\n @ {body}") + "__device__ int f() { return __any_sync(FULL, 1); }"
    result = clfixer.fix(source, unsafe=True, target="cdna", language="hip")
    assert [each.rule for each in result.findings] == ["narrow-lane-mask"]
    assert not clfixer.fix(source, target="bc250", language="hip").findings


@pytest.mark.parametrize("loop", ["while (d >>= 1) {", "while (d > 1) { d /= 2;"])
def test_a_ladder_that_halves_before_it_shuffles_starts_from_the_width(loop):
    source = program(f"int d = 32; {loop} x += __shfl_down_sync(~0ull, x, d); }} x *= t % warpSize == 0;")
    assert not rules(source, target="bc250", language="hip")
    assert clfixer.fix(source, unsafe=True, language="hip").source == source.replace("= 32", "= warpSize")


def test_a_wavefront_number_that_a_helper_passes_back_withholds_the_port():
    source = program(
        "__device__ void find(int t, int &wave) { wave = t / 32; } @ int w; find(t, w);"
        f" x = __popcll({VOTE}) * (w == 3);"
    )
    assert not clfixer.fix(source, unsafe=True, language="hip").changed
    assert rules(source, language="hip") == {"hard-coded-width"}


def test_a_kernel_that_shares_a_helper_is_part_of_the_port():
    other = "__global__ void other(int *v) { if (threadIdx.x / warpSize < 4) v[0] = sum(v[1]); }"
    source = program(
        f"__device__ int sum(int x) {{ {LADDER} return x; }} @ x = sum(x) * (t % warpSize == 0);"
    )
    assert clfixer.fix(source, unsafe=True, language="hip").changed
    assert not clfixer.fix(source + other, unsafe=True, language="hip").changed


def test_a_literal_mask_is_fixed_whatever_the_other_builds_do():
    source = program("\n#ifdef SKIP\n if (x) return;\n#endif\n x = __shfl_xor_sync(0xffffffff, x, STEP);")
    (finding,) = clfixer.check(source, defines={"STEP": 1}).findings
    assert finding.fix.safe
    (finding,) = clfixer.check(source.replace("0xffffffff", "M"), defines={"STEP": 1, "M": "~0u"}).findings
    assert not (finding.fix and finding.fix.safe)


def in_one_file(sources):
    """One compilation for all: each kernel in a namespace, and its macros ended."""
    ends = ("".join(f"#undef {name}\n" for name in re.findall(r"#define (\w+)", each)) for each in sources)
    parts = (
        f"namespace case{index} {{\n{source.replace('void k(', f'void k{index}(')}}}\n{end}"
        for index, (source, end) in enumerate(zip(sources, ends, strict=True))
    )
    return "".join(parts)


@pytest.mark.parametrize("target", ["gfx900", "rdna", "nvidia"])
def test_fixes_compile_for_32_and_64_lanes(target):
    fixed = [clfixer.fix(source, unsafe=True, language="hip").source for _, source in flat(FIXED).values()]
    assert clfixer.verify(in_one_file(fixed), target=target, language="hip").findings == ()


def test_lock_step_is_mended_for_nvidia_alone():
    ((_, source),) = flat(FIXED_FOR_NVIDIA).values()
    options = {"language": "cuda", "select": "lock-step-assumption", "unsafe": True}
    result = clfixer.fix(source, target="nvidia", verify=True, **options)
    assert (result.changed, result.findings) == (True, ())
    assert not clfixer.fix(source, **options).changed
    assert not clfixer.fix(source, target="gfx900", **options).findings


@pytest.mark.parametrize(
    ("body", "severities"),
    [
        (f"x = __popc({VOTE});", {"portable": "warning", "cdna": "error"}),
        ("x = __any_sync(0xffffffff, x);", {"portable": "error", "cdna": "error", "bc250": "error"}),
        (LADDER.replace("16", "32"), {"portable": "warning", "bc250": "error", "nvidia": "error"}),
        (
            "__shared__ int a[warpSize];",
            {"portable": "warning", "cdna": "warning", "bc250": "warning", "nvidia": "error"},
        ),
    ],
)
def test_severity_follows_the_target(body, severities):
    for target in ("portable", "cdna", "bc250", "nvidia"):
        findings = clfixer.check(program(body), target=target, language="hip").findings
        assert (
            [each.severity for each in findings] == [severities[target]]
            if target in severities
            else not findings
        )


def test_cuda_is_only_warned_of_what_amd_refuses():
    (finding,) = clfixer.check(program("x = __any_sync(0xffffffff, x);"), path="a.cu").findings
    assert finding.severity == "warning"


def test_a_mask_with_a_side_effect_keeps_it():
    assert "x++" in clfixer.fix(program("x = __any_sync((x++, 0xffffffff), t);")).source


def test_only_the_mask_changes_without_unsafe():
    source = program(f"#define FULL 0xffffffff\n @ x = __any_sync(FULL, x) + __popc({VOTE});")
    assert clfixer.fix(source).source == source.replace("0xffffffff", "~0ull")


@pytest.mark.parametrize(
    ("body", "is_half"),
    [
        ("if (t >= 32) return; x = CALL;", True),
        ("x = t < 32 ? CALL : 0;", True),
        ("x = t <= 95 && CALL;", True),
        ("for (int row = t / 32; row < v[0]; row += 4) x += CALL;", True),
        ("if (threadIdx.y == 0) x = CALL;", True),
        ("if (t >= v[0]) return; x = CALL;", True),
        ("if (blockIdx.x < v[0]) x = CALL;", False),
        ("if (t / warpSize == 0) x = CALL;", False),
        ("if (t < 64) x = CALL;", False),
        ("if (t < 32) x = 0; x = CALL;", False),
    ],
)
def test_the_mask_names_no_lane_that_is_absent(body, is_half):
    source = program(body.replace("CALL", "__shfl_xor_sync(0xffffffff, x, 1)"))
    mask = "(warpSize == 32 ? ~0ull : __activemask())" if is_half else "~0ull"
    assert clfixer.fix(source).source == source.replace("0xffffffff", mask)


def test_ptx_with_a_constraint_that_amd_lacks_is_one_finding_and_no_syntax_error():
    macro = '#define FETCH(p) asm volatile("prefetch.global.L2 [%0];" :: "l"(p))'
    findings = clfixer.check(program(f"{macro}\n@ FETCH(v);\n FETCH(v + 1);"), target="bc250").findings
    assert [(each.line, each.rule) for each in findings] == [(2, "inline-ptx")]


def test_hiprtc_lacks_what_is_said_to_be_cudas_alone():
    names = """ldca ldcg ldcs ldcv ldlu stcg stwb nanosleep trap brkpt dp4a dp2a_lo vadd4 vcmpeq2
        cvta_generic_to_shared isShared uni_sync"""
    calls = [f"__{name}(v);" for name in names.split()]
    assert all(re.match(_NAMES, call) for call in calls)
    result = clfixer.verify(program("\n".join(calls)), target="gfx900", platform="hiprtc", language="hip")
    assert len({finding.line for finding in result.findings}) == len(calls)
