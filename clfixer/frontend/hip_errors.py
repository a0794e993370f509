"""Which of clang's errors are the program's own, and which may come of what we lack or nvcc allows.

Our prelude is not the whole of either toolkit, and libraries' headers are often not at hand.
"""

import re

from clfixer.frontend.unit import Diagnostic

_MISSING_HEADER = r"'(.+)' file not found"
_LOST_CONST = (
    r"assigning to '.*\*.*' from '.*const .*\*.*' discards qualifiers"
    r"|cannot initialize (?:a variable|return object) of type '(?:volatile )?([^']+?) ?\*[^']*' "
    r"with an [lr]value of type 'const (?:volatile )?\1 ?[*\[]"
)
_CERTAIN = (
    r"expected (?:'[])};]'|expression|unqualified-id)|extraneous |unterminated |#e\w+ without #if"
    r"|cannot assign to variable .* with const-qualified type|read-only variable is not assignable"
    r"|expression is not assignable|'\w+' statement not in |use of undeclared label|duplicate case value"
    r"|invalid \w+ constraint .* in asm|kernel function type .* must have void return type"
)
_OWN_DECLARATION = r"redefinition of|no matching function for call to|too (?:few|many) arguments"
# Names in capitals come from build options, and the rest of these from a toolkit.
_FOREIGN_NAME = (
    r"_|[A-Z][A-Z\d_]*$|(?:hip|cu|cuda|nv|roc)[A-Z_\d]|(?:cu|hip|roc)(?:blas|fft|rand|sparse|solver)"
)


def missing_header(error: Diagnostic) -> str | None:
    match = re.match(_MISSING_HEADER, error.message)
    return match[1] if match else None


def loses_const(error: Diagnostic) -> bool:
    """C++ refuses what C only warns of."""
    is_argument = len(error.notes) == 1 and re.search(r"\*[^']*'.*\) would lose const", error.notes[0][0])
    return bool(is_argument or re.match(_LOST_CONST, error.message))


def is_operator_clash(error: Diagnostic) -> bool:
    """Only the compound assignments: those the prelude declares just as HIP does."""
    is_ambiguous = re.match(
        r"use of overloaded operator '[-+*/]=' is ambiguous.*HIP_vector_type", error.message
    )
    return bool(is_ambiguous and error.notes and error.has_system_note)


def is_certain(error: Diagnostic, *, is_header: bool) -> bool:
    """Whether every compiler would give it, supposing that all before it was understood."""
    if error.spelled is None:
        return False
    file, start, end = error.spelled
    statement = file.code[file.code.rfind(b";", 0, start) + 1 : start]
    # nvcc does without the commas between an `asm` statement's operands.
    if error.message.startswith("expected") and b"asm" in statement:
        return False
    if loses_const(error) or is_operator_clash(error) or re.match(_CERTAIN, error.message):
        return True
    if re.match(_OWN_DECLARATION, error.message):
        # Whether a template fits can depend on the version of C++, which we may not have been told.
        if any("template" in note for note, _ in error.notes):
            return False
        return bool(error.notes) and not error.has_system_note and "'__" not in error.message
    undeclared = re.match(r"use of undeclared identifier '(\w+)'", error.message)
    # A header counts on what its includer declares.
    if not undeclared or is_header or re.match(_FOREIGN_NAME, undeclared[1]):
        return False
    return not re.match(rb"\s*(?:[(<{*&]|::|\w)", file.code[end : end + 80])
