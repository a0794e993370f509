"""A safe fix is safe in every build: generated files are fixed in one, and all their builds run on PoCL.

`benchmarks/other_builds.py` does the same with more files, other seeds or another checkout.
"""

from command import clfixer, put
from other_builds import compare, fix_in_place
from other_builds_generator import Case, cases
from other_builds_templates import TEMPLATES
from rule_pages import example

from clfixer.rules import all_rules

SEED, TURNS = 1, 3
FIXABLE = {name for name, rule in all_rules().items() if rule.fixable and "opencl" in rule.languages}


def test_safe_fixes_leave_every_build_as_it_was(tmp_path):
    originals = list(cases(SEED, TURNS * sum(map(len, TEMPLATES.values()))))
    outcomes = compare(originals, fix_in_place(originals, tmp_path))

    differences = {each.case.rule: each.differences[0] for each in outcomes if each.differences}
    assert not differences, "\n".join([", ".join(differences), *map(str, differences.values())])

    # Fixing nothing would pass too. In a third of the files, nothing that varies concerns the fault.
    changed = {rule: [each.changed for each in outcomes if each.case.rule == rule] for rule in TEMPLATES}
    shares = {rule: sum(flags) / len(flags) for rule, flags in changed.items()}
    assert not {rule: share for rule, share in shares.items() if share < 1 / 6}
    assert sum(each.compared for each in outcomes) > len(outcomes) / 2


def test_a_rule_without_templates_changes_nothing_in_place_by_default(project):
    assert set(TEMPLATES) <= FIXABLE
    sources = {}
    for rule in FIXABLE - set(TEMPLATES):
        code, keywords = example(rule, "Bad")
        if keywords["language"] == "opencl":
            target, std = keywords.get("target", "portable"), keywords.get("std", "CL1.2")
            put(
                f"{rule}/clfixer.toml", f'select = ["{rule}"]\ntargets = ["{target}"]\nstd = "{std}"'.encode()
            )
            sources[put(f"{rule}/bad.cl", code.encode())] = code
    assert clfixer("fix", ".").returncode == 1
    assert [path for path, code in sources.items() if path.read_text() != code] == []


def test_a_wrong_edit_is_seen_in_just_the_builds_that_it_harms():
    source = """kernel void my_run(global const uint *in, global uint *out, global uint *trace, uint n)
        { T x = 7; out[0] = x / 2 * 2; }\n"""
    builds = [{"T": name} for name in ("uint", "float", "unknown")]
    edits = {"same": "x / 2 * 2 + 0", "other results": "6", "broken": "x >> 1 << 1"}
    originals = [Case(name, "", source, "", builds) for name in edits]
    edited = [case._replace(source=source.replace("x / 2 * 2", edits[case.name])) for case in originals]

    outcomes = compare(originals, edited)
    assert [each.compared for each in outcomes] == [2, 2, 2]
    same, [other], [broken] = (each.differences for each in outcomes)
    assert not same
    assert (other.build, other.what) == ({"T": "float"}, "other results")
    assert broken.build == {"T": "float"} and "invalid operands" in broken.what
