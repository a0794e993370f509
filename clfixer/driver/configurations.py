"""The ways in which a target's drivers may see one program, leaving out those that can show nothing new."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.extensions import has_fp64_fallback, mentions_double, requires
from clfixer.analysis.syntax.places import root_variable
from clfixer.analysis.syntax.type_layout import type_names
from clfixer.frontend import lexer
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report
from clfixer.targets import Target
from clfixer.targets.implied import with_implied

_SETTLED_TEST = rb"__OPENCL_(?:C_)?VERSION__\s*(?:<|>=)\s*(?:1[012]0|CL_VERSION_1_[012])\b"
_VERSION_TEST = (
    rb"__OPENCL_(?:C_)?VERSION__(?<!defined __OPENCL_VERSION__)\s*[<>=!]|[<>=]\s*__OPENCL_|__opencl_c_"
)
# Later versions give these a meaning, or another one.
_CHANGED_WORDS = (b"private", b"__private", b"generic", b"pipe")
_LATER_TYPES = ("atomic_", "memory_", "queue_t", "ndrange_t", "clk_", "reserve_id_t")


class Configuration(NamedTuple):
    program: Program
    target: Target
    label: str = ""
    """How it differs from what a driver does with the program's options; empty if it does not."""

    @property
    def key(self) -> str:
        return f"{self.target.name} {self.label} {self.program.options._replace(std=None).words()}"


class Checked(NamedTuple):
    """What the rules say of a program in one configuration."""

    configuration: Configuration
    unit: Unit
    reports: list[Report]


def other_configurations(unit: Unit, target: Target) -> Iterator[Configuration]:
    """`unit` is the program as the target sees it by default."""
    program = unit.program
    if program.language != "opencl":
        return
    programs = {"": program}
    if target.other_versions and not program.options.std and _depends_on_version(unit):
        for std in target.other_versions:
            programs[f"as OpenCL C {std[2:]}"] = program._replace(options=program.options._replace(std=std))
    targets = {"": target}
    if target.varies and target.fp64 and _depends_on_fp64(unit):
        targets["without fp64"] = with_implied(target._replace(fp64=False))
    for capability, each_target in targets.items():
        for version, each_program in programs.items():
            if version or capability:
                yield Configuration(each_program, each_target, f"{version} {capability}".strip())


def _depends_on_fp64(unit: Unit) -> bool:
    return has_fp64_fallback(unit) or (mentions_double(unit) and not requires(unit, "cl_khr_fp64"))


def _depends_on_version(unit: Unit) -> bool:
    if unit.errors:
        return True
    for file in unit.files:
        if lexer.find_words(file.code, _CHANGED_WORDS, 0, len(file.code)):
            return True
        for directive in file.directives:
            if b"__" in directive.rest and re.search(
                _VERSION_TEST, re.sub(_SETTLED_TEST, b"", directive.rest)
            ):
                return True
    if any(node.kind == Kind.TYPEDEF and node.name.startswith(_LATER_TYPES) for node in unit.declarations):
        return True
    return _may_pass_generic_for_array(unit)


def _may_pass_generic_for_array(unit: Unit) -> bool:
    """With generic pointers an array parameter stays private, so it takes only a variable's own address."""
    aliases = type_names(unit, lambda type: type.kind == TypeKind.ARRAY)
    words = unit.macros.leading_to({name.encode() for name in aliases})
    for node in unit.declarations:
        if node.kind != Kind.FUNCTION:
            continue
        if not node.has_body:
            # It may have a pointer where the definition has an array, or the other way round.
            if _arrays(node) or _arrays(node.declaration or node):
                return True
            continue
        head = node.span.code.partition(b"{")[0]
        may_have_arrays = b"[" in head or (words and not words.isdisjoint(lexer.words_in(head)))
        if may_have_arrays and any(_may_get_generic(unit, node, *each) for each in _arrays(node)):
            return True
    return False


def _arrays(function: Node) -> list[tuple[int, Node]]:
    return [each for each in enumerate(function.parameters) if each[1].type.kind == TypeKind.ARRAY]


def _may_get_generic(unit: Unit, function: Node, index: int, parameter: Node) -> bool:
    calls = unit.analysis(CallGraph).calls_to[function]
    if not all(_is_own_address(each.bare) for call in calls for each in call.arguments[index : index + 1]):
        return True
    return any(
        use.user and use.user.operator in ("=", "&x") and use.user.children[0].bare is use
        for use in changing_uses(unit, parameter)
    )


def _is_own_address(argument: Node) -> bool:
    if argument.operator == "&x":
        return root_variable(argument.operand) is not None
    return argument.type.kind == TypeKind.ARRAY and root_variable(argument) is not None
