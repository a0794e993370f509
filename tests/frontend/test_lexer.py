"""The lexer against libclang's own tokens."""

import random
import re

import pytest

from clfixer.core.options import BuildOptions
from clfixer.frontend import lexer, libclang
from clfixer.frontend.cursors import MACRO_DEFINITION
from clfixer.frontend.libclang import Extent
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.frontend.text import CodeFile
from clfixer.targets import load_target

PIECES = r"""
a b1 x_ $y é L 1 0x1F 1.5e+3 .5f 1e 1'000 0xA'B + ++ += - -> -- . ... < << <<= <= > >> >>= = == ! !=
& && | || |= ^ ^= ~ * *= / /= % %= ? : :: ; , ( ) [ ] { } # ## %: %:%: <% %> <: :> <::
??= ??( ??) ??< ??> ??! ??' ??- ?? "q" "a\"b" "\\" "/*" "//" "??/"" 'c' '\'' '"' '' L"w" L'w' " '
/*c*/ /**/ /***/ /*"*/ /*/*/ //c //'
"""
CPP_PIECES = [
    'R"(a"b)"',
    'R"x()")x"',
    'u8R"(\n//)"',
    'R"(a)\\\n")"',
    'xR"(a"',
    "u'a'",
    'u8"a"',
    "<<<",
    "->*",
    ".*",
]
GAPS = ["", "", "", " ", " ", "\t", "\f", "\n", "\r\n", "\r"]
SPLICES = ["\\\n", "\\\r\n", "\\\r", "\\ \t\n", "\\\n\\\n", "??/\n"]
# The lexer reads these as C++ does. In C they are errors.
NOT_C = re.compile(rb"<<<|>>>|->\*|\.\*")


def random_text(rng, pieces):
    text = ""
    for piece in rng.choices(pieces, k=3000):
        if rng.random() < 0.15 and 'R"' not in piece:
            cut = rng.randrange(len(piece) + 1)
            piece = piece[:cut] + rng.choice(SPLICES) + piece[cut:]
        # The lexer splits C++'s `"a"_suffix`, and joins `#%:`, which no valid program has.
        needs_gap = any(sign in piece for sign in "\"'#=")
        text += piece + rng.choice(GAPS[3:] if needs_gap else GAPS)
    return text.encode()


def clang_tokens(unit):
    """The start, end and spelling of each. clang counts a splice in with the token that follows it."""
    tree, data = unit._tree, unit.main.data
    first = libclang.position_at(tree.handle, libclang.get_file(tree.handle, b"./k"), 0)
    whole = Extent(first.manager, first.language, first.raw, first.raw + len(data))
    backslash = rb"(?:\\|\?\?/)" if unit.main.dialect.has_trigraphs else rb"\\"
    splices = re.compile(rb"(?:%s[ \t\f]*(?:\r\n?|\n\r?))*" % backslash)
    for spelling, position, length in libclang.tokens(tree.handle, whole):
        start = tree.shown_at(position)[1]
        yield splices.match(data, start).end(), start + length, splices.sub(b"", spelling)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("options", ["-x cl", "-x hip", "-x hip -std=c++14"])
def test_tokens_and_comments_are_clangs(options, seed):
    options = BuildOptions.parse(options)
    is_cpp = options.language == "hip"
    body = random_text(random.Random(seed), PIECES.split() + (CPP_PIECES if is_cpp else ["0x1p-2"]))
    text = b"\xef\xbb\xbf" * (seed % 2) + b"#if 0\n" + body + b"\n\n#endif\n"
    with parse(Program(text, "k", options), load_target("portable")) as unit:
        theirs, file = list(clang_tokens(unit)), unit.main
    ours = lexer.tokens(file.code)
    only_cpp = {at for each in NOT_C.finditer(file.code) for at in range(each.start() - 1, each.end() + 9)}
    excused = set() if is_cpp else only_cpp
    comments = [(start, end) for start, end, spelling in theirs if spelling.startswith((b"/*", b"//"))]
    places = {each[:2] for each in theirs} - set(comments)
    differing = places ^ {(token.start, token.end) for token in ours}
    assert [text[start - 6 : end + 6] for start, end in sorted(differing) if start not in excused] == []
    assert lexer.comments(text, file.dialect) == comments
    names = [(start, spelling) for start, _, spelling in theirs if lexer.WORD.fullmatch(spelling)]
    assert names == [(token.start, token.text) for token in ours if lexer.WORD.fullmatch(token.text)]
    assert len(names) > 50


def test_directives_are_clangs():
    rng = random.Random(0)
    before = [
        "",
        " \t",
        "/* a\n */",
        "\\\n",
        "x ",
        "x \\\n",
        "x /*\n*/",
        "// c \\\n",
        "it's /*\n",
        '"\\\n',
        "#",
    ]
    hashes = ["#", "%:", "??=", "%\\\n:", "# /**/ ", "#\\\r\n"]
    lines = (
        f"{rng.choice(before)}{rng.choice(hashes)}{rng.choice(['define', 'def??/' + chr(10) + 'ine'])} "
        f"M\\\n{number}_ 1{rng.choice(GAPS[-3:])}"
        for number in range(300)
    )
    with parse(Program("".join(lines).encode()), load_target("portable")) as unit:
        cursors = unit._tree.top_level
        names = [libclang.name_of(each).encode() for each in cursors if each.kind == MACRO_DEFINITION]
        ours = [each.rest.split()[0] for each in unit.main.directives if each.name == b"define"]
    assert ours == [name for name in names if re.fullmatch(rb"M\d+_", name)]
    assert 50 < len(ours) < 250


def test_code_has_each_token_in_its_plain_spelling():
    code = lexer.blank_comments(b"%:define F\\\n(a) <% lo\\\nng a ??( 1 :> +\\\n= 2 %>;")
    assert lexer.token_texts(code) == b"# define F ( a ) { long a [ 1 ] += 2 } ;".split()
    assert lexer.directives(code)[0].rest.startswith(b" F(a)")
    assert list(lexer.mentions(code, b"long")) == [code.index(b"l")]
    assert lexer.closing_bracket(code, code.index(b"{")) == len(code) - 1


def test_a_macros_arguments_end_at_their_round_bracket():
    code = b"M(], {, (x))(y) + z"
    assert code[lexer.end_of_arguments(code, 1) :] == b" + z"


def test_a_text_is_lexed_once_for_each_dialect():
    data = b"??=define A\n"
    first, second, cpp = CodeFile("a.cl", data), CodeFile("b.cl", data), CodeFile("a.hip", data, lexer.CPP)
    assert first.directives is second.directives
    assert [each.name for each in first.directives] == [b"define"]
    assert cpp.directives == []
