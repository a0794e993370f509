"""Seeded random functions of loops, switches and jumps, whose result is a hash of the path that they took."""

import random
import re

VARIABLES = 4


class _Function:
    def __init__(self, seed, has_gotos, has_nested_cases):
        self.random, self.has_gotos, self.has_nested_cases = random.Random(seed), has_gotos, has_nested_cases
        self.numbers = iter(range(1, 10_000))

    def text(self, name, size):
        body = self.with_targets(self.statements(size, in_loop=False, can_break=False, cases=None))
        variables = ", ".join(f"v{at} = {at}" for at in range(VARIABLES))
        start = f"uint {name}(uint h) {{ int fuel = 40; uint {variables};"
        return f"{start}\n{body}\nreturn h + v0 + v1 * v2 + v3; }}\n"

    def with_targets(self, body):
        """A jump back spends fuel, as every loop does, so that the function ends."""
        labels = [(each.start(), each[1]) for each in re.finditer(r"\b(l\d+):", body)]

        def jump(place):
            if not labels:
                return ";"
            at, label = self.random.choice(labels)
            return f"goto {label};" if at > place.start() else f"{{ if (fuel-- > 0) goto {label}; }}"

        return re.sub("JUMP", jump, body)

    def condition(self):
        one, other = (f"((h = h * 69069u + 1) >> {self.random.randrange(8, 28)} & {mask})" for mask in (1, 3))
        return self.random.choice(
            [one, one, other, f"!{other}", f"({one} && {other})", f"({one} || !{other})"]
        )

    def statements(self, size, **where):
        parts = []
        while size > 0:
            share = self.random.randint(1, size)
            parts.append(self.statement(share, **where))
            size -= share
        return "\n".join(parts)

    def statement(self, size, **where):
        number, cases, prefix = next(self.numbers), where["cases"], ""
        if self.has_gotos and self.random.random() < 0.25:
            prefix = f"l{number}: "
        if cases and self.has_nested_cases and self.random.random() < 0.2:
            prefix += f"{cases.pop()}: "
        return prefix + (self.compound(size - 1, number, where) if size > 1 else self.simple(number, where))

    def simple(self, number, where):
        variable = f"v{self.random.randrange(VARIABLES)}"
        jumps = ["return h;", *["JUMP"] * 5 * self.has_gotos]
        jumps += ["break;"] * 2 * where["can_break"] + ["continue;"] * 2 * where["in_loop"]
        jump = self.random.choice(jumps)
        return self.random.choice(
            [
                f"h = h * 31 + {variable} + {number};",
                f"{variable} += h ^ {number};",
                f"{{ uint t = h + {number}; if ({self.condition()}) {jump} h ^= t >> 3; }}",
                *[f"{{ if ({self.condition()}) {jump} }}"] * 2,
                f"{{ h += {number}; {'' if jump == 'return h;' else jump} }}",
            ]
        )

    def compound(self, size, number, where):
        kind = self.random.choice(["if", "else", "for", "while", "do", "switch"])
        if kind == "if":
            return f"if ({self.condition()}) {{ {self.statements(size, **where)} }}"
        if kind == "else":
            then, otherwise = (self.statements(each, **where) for each in (size // 2, size - size // 2))
            return f"if ({self.condition()}) {{ {then} }} else {{ {otherwise} }}"
        if kind == "switch":
            return self.switch(size, where)
        body = self.statements(size, **where | {"in_loop": True, "can_break": True})
        test = f"fuel-- > 0 && ({self.condition()} || {self.condition()})"
        counter = f"v{number % VARIABLES}"
        return {
            "for": f"for ({counter} = 0; fuel-- > 0 && {counter} < h % 4; ++{counter}) {{ {body} }}",
            "while": f"while ({test}) {{ {body} }}",
            "do": f"do {{ {body} }} while ({test});",
        }[kind]

    def switch(self, size, where):
        cases = ["default", *(f"case {value}" for value in range(4))]
        self.random.shuffle(cases)
        inner, parts = where | {"can_break": True, "cases": cases}, []
        while cases and size > 0:
            share, case = self.random.randint(1, -(-size // 2)), cases.pop()
            parts.append(f"{case}: {self.statements(share, **inner)} {self.random.choice(['break;', ''])}")
            size -= share
        return f"switch ((h >> 9) % 5) {{ {' '.join(parts)} }}"


def program(seeds, size=20, has_gotos=True, has_nested_cases=True):
    """The kernel `k` calls one function for each seed, and writes one word for each."""
    functions = (_Function(seed, has_gotos, has_nested_cases).text(f"f{seed}", size) for seed in seeds)
    calls = (f"out[g * {len(seeds)} + {at}] = f{seed}(in[g] + g);" for at, seed in enumerate(seeds))
    head = "kernel void k(global const uint *in, global uint *out) { uint g = get_global_id(0);"
    return "".join(functions) + "\n".join([head, *calls, "}"])
