"""Writes a program again in ways that leave its meaning alone, and so must leave its findings alone."""

import random
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import clfixer
from clfixer.core.options import BuildOptions
from clfixer.frontend import lexer
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Kind
from clfixer.targets import load_target

_EXPRESSIONS = {
    *(Kind.NAME, Kind.INTEGER, Kind.LITERAL, Kind.UNARY, Kind.BINARY, Kind.ASSIGN, Kind.CONDITIONAL),
    *(Kind.CALL, Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE, Kind.CAST),
}
_SCALARS = (b"char", b"short", b"int", b"long", b"uchar", b"ushort", b"uint", b"ulong", b"float")
_TYPES = {*_SCALARS, *(b"%s%d" % (name, lanes) for name in _SCALARS for lanes in (2, 3, 4)), b"bool"}
_TYPE_WORDS = {*_SCALARS, b"unsigned", b"signed", b"double"}
# Brackets and commas shape the arguments of the program's own macros.
_SHAPING = {b"(", b")", b","}


class Respelled(NamedTuple):
    source: str
    lines: list
    """For each line, the original's; None for the definitions in front."""


class Respeller:
    """Each way is a method, which changes a place with the chance `rate`."""

    def __init__(
        self, source, seed=0, rate=0.5, target="portable", options="", path="<source>", language=None, **_
    ):
        self._random = random.Random(seed)
        self._rate = rate
        program = Program(source.encode(), str(path), BuildOptions.parse(options)._replace(language=language))
        self._is_opencl = program.language == "opencl"
        with parse(program, load_target(target)) as unit:
            file = self._file = unit.main
            every = lexer.tokens(file.code, 0, len(file.code))
            self._macros = set(unit.macros.definitions)
            self._tokens = [each for each in every if not file.directive_at(each.start)]
            roots = dict.fromkeys([*unit.functions, *unit.host_functions])
            nodes = [node for root in roots for node in root.walk()]
            nodes = [node for node in nodes if node.span.file is file and self._is_written_out(node)]
            self._expressions = sorted({node.span[1:] for node in nodes if _takes_brackets(node)})
            self._operations = [
                (*node.children[0].span[1:], *node.children[1].span[1:])
                for node in nodes
                if node.kind in (Kind.ASSIGN, Kind.BINARY) and all(map(self._is_written_out, node.children))
            ]
        self._definitions = []
        self._edits = []

    def _is_written_out(self, node):
        code = node.span.code
        return not node.from_macro and b"#" not in code and self._macros.isdisjoint(lexer.words_in(code))

    def _some(self, places):
        return [each for each in places if self._random.random() < self._rate]

    def _gaps(self):
        """Where something may be put between two tokens. CUDA's chevrons are one token, and ours two."""
        pairs = pairwise(self._tokens)
        joined = {b"<<<", b">>>", b"::"}
        return self._some(one.end for one, other in pairs if one.text + other.text not in joined)

    def _gaps_in_directives(self):
        """A header's name is one token, and a macro's name must touch its parameters."""
        gaps = []
        for directive in self._file.directives:
            tokens = lexer.tokens(self._file.code, directive.start, directive.end)
            if directive.name == b"include":
                tokens = tokens[:3]
            elif directive.name == b"define":
                del tokens[2]
            gaps += [token.end for token in tokens[:-1]]
        return self._some(gaps)

    def _movable_tokens(self):
        code = self._file.code
        return self._some(
            each
            for each in self._tokens
            if each.text not in _SHAPING
            and each.text not in self._macros
            and not each.text.endswith((b'"', b"'"))
            and not any(
                sign in code[max(0, each.start - 2) : each.end + 2] for sign in (b"<<<", b">>>", b"::")
            )
            # The compiler's own macros must see their arguments.
            and not each.text.startswith((b"as_", b"__launch", b"__align", b"hipLaunch", b"HIP_", b"assert"))
            and each.text != b"_Pragma"
        )

    def _macro(self, definition):
        name = b"RESPELLED_%d" % len(self._definitions)
        self._definitions.append(b"#define " + name + definition)
        return name

    def spaces(self):
        gaps = self._gaps() + self._gaps_in_directives()
        self._edits += [(at, at, self._random.choice((b"  ", b"\t", b" "))) for at in gaps]

    def no_spaces(self):
        for one, other in self._some(pairwise(self._tokens)):
            stays_apart = not {one.text, other.text}.isdisjoint(
                {*_SHAPING, b";", b"[", b"]", b"{", b"}"}
            ) or (
                bool(lexer.WORD.fullmatch(one.text)) != bool(lexer.WORD.fullmatch(other.text))
                and not any(
                    each.text[-1:].isalnum() and each.text[:1] in b".0123456789" for each in (one, other)
                )
                and not other.text.endswith((b'"', b"'"))
            )
            if stays_apart and not self._file.data[one.end : other.start].strip(b" "):
                self._edits.append((one.end, other.start, b""))

    def line_breaks(self):
        self._edits += [(at, at, self._random.choice((b"\n", b" \\\n"))) for at in self._gaps()]
        self._edits += [(at, at, b" \\\n") for at in self._gaps_in_directives()]

    def comments(self):
        remarks = (b" /* x = y; */", b" /* ) } ] */", b' /* " */')
        gaps = self._gaps() + self._gaps_in_directives()
        self._edits += [(at, at, self._random.choice(remarks)) for at in gaps]

    def brackets(self):
        for start, end in self._some(self._expressions):
            self._edits += [(start, start, b"("), (end, end, b")")]

    def macros_for_tokens(self):
        for token in self._movable_tokens():
            self._edits.append((token.start, token.end, b" %s " % self._macro(b" " + token.text)))

    def macros_around_expressions(self):
        name = self._macro(b"(...) __VA_ARGS__")
        for start, end in self._some(self._expressions):
            self._edits += [(start, start, b" %s(" % name), (end, end, b")")]

    def macros_for_operators(self):
        for start, left_end, right_start, end in self._some(self._operations):
            operator = self._file.code[left_end:right_start].strip()
            if operator != b"," and b"," not in self._file.code[start:end]:
                name = self._macro(b"(a, b) a %s b" % operator)
                self._edits += [
                    (start, start, b" %s(" % name),
                    (left_end, right_start, b", "),
                    (end, end, b")"),
                ]

    def pasted_words(self):
        name = self._macro(b"(a, b) a ## b")
        for token in self._movable_tokens():
            if len(token.text) > 1 and lexer.WORD.fullmatch(token.text):
                cut = self._random.randrange(1, len(token.text))
                pieces = token.text[:cut], token.text[cut:]
                self._edits.append((token.start, token.end, b"%s(%s, %s)" % (name, *pieces)))

    def typedefs(self):
        words = [b"", *(token.text for token in self._tokens), b""]
        for index, token in self._some(enumerate(self._tokens, 1)):
            is_known = self._is_opencl or not token.text.startswith(b"u")
            if (
                token.text in _TYPES
                and is_known
                and _TYPE_WORDS.isdisjoint((words[index - 1], words[index + 1]))
            ):
                name = b"respelled_%s" % token.text
                if (definition := b"typedef %s %s;" % (token.text, name)) not in self._definitions:
                    self._definitions.append(definition)
                self._edits.append((token.start, token.end, name))

    def result(self):
        data, lines, at = b"", [None] * len(self._definitions) + [1], 0
        end_of_text = (len(self._file.data), len(self._file.data), b"")
        # Where edits meet, a bracket closes before the next opens.
        for start, end, text in sorted([*self._edits, end_of_text], key=lambda e: (e[0], e[2] != b")", e[1])):
            lines += range(self._file.line_of(at) + 1, self._file.line_of(start) + 1)
            lines += [self._file.line_of(start)] * text.count(b"\n")
            data += self._file.data[at:start] + text
            at = end
        return Respelled(b"\n".join([*self._definitions, data]).decode(), lines)


WAYS = (
    *("spaces", "no_spaces", "line_breaks", "comments", "brackets", "typedefs"),
    *("macros_for_tokens", "macros_around_expressions", "macros_for_operators", "pasted_words"),
)


def _takes_brackets(node):
    if node.kind not in _EXPRESSIONS or not node.span.code or node.span.code.endswith(b'"'):
        return False
    user = node.user
    is_callee = user is not None and user.kind in (Kind.CALL, Kind.OTHER) and user.children[0].bare is node
    return not is_callee and (user is None or user.span != node.span)


def respelled(source, way, **keywords):
    """`keywords` are `seed` and `rate`, and those of `clfixer.check`."""
    respeller = Respeller(source, **keywords)
    getattr(respeller, way)()
    return respeller.result()


def differences(source, way, seed=0, rate=0.5, **keywords):
    """The findings that respelling loses or adds, and the respelled source. Keywords go to `check`."""
    new = respelled(source, way, seed=seed, rate=rate, **keywords)
    path = str(keywords.get("path", "<source>"))
    before, after = (
        [each for each in clfixer.check(text, **keywords).findings if each.path == path]
        for text in (source, new.source)
    )
    wanted = Counter((each.rule, each.severity, each.line) for each in before)
    found = Counter((each.rule, each.severity, new.lines[each.line - 1]) for each in after)
    lost, added = list((wanted - found).elements()), []
    for rule, severity, line in (found - wanted).elements():
        # A finding may point at the definition in place of its use.
        moved = [each for each in lost if each[:2] == (rule, severity) and line is None]
        if moved:
            lost.remove(moved[0])
        else:
            added.append((rule, severity, line))
    return [*(("lost", *each) for each in lost), *(("added", *each) for each in added)], new.source
