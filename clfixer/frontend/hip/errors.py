"""Which of clang's errors are the program's own, and which may come of what we lack or nvcc allows.

Our prelude is not the whole of either toolkit, and libraries' headers are often not at hand.
"""

import re
from collections.abc import Set
from itertools import islice

from clfixer.frontend import lexer
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Diagnostic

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
_AMBIGUOUS_UPDATE = r"use of overloaded operator '[-+*/]=' is ambiguous.*HIP_vector_type"
_OWN_DECLARATION = r"redefinition of|no matching function for call to|too (?:few|many) arguments"
# Names in capitals come from build options, and the rest of these from a toolkit.
_FOREIGN_NAME = (
    r"_|[A-Z][A-Z\d_]*$|(?:hip|cu|cuda|nv|roc)[A-Z_\d]|(?:cu|hip|roc)(?:blas|fft|rand|sparse|solver)"
)
_AFTER_FUNCTION_OR_TYPE = (b"(", b"<", b"<<<", b"{", b"*", b"&", b"&&", b"::")


def missing_header(error: Diagnostic) -> str | None:
    match = re.match(r"'(.+)' file not found", error.message)
    return match[1] if match else None


def undeclared_name(error: Diagnostic) -> str | None:
    match = re.match(r"(?:unknown type name|use of undeclared identifier) '(\w+)'", error.message)
    return match[1] if match else None


def loses_const(error: Diagnostic) -> bool:
    """A pointer conversion drops `const`, which C only warns of."""
    is_argument = len(error.notes) == 1 and re.search(r"\*[^']*'.*\) would lose const", error.notes[0][0])
    return bool(is_argument or re.match(_LOST_CONST, error.message))


def is_operator_clash(error: Diagnostic) -> bool:
    """A user's vector operator clashes with HIP's. Our prelude is exact only for compound assignments."""
    return bool(re.match(_AMBIGUOUS_UPDATE, error.message) and error.notes and error.has_system_note)


def statement_around(place: Span) -> Span:
    """From the `;` before to the one after, which is as much as clang skips after most errors."""
    code = place.file.code
    end = code.find(b";", place.start)
    return Span(place.file, code.rfind(b";", 0, place.start) + 1, len(code) if end < 0 else end)


def is_certain(error: Diagnostic, asm_words: Set[bytes], *, is_header: bool) -> bool:
    """Whether every compiler would give it, supposing that all before it was understood."""
    if error.spelled is None:
        return False
    # nvcc does without the commas between an `asm` statement's operands.
    if error.message.startswith("expected") and any(
        not asm_words.isdisjoint(statement_around(place).words) for place in (error.span, error.spelled)
    ):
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
    return not _may_be_function_or_type(error.spelled)


def _may_be_function_or_type(name: Span) -> bool:
    """Such a name may be from a library that is not at hand. Only a variable's is surely misspelt."""
    after = [token.text for token in islice(lexer.each_token(name.file.code, name.end), 2)]
    if after[:1] == [b")"] and name.file.code[: name.start].rstrip().endswith(b"("):
        # A cast, or a callee in brackets.
        return after[1:] == [b"("] or bool(after[1:] and lexer.WORD_OR_NUMBER.match(after[1]))
    return bool(after and (after[0] in _AFTER_FUNCTION_OR_TYPE or lexer.WORD_OR_NUMBER.match(after[0])))
