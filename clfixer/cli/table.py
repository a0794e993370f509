"""Lists in columns, a row a line, so that they can be grepped."""

import sys
from collections.abc import Sequence

from clfixer.cli.console import wants_colour, write
from clfixer.report.terminal import paint


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    first, *others = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (heading, *rows))
    write(sys.stdout, "\n".join([paint(first, "bold", wants_colour(sys.stdout)), *others, ""]))
