"""What a rule of the grammar can see: the program so far, the objects in scope, and the choice of rules."""

import random
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NamedTuple

from whole_programs.c_types import (
    BOOL,
    FLOAT,
    INT,
    INTEGERS,
    LANES,
    UINT,
    Array,
    Number,
    Pointer,
    Record,
    Type,
)

KERNEL_LIFETIME, PARAMETER_LIFETIME = 0, 1


class DeadEnd(Exception):
    """The rule does not apply here, so another is tried."""


def require(condition):
    if not condition:
        raise DeadEnd


class Grammar(dict):
    """The rules for one kind of phrase, with their weights."""

    def rule(self, weight):
        def add(function):
            self[function] = weight
            return function

        return add


class Place(NamedTuple):
    """An lvalue. Each `@N@` in its text is an index below N that is yet to be written."""

    text: str
    type: Type
    space: str = "private"
    is_const: bool = False
    lifetime: int = KERNEL_LIFETIME
    """How deep the block is that it ends with."""
    has_address: bool = True
    first: str = ""
    """For a slice of a buffer, the index at which it starts."""
    reach: int = KERNEL_LIFETIME
    """For a pointer, the shortest lifetime of what it may point to."""

    def element(self, index):
        text = f"{self.text}[{self.first} + {index}]" if self.first else f"{self.text}[{index}]"
        return self._replace(text=text, type=self.type.element, first="", has_address=True)

    def field(self, number):
        has_address = self.has_address and not self.type.is_packed
        text = f"{self.text}.f{number}"
        return self._replace(text=text, type=self.type.fields[number], has_address=has_address)

    def pointee(self):
        """What the pointer reaches, as an array."""
        type = self.type
        is_const = type.is_const or type.space == "constant"
        return Place(self.text, Array(type.element, type.count), type.space, is_const, self.reach, False)

    def parts(self):
        """It, and all that can be reached from it."""
        yield self
        if isinstance(self.type, Array):
            yield from self.element(f"@{self.type.count}@").parts()
        elif isinstance(self.type, Pointer):
            yield from self.pointee().parts()
        elif isinstance(self.type, Record):
            for number in range(len(self.type.fields)):
                yield from self.field(number).parts()


class Draft:
    """The program so far. Each has its own mix of types and rules, so that rare ones get to dominate some."""

    def __init__(self, seed, without, omitted):
        self.chance = chance = random.Random(seed)
        self.without, self.omitted = without, omitted
        self.scalars = [*chance.sample([*INTEGERS, FLOAT], chance.randint(2, 6)), chance.choice([INT, UINT])]
        self.lanes = [1] * 4 + chance.choices(LANES, (4, 3, 5, 1, 0.6), k=chance.choice([0, 1, 2, 3]))
        self.records, self.tables, self.functions = [], [], []
        self.definitions = []
        """The name and text of each function."""
        self.statements = []
        """The numbers of those that may be omitted."""
        self.budget = chance.randint(8, 22)
        """How many more statements it may have."""
        self.has_barriers = chance.random() < 0.35
        self.numbers = count(1)
        self._biases = {}

    def bias(self, rule):
        if rule.__name__ in self.without:
            return 0
        if rule not in self._biases:
            self._biases[rule] = self.chance.choice([0.02, 0.5, 1, 1, 3])
        return self._biases[rule]


@dataclass
class Scope:
    draft: Draft
    places: list = field(default_factory=list)
    depth: int = KERNEL_LIFETIME
    calls_deep: int = 0
    jumps: tuple = ()
    """The statements that may leave from here."""
    is_uniform: bool = False
    """Whether all work-items of a group get here together."""
    shared: tuple = ()
    """The work-item's own slices of memory that its group may read."""
    counters: tuple = ()
    """Memory that only atomics touch: the text of an element, and the operations that commute on it."""

    @property
    def chance(self):
        return self.draft.chance

    def pick(self, *choices):
        require(choices)
        return self.chance.choice(choices)

    def maybe(self, probability=0.5):
        return self.chance.random() < probability

    def name(self, prefix):
        return f"{prefix}{next(self.draft.numbers)}"

    def expand(self, grammar, *arguments):
        weights = {rule: weight * self.draft.bias(rule) for rule, weight in grammar.items()}
        while any(weights.values()):
            [rule] = self.chance.choices([*weights], [*weights.values()])
            try:
                return rule(self, *arguments)
            except DeadEnd:
                del weights[rule]
        raise DeadEnd

    def inner(self, *jumps, is_uniform=False):
        """The scope of a block within this one. All work-items must stay in one that has barriers."""
        jumps = () if is_uniform else (*self.jumps, *jumps)
        return replace(self, places=[*self.places], depth=self.depth + 1, jumps=jumps, is_uniform=is_uniform)

    def add(self, place):
        self.places += place.parts()
        return place

    def declare(self, name, type, is_const=False):
        """A pointer that is part of something else points only to what lasts as long as the kernel."""
        reach = self.depth if isinstance(type, Pointer) else KERNEL_LIFETIME
        return self.add(Place(name, type, "private", is_const, self.depth, reach=reach))

    def omissible(self, text):
        """A statement that a reduction may leave out."""
        number = next(self.draft.numbers)
        if number in self.draft.omitted:
            return ""
        self.draft.statements.append(number)
        return text

    # Types.

    def integer(self, lanes=1):
        return self.pick(*(each for each in self.draft.scalars if each.is_integer)).with_lanes(lanes)

    def number(self):
        return self.pick(*self.draft.scalars).with_lanes(self.pick(*self.draft.lanes))

    def type(self, depth=2, is_private=False, room=160):
        """Only private memory holds pointers and booleans."""
        while True:
            type = self._any_type(depth, is_private)
            if type.size <= room or self.maybe(0.03):
                return type

    def _any_type(self, depth, is_private):
        kind = self.pick("number", "number", *["array", "record"] * (depth > 0))
        if kind == "array":
            return Array(self.type(depth - 1, is_private), self.pick(1, 2, 2, 3, 4, 4, 5, 8))
        if kind == "record":
            return self.record(depth, is_private)
        if is_private and self.maybe(0.25):
            return self._stored_pointer() if self.maybe(0.8) else BOOL
        return self.number()

    def _stored_pointer(self):
        lasting = [each for each in self.places if each.lifetime == KERNEL_LIFETIME]
        return self.pointer_into(self.pick(*lasting))

    def pointer_into(self, place):
        """The type of a pointer to the place, or to some of its elements."""
        type, is_const = place.type, place.space != "constant" and (place.is_const or self.maybe(0.2))
        if isinstance(type, Array) and not (place.has_address and self.maybe(0.1)):
            count = self.chance.randint(1, type.count)
            type = type.element
        else:
            count = 1
            require(place.has_address)
        # A pointer to a pointer is spelled with its qualifiers elsewhere, so it is always a plain one.
        innermost = type
        while isinstance(innermost, Array):
            innermost = innermost.element
        if isinstance(innermost, Pointer):
            require(not (is_const or place.reach))
        return Pointer(type, place.space, count, is_const)

    def record(self, depth=2, is_private=False):
        def is_shareable(record):
            return all(isinstance(leaf, Number) and leaf != BOOL for _, leaf in record.leaves())

        known = [each for each in self.draft.records if is_private or is_shareable(each)]
        if known and self.maybe(0.55):
            return self.pick(*known)
        if self.maybe(0.22) and "union" not in self.draft.without:
            size = self.pick(2, 4, 4, 8, 8, 16)
            fields = [self._dense(size) for _ in range(self.pick(2, 3))]
            record = Record(self.name("U"), fields, is_union=True)
        else:
            fields = [self.type(depth - 1, is_private, 64) for _ in range(self.pick(1, 2, 3, 3, 4, 5))]
            is_packed = all(isinstance(each, Number) for each in fields) and self.maybe(0.15)
            record = Record(self.name("S"), fields, is_packed=is_packed)
        self.draft.records.append(record)
        return record

    def _dense(self, size):
        unit = self.pick(*(each for each in INTEGERS if each.size <= size))
        count = size // unit.size
        if count > 1 and count <= 4 and self.maybe(0.3):
            self.draft.records.append(Record(self.name("S"), [unit] * count))
            return self.draft.records[-1]
        return unit.with_lanes(count) if count == 1 or self.maybe(0.4) else Array(unit, count)
