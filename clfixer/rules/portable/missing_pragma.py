"""Finds the use of an extension that no pragma enables, which older compilers refuse."""

from collections.abc import Iterator
from itertools import islice

from clfixer.analysis.syntax.declarations import redefines
from clfixer.analysis.syntax.extensions import extension_uses, requires
from clfixer.analysis.syntax.source_text import whole_text
from clfixer.analysis.syntax.type_mentions import type_mentions
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.enabling import enabling
from clfixer.frontend import Node, Span, Unit
from clfixer.frontend.builtins.families import vector_types, words_naming
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_HALVES = words_naming(*vector_types("half"))
_DOUBLES = words_naming("double", *vector_types("double"))
_FIRST_VERSION_WITH_DOUBLE = 120


def check(unit: Unit, target: Target) -> Iterator[Report]:
    first_uses: dict[str, Span] = {}
    version = unit.program.options.version
    for extension, node in unit.analysis(extension_uses):
        if "_int32_" in extension:
            if not requires(unit, extension):
                yield _old_atomic(unit, extension, node)
        elif extension.endswith("_atomics") or ("_image_" in extension and version < 200):
            first_uses.setdefault(extension, node.span)
    mentions = {"cl_khr_fp16": type_mentions(unit, _HALVES, lambda t: t.is_vector and t.float_bits == 16)}
    if version < _FIRST_VERSION_WITH_DOUBLE:
        mentions["cl_khr_fp64"] = type_mentions(unit, _DOUBLES, lambda type: type.float_bits == 64)
    first_uses |= {extension: span for extension, found in mentions.items() for span, _ in islice(found, 1)}
    for extension, span in first_uses.items():
        if not requires(unit, extension) and (target.varies or not target.lacks(extension)):
            advice = f"add `#pragma OPENCL EXTENSION {extension} : enable`"
            message = f"this needs `{extension}`, and some compilers refuse it unless a pragma enables that"
            yield report(span, "warning", message, enabling(unit, extension) or advice)


def _old_atomic(unit: Unit, extension: str, call: Node) -> Report:
    file, start = call.children[0].bare.spelled_at
    new = call.name.replace("atom_", "atomic_")
    cure: Fix | str = f"write `{new}`, which needs no extension from OpenCL C 1.1 on"
    is_built_in = unit.program.options.version >= 110 and not redefines(unit, {new.encode()})
    # A macro may serve 64-bit values too. `atomic_add` would take their pointer, and change only half.
    is_shared = any(
        "_int64_" in name and other.children[0].bare.spelled_at == (file, start)
        for name, other in (unit.analysis(extension_uses) if call.from_macro else ())
    )
    if file and is_built_in and not is_shared and Span.of_token(file, start).text == call.name.encode():
        cure = Fix(
            f"write `{new}`",
            (Edit(Span.of_token(file, start), new.encode()),),
            basis=Basis.DECLARATIONS,
            within=whole_text(call),
        )
    message = f"`{call.name}` needs `{extension}`, and some compilers refuse it unless a pragma enables that"
    return report(call.span, "warning", message, cure)


RULE = Rule("missing-pragma", check, fixable=True)
