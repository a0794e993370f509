"""A test of the pointer's address, and not of the pointer, never notices a failed allocation."""

from collections.abc import Iterator

from clfixer.analysis.host.memory import HostMemory, place_of, pointed_place
from clfixer.analysis.host.null_tests import null_tests
from clfixer.core.language import HIP
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Unit
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MESSAGE = "this tests the address of the pointer, which says nothing of whether the allocation failed"
_ASSUMPTION = "the test is meant for the allocation"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    memory = unit.analysis(HostMemory)
    for function, nodes in memory.nodes.items():
        allocations = [each for each in memory.allocations if each.call.function is function]
        tests = list(dict.fromkeys(null_tests(nodes))) if allocations else []
        for test in tests:
            # Before the allocation, such a test is a check of the argument.
            place = pointed_place(test)
            made = [each.call for each in allocations if each.place == place and _is_on_way(each.call, test)]
            if made and place not in map(place_of, tests):
                note = Remark("the allocation sets the pointer that this points to", made[0].span)
                span = unit.spellings.only(test) if test.kind == Kind.NAME else None
                fix = span and Fix(
                    "test the pointer itself",
                    (Edit.before(span, b"*"),),
                    _ASSUMPTION,
                    basis=Basis.DECLARATIONS,
                )
                yield Report(test.span, "warning", _MESSAGE, (note,), fix)


def _is_on_way(call: Node, test: Node) -> bool:
    """Whether the allocation comes first, and is under no test of the same address itself."""
    guards = (up.children[0] for up in call.ancestors() if up.kind == Kind.IF)
    tested = (place_of(each) for guard in guards for each in null_tests(guard.walk()))
    return call.span.start < test.span.start and place_of(test) not in tested


RULE = Rule("wrong-null-test", check, fixable=True, languages=HIP)
