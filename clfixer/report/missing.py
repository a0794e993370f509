"""Lists the headers and names that many files lack, since one line of configuration would supply them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from clfixer.core.findings import Finding
from clfixer.core.missing import ALSO_MISSING, NO_HEADER, NO_NAME
from clfixer.report.summary import FEWEST_FILES_FOR_TABLE

MOST_LISTED = 8


def most_missing(findings: Iterable[Finding]) -> Iterator[str]:
    headers: dict[str, set[str]] = defaultdict(set)
    names: dict[str, set[str]] = defaultdict(set)
    for finding in findings:
        if header := NO_HEADER.search(finding.message):
            headers[header[1]].add(finding.path)
        elif finding.rule == "syntax-error" and (name := NO_NAME.match(finding.message)):
            lists = (note.message.partition(ALSO_MISSING)[2] for note in finding.notes)
            for each in (name[1], *re.findall(r"\w+", " ".join(lists))):
                names[each].add(finding.path)
    for kind, paths, cure in (
        ("Headers", headers, "`include-dirs`"),
        ("Names", names, "`defines` or `prelude`"),
    ):
        counts = sorted(
            (-len(files), each) for each, files in paths.items() if len(files) >= FEWEST_FILES_FOR_TABLE
        )
        if counts:
            listed = ", ".join(f"{each} ({-count})" for count, each in counts[:MOST_LISTED])
            yield f"{kind} that many files lack, for {cure} in clfixer.toml: {listed}."
