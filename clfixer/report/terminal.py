"""Colours text for a terminal, and escapes what a kernel's source could make the terminal do."""

STYLES = {
    "error": "1;31",
    "warning": "1;33",
    "note": "1;36",
    "good": "1;32",
    "bold": "1",
    "dim": "2",
    "added": "32",
    "removed": "31",
}


def harmless(text: str) -> str:
    """Spell out what a terminal would obey or hide: escapes, line breaks, marks that reverse the text."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if colour else text
