"""The examples on the rules' pages."""

import re
import shlex

from command import ROOT

from clfixer.frontend.language_detection import language_of
from clfixer.rules import all_rules

PAGES = ROOT / "rules"
# Their findings come from a compiler or a device, not from `check`; or from the options, not the source.
CHECKED = sorted(set(all_rules()) - {"compile-failed", "not-replayed", "results-differ", "unquoted-option"})


def example(rule, heading):
    """The first block of code under a heading, and the keywords for the page's "With `--target X`:" line."""
    page = all_rules()[rule].page()
    given = re.search(r"^With `(--[^`]*)`:$", page, re.MULTILINE)
    words = shlex.split(given[1]) if given else []
    keywords = {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=True)}
    code = re.search(r"```\w+\n(.*?)```", page.partition(f"\n## {heading}\n")[2], re.DOTALL)[1]
    return code, {**keywords, "select": [rule], "language": language_of("<source>", code.encode())}
