"""Makes files with several builds out of the templates in `other_builds_templates.py`.

A hole that varies gets a switch, which gives each alternative its `-D` options, and a carrier, which is
how the chosen text reaches the hole: an `#if` in place, a macro, a typedef, a helper and so on.
"""

import re
from collections.abc import Iterator
from itertools import count, cycle, islice
from random import Random
from typing import NamedTuple

from other_builds_templates import TEMPLATES, UNRELATED

Defines = dict[str, str]

HOLE = re.compile(r"«(?:([A-Z])»(\d*)|(?:([A-Z]):)?(.*?)»)", re.DOTALL)
TYPE = re.compile(r"(u?(char|short|int|long)|float|double|half)\d*")
INTEGER = re.compile(r"-?\d{1,9}|0x[0-9a-f]{1,7}")
NUMBER = re.compile(r"-?\d[\w.]*")
STATEMENT = re.compile(r"(?!\w+ [\w*]).*[;}]|", re.DOTALL)
"""Not a declaration, which cannot move into a block."""
LOCAL_NAME = re.compile(r"(?<![.\w])(?:[a-z]|in|out)\b")
PASTE = "#define PASTE_(a, b) a##b\n#define PASTE(a, b) PASTE_(a, b)"


class Case(NamedTuple):
    name: str
    rule: str
    source: str
    header: str
    """What the source includes as `NAME.h`, if anything."""
    builds: list[Defines]
    """The file is fixed in the first."""

    def whole(self) -> str:
        return self.source.replace(f'#include "{self.name}.h"\n', self.header)


def cases(seed: int, total: int, rules: list[str] | None = None) -> Iterator[Case]:
    """The templates take turns, and so do the holes of each. A case depends only on the seed and its name."""
    templates = [
        (rule, number, template)
        for rule in rules or TEMPLATES
        for number, template in enumerate(TEMPLATES[rule])
    ]
    for index, (rule, number, template) in enumerate(islice(cycle(templates), total)):
        turn = index // len(templates)
        name = f"{rule}-{number}-{turn}"
        yield Writer(Random(f"{seed} {name}")).case(name, rule, template, turn)


class Switch:
    """Chooses between a hole's alternatives. Holes with the same letter share one."""

    def __init__(self, chosen: list[int]) -> None:
        self.chosen = chosen
        self.defines: list[Defines] = [{} for _ in chosen]
        self.tests: list[tuple[int, str]] = []
        """An alternative and its directive, for each branch in order."""


class Hole(NamedTuple):
    switch: str
    texts: list[str]
    scalar: int | None = None
    """For `«T»4`, the hole that is `«T»`."""


class Writer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.preamble: list[str] = []
        self.numbers = count(1)

    def case(self, name: str, rule: str, template: str, turn: int) -> Case:
        random, holes = self.random, []
        text = self.mark_holes(template, holes)
        related = list(dict.fromkeys(hole.switch for hole in holes))
        # On its first turn and every fourth, only what has nothing to do with the fault varies.
        varying = {related[(turn - turn // 4 - 1) % len(related)]} if turn % 4 else set()
        if varying and random.random() < 0.3:
            varying.add(random.choice(related))
        top, statement = random.choice(UNRELATED) if not varying or random.random() < 0.3 else ("", "")
        first = len(holes)
        top, _, statement = self.mark_holes(f"{top}@{statement}", holes).partition("@")
        varying |= {hole.switch for hole in holes[first:]}
        text = self.with_kernel(f"{top}\n{text}", statement)

        switches = {}
        for hole in holes:
            if hole.switch not in switches:
                others = range(1, len(hole.texts))
                wanted = min(len(others), random.choice([1, 2, 2])) if hole.switch in varying else 0
                switches[hole.switch] = Switch([0, *random.sample(others, wanted)])
        text = self.filled(text, holes, switches, first)

        header = "".join(f"{each}\n" for each in dict.fromkeys(self.preamble))
        if header and random.random() < 0.15:
            header = f"#ifndef CONFIG_H\n#define CONFIG_H\n{header}#endif\n"
            text = f'#include "{name}.h"\n{text}'
        else:
            text, header = header + text, ""
        lines = (line.strip() for line in text.splitlines())
        source = "".join(f"{line}\n" for line in lines if line)
        return Case(name, rule, source, header, self.builds(list(switches.values())))

    def mark_holes(self, template: str, holes: list[Hole]) -> str:
        """Adds the template's holes to `holes`, and leaves the index of each between backticks."""

        def mark(found: re.Match[str]) -> str:
            again, lanes, letter, texts = found.groups()
            if again:
                index = next(index for index, hole in enumerate(holes) if hole.switch == again)
                if not lanes:
                    return f"`{index}`"
                hole = Hole(again, [text + lanes for text in holes[index].texts], index)
            else:
                hole = Hole(letter or str(len(holes)), [text.strip() for text in texts.split("¦")])
            if hole not in holes:
                holes.append(hole)
            return f"`{holes.index(hole)}`"

        return HOLE.sub(mark, template)

    def with_kernel(self, text: str, unrelated: str) -> str:
        top, *types, body = text.split("@")
        source, result = (each.strip() for each in types or ("uint", "uint"))
        parameters = f"global const {source} *in, global {result} *out, global uint *trace, uint n"
        before, after = self.random.sample([unrelated, ""], 2)
        return (
            f"{top}\nkernel void my_run({parameters})\n{{\nuint g = get_global_id(0);\n"
            f"{before}\n{body}\n{after}\n}}\n"
        )

    def builds(self, switches: list[Switch]) -> list[Defines]:
        """The first alternatives, each other one alone, and one mixture."""
        base = (0,) * len(switches)
        picks = [base]
        for at, switch in enumerate(switches):
            picks += [(*base[:at], other, *base[at + 1 :]) for other in range(1, len(switch.chosen))]
        picks.append(tuple(self.random.randrange(len(switch.chosen)) for switch in switches))
        if self.random.random() < 0.15:
            picks.reverse()
        return [
            {name: text for s, at in zip(switches, pick, strict=True) for name, text in s.defines[at].items()}
            for pick in dict.fromkeys(picks)
        ]

    def filled(self, text: str, holes: list[Hole], switches: dict[str, Switch], related: int) -> str:
        fillings: dict[int, str] = {}
        for index, hole in enumerate(holes):
            switch, mark = switches[hole.switch], f"`{index}`"
            texts = [hole.texts[at] for at in switch.chosen]
            scalar = fillings.get(hole.scalar, "")
            if len(texts) == 1:
                fillings[index] = self.derived(texts[0], texts) if self.random.random() < 0.2 else texts[0]
            elif re.fullmatch(r"CHOICE\d+", scalar):
                self.preamble.append(PASTE)
                fillings[index] = f"PASTE({scalar}, {texts[0].removeprefix(holes[hole.scalar].texts[0])})"
            elif "#" in "".join(texts):
                fillings[index] = self.branches(switch, texts)
            elif self.random.random() < 0.2:
                text = "\n".join(
                    self.branches(switch, [line.replace(mark, each) for each in texts])
                    if mark in line
                    else line
                    for line in text.split("\n")
                )
            else:
                fillings[index] = self.carrier(switch, texts, text, mark, index < related)
        return re.sub(r"`(\d+)`", lambda found: fillings[int(found[1])], text)

    def carrier(self, switch: Switch, texts: list[str], text: str, mark: str, is_related: bool) -> str:
        ways = [self.macro, self.macro, self.redefined_macro, self.pasted]
        # clfixer takes a number from `-D` to be one in every build, and so too a type of number.
        # Other text from `-D` may become any code, so it concerns every fault.
        fits = [[kind.fullmatch(each) for each in texts] for kind in (NUMBER, TYPE)]
        if any(map(all, fits)) or (is_related and not any(map(any, fits))):
            ways += [self.option, self.default, self.defined_once]
        if not re.search(f"#define.*{mark}", text):
            ways += [self.branches] * 3
        if LOCAL_NAME.search(" ".join(texts)):
            ways += [self.macro_with_parameters] * 3
        if all(map(TYPE.fullmatch, texts)):
            ways += [self.typedef] * 5
        if all(map(INTEGER.fullmatch, texts)):
            ways += [self.enumerator, self.size_of_array]
        if all(map(STATEMENT.fullmatch, texts)) and text.index(mark) > text.index("kernel void my_run"):
            ways += [self.constant_if]
        way = self.random.choice(ways)
        filling = way(switch, texts)
        while way != self.branches and self.random.random() < 0.3:
            filling = self.derived(filling, texts)
        return filling

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def declare(self, stem: str, declaration: str) -> str:
        """Puts a declaration at the top, with a new name for its `$`."""
        name = self.fresh(stem)
        self.preamble.append(declaration.replace("$", name))
        return name

    # Conditions

    def branches(self, switch: Switch, texts: list[str]) -> str:
        switch.tests = switch.tests or self.tests(switch)
        arms = [f"{test}\n{texts[at]}\n" for at, test in switch.tests if texts[at] or test != "#else"]
        return f"\n{''.join(arms)}#endif\n"

    def tests(self, switch: Switch) -> list[tuple[int, str]]:
        random = self.random
        order = random.sample(range(len(switch.chosen)), len(switch.chosen))
        style = random.choice(["flags", "flags", "negated", "level", "level", "derived level", "implied"])
        if style == "negated" and len(order) == 2:
            flag = self.fresh("FLAG")
            switch.defines[order[1]][flag] = "1"
            tests = [random.choice([f"#ifndef {flag}", f"#if !defined({flag})", f"#if !{flag}"])]
        elif style == "level":
            level = self.fresh("LEVEL")
            for value, at in enumerate(order):
                switch.defines[at][level] = str(value)
            if random.random() < 0.5:
                value = random.randrange(len(order))
                del switch.defines[order[value]][level]
                self.preamble.append(f"#ifndef {level}\n#define {level} {value}\n#endif")
            tests = [f"#if {level} < 1", f"#elif {level} == 1"]
        else:
            flags = [self.fresh("FLAG") for _ in order[1:]]
            for at, flag in zip(order, flags, strict=False):
                switch.defines[at][flag] = "1"
            tests = [f"#ifdef {flags[0]}", f"#elif defined({flags[-1]})"]
            if style == "implied":
                tests[0] = "#ifdef " + self.declare("IMPLIED", f"{tests[0]}\n#define $\n#endif")
            if style == "derived level":
                arms = [f"{test}\n#define $ {value}\n" for value, test in enumerate(tests[: len(flags)])]
                level = self.declare("LEVEL", f"{''.join(arms)}#else\n#define $ 9\n#endif")
                tests = [f"#if {level} == 0", f"#elif {level} + 1 == 2"]
        return list(zip(order, [*tests[: len(order) - 1], "#else"], strict=True))

    # Carriers. Each returns the text for the hole.

    def conditional(self, stem: str, switch: Switch, declarations: list[str]) -> str:
        return self.declare(stem, self.branches(switch, declarations).strip())

    def macro(self, switch: Switch, texts: list[str]) -> str:
        return self.conditional("CHOICE", switch, [f"#define $ {text}" for text in texts])

    def macro_with_parameters(self, switch: Switch, texts: list[str]) -> str:
        names = ", ".join(dict.fromkeys(LOCAL_NAME.findall(" ".join(texts))))
        name = self.conditional("APPLY", switch, [f"#define $({names}) {text}" for text in texts])
        return f"{name}({names})"

    def redefined_macro(self, switch: Switch, texts: list[str]) -> str:
        usual = self.random.choice(texts)
        again = self.branches(switch, [f"#undef $\n#define $ {text}" * (text != usual) for text in texts])
        return self.declare("CHOICE", f"#define $ {usual}{again.rstrip()}")

    def option(self, switch: Switch, texts: list[str]) -> str:
        name = self.fresh("CHOICE")
        for defines, text in zip(switch.defines, texts, strict=True):
            defines[name] = text
        return name

    def default(self, switch: Switch, texts: list[str]) -> str:
        name = self.option(switch, texts)
        usual = self.random.choice([switch.defines[0], *switch.defines]).pop(name)
        self.preamble.append(f"#ifndef {name}\n#define {name} {usual}\n#endif")
        return name

    def defined_once(self, switch: Switch, texts: list[str]) -> str:
        """It looks like an include guard, but a build can set it and bring its own definition."""
        flag, is_type = self.fresh("HAVE"), all(map(TYPE.fullmatch, texts))
        declaration = f"typedef {texts[0]} $;" if is_type else f"#define $ {texts[0]}"
        name = self.declare("my_own", f"#ifndef {flag}\n#define {flag}\n{declaration}\n#endif")
        for defines, text in zip(switch.defines[1:], texts[1:], strict=True):
            defines |= {flag: "1", name: text}
        return name

    def position(self, switch: Switch) -> str:
        return self.option(switch, [str(at) for at in range(len(switch.chosen))])

    def pasted(self, switch: Switch, texts: list[str]) -> str:
        self.preamble.append(PASTE)
        stem = self.declare("FORM", "\n".join(f"#define $_{at} {text}" for at, text in enumerate(texts)))
        return f"PASTE({stem}_, {self.position(switch)})"

    def typedef(self, switch: Switch, texts: list[str]) -> str:
        return self.conditional("my_type", switch, [f"typedef {text} $;" for text in texts])

    def enumerator(self, switch: Switch, texts: list[str]) -> str:
        return self.conditional("my_number", switch, [f"enum {{ $ = {text} }};" for text in texts])

    def size_of_array(self, switch: Switch, texts: list[str]) -> str:
        if min(int(text, 0) for text in texts) < 1:
            return self.macro(switch, texts)
        array = self.conditional("my_array", switch, [f"typedef uint $[{text}];" for text in texts])
        return f"(int)(sizeof({array}) / 4)"

    def constant_if(self, switch: Switch, texts: list[str]) -> str:
        position = self.position(switch)
        return " ".join(f"if ({position} == {at}) {{ {text} }}" for at, text in enumerate(texts) if text)

    def derived(self, filling: str, texts: list[str]) -> str:
        """The same thing at one more remove, with no condition of its own."""
        if "#" in filling or "`" in filling:
            return filling
        ways = [("ALIAS", f"#define $ {filling}", "$")]
        if all(map(TYPE.fullmatch, texts)):
            ways += [
                ("my_alias", f"typedef {filling} $;", "$"),
                ("my_alias", f"typedef {filling} $;", "$"),
            ]
        if all(map(TYPE.fullmatch, texts)) and "half" not in texts:
            # The comma drops the member's address space.
            ways += [("my_box", f"typedef struct {{ {filling} held; }} $;", "__typeof__(0, (($ *)0)->held)")]
        if all(map(INTEGER.fullmatch, texts)):
            ways += [
                ("my_number", f"enum {{ $ = {filling} }};", "$"),
                ("my_constant", f"constant int $ = {filling};", "$"),
                ("my_get", f"static int $(void) {{ return {filling}; }}", "$()"),
            ]
        stem, declaration, use = self.random.choice(ways)
        return use.replace("$", self.declare(stem, declaration))
