"""Puts a program together: its memory, its kernel, and a launch with its inputs."""

import re
from typing import NamedTuple

from clfixer.replay.launch import Buffer, Launch, Local
from whole_programs import control_flow, functions, idioms, tricks  # noqa: F401  They add grammar rules.
from whole_programs.c_types import INT, UINT, Array, random_bytes, values_in
from whole_programs.scopes import Draft, Place, Scope
from whole_programs.statements import DECLARATIONS, braced, checksums, filled, statements
from whole_programs.values import checksum, initialiser
from whole_programs.work_groups import COMMUTING, GROUP, ITEMS, RANGES, barrier


class Generated(NamedTuple):
    source: str
    launch: Launch
    types: list
    """Of the launch's memories."""
    statements: list
    """The numbers that `generate` takes as `omitted`."""

    @property
    def source_for_pocl(self):
        """PoCL's work-items share one copy of a struct argument, so here each makes its own."""
        head, body = re.split(r"(?<=\)\n\{\n)(?=    const uint gid)", self.source)
        records = re.findall(r"\b[SU]\d+ arg\d+", head)
        copies = "".join(f"{each} = {each.split()[1]}_given;\n" for each in records)
        return re.sub(r"\b[SU]\d+ arg\d+", r"\g<0>_given", head) + copies + body

    def values(self, memories):
        return [values_in(*each) for each in zip(self.types, memories, strict=True)]


class _Kernel:
    def __init__(self, scope):
        self.scope = scope
        self.parameters, self.arguments, self.memories, self.types = [], [], [], []
        self.start, self.end = [], []

    def element(self):
        """The type of a buffer's elements."""
        return self.scope.record() if self.scope.maybe(0.35) else self.scope.number()

    def buffer(self, qualifiers, name, type):
        restrict = "restrict " * self.scope.maybe(0.15)
        self.parameters.append(f"{qualifiers} {type.element} *{restrict}{name}")
        self.arguments.append(Buffer(len(self.memories), 0, type.size))
        self.memories.append(random_bytes(type, self.scope.chance))
        self.types.append(type)

    def by_value(self, name, type):
        self.parameters.append(type.declare(name))
        self.arguments.append(random_bytes(type, self.scope.chance))

    def add_input(self):
        scope = self.scope
        name, space = scope.name("in"), scope.pick("global", "global", "constant")
        type = Array(self.element(), scope.pick(4, 8, 16, 20))
        self.buffer("const global" if space == "global" else space, name, type)
        scope.add(Place(name, type, space, is_const=True, has_address=False))

    def add_table(self):
        scope = self.scope
        type = scope.record() if scope.maybe(0.2) else Array(scope.type(1, room=32), scope.pick(2, 3, 4, 8))
        table = scope.add(Place(scope.name("table"), type, "constant", is_const=True))
        text = f"constant {type.declare(table.text)} = {initialiser(scope, type, is_constant=True)};"
        scope.draft.tables.append((table, text))

    def add_argument(self):
        name, type = self.scope.name("arg"), self.element()
        if type.size <= 64:
            self.by_value(name, type)
            self.scope.declare(name, type)

    def add_slices(self, space):
        """Memory of which each work-item has a slice."""
        scope = self.scope
        name, element = scope.name("out" if space == "global" else "tile"), self.element()
        count = scope.pick(
            *(each for each in (1, 1, 2, 3, 4, 5, 8) if each == 1 or each * element.size <= 128)
        )
        first = ("gid" if space == "global" else "lid") + f" * {count}" * (count > 1)
        own = Place(name, Array(element, count), space, has_address=False, first=first)
        if space == "global":
            self.buffer(space, name, Array(element, count * ITEMS))
        else:
            if scope.maybe(0.3):
                self.parameters.append(f"local {element} *{name}")
                self.arguments.append(Local(own.type.size * GROUP))
            else:
                self.start.append(f"local {element} {name}[{count * GROUP}];")
            self.start.append(filled(scope, own))
            self.end.append(scope.omissible(checksum(scope, own)))
        scope.shared += (scope.add(own),)

    def add_counters(self, space):
        scope = self.scope
        name, type = scope.name("counts"), Array(scope.pick(INT, UINT), 4)
        counters = Place(name, type, space)
        if space == "global":
            self.buffer(scope.pick("global", "volatile global"), name, type)
        else:
            self.start += [f"local {type.declare(name)};", f"if (lid < 4) {name}[lid] = n;", barrier(space)]
            self.end += [barrier(space), checksum(scope, counters)]
        scope.counters += ((counters.element("@4@"), scope.pick(COMMUTING[0], *COMMUTING)),)

    def text(self, body):
        """Some have a second kernel, which calls the first."""
        parameters = ", ".join(self.parameters)
        # OpenCL leaves open what the local variables of a called kernel are.
        if re.search(r"local \w+ \w+\[", body) or self.scope.maybe(0.85):
            return f"kernel void k({parameters})\n{body}\n"
        callee, caller = self.scope.pick(("k", "other"), ("other", "k"))
        names = ", ".join(re.search(r"\w+$", each)[0] for each in self.parameters)
        call = f"kernel void {caller}({parameters}) {{ {callee}({names}); }}"
        return f"kernel void {callee}({parameters})\n{body}\n{call}\n"


def generate(seed, without=(), omitted=()):
    """`without` names rules of the grammar, or built-ins, to leave out. The kernel is `k`."""
    draft = Draft(seed, without, omitted)
    scope = Scope(draft, is_uniform=draft.has_barriers)
    kernel = _Kernel(scope)
    kernel.buffer("global", "result", Array(UINT, ITEMS))
    kernel.by_value("n", UINT)
    for name in ("gid", "lid", "n"):
        scope.add(Place(name, UINT, is_const=True, has_address=False))
    for add, counts in (
        (kernel.add_table, (0, 0, 1, 2)),
        (kernel.add_input, (1, 1, 2)),
        (kernel.add_argument, (0, 1, 2)),
    ):
        for _ in range(scope.pick(*counts)):
            add()
    for space in ["global"] * scope.pick(0, 1, 1, 2) + ["local"] * scope.pick(
        0, 0, *[1, 1, 2] * draft.has_barriers, 1
    ):
        kernel.add_slices(space)
    for space in ["global"] * scope.maybe(0.3) + ["local"] * (draft.has_barriers and scope.maybe(0.4)):
        kernel.add_counters(space)
    if not draft.has_barriers and scope.maybe(0.4):
        scope.jumps = ("{ result[gid] = h; return; }",)
    known = len(scope.places)
    declarations = [scope.omissible(scope.expand(DECLARATIONS)) for _ in range(scope.pick(1, 2, 3))]
    sizes, group, ids = scope.pick(*RANGES)
    body = braced(
        f"const uint {ids};\nuint h = gid;",
        *(*kernel.start, *declarations, statements(scope, draft.budget)),
        *(*checksums(scope, scope.places[known:]), *kernel.end, "result[gid] = h;"),
    )
    source = kernel.text(body)
    definitions = [
        *((each.name, each.definition) for each in draft.records),
        *((table.text, text) for table, text in draft.tables),
        *draft.definitions,
    ]
    for name, text in reversed(definitions):
        if re.search(rf"\b{name}\b", source):
            source = f"{text}\n{source}"
    launch = Launch("k", tuple(kernel.arguments), tuple(kernel.memories), sizes, group)
    return Generated(source, launch, kernel.types, draft.statements)
