"""Small pieces of English that messages share."""

from collections.abc import Iterable


def did_you_mean(word: str, choices: Iterable[str], otherwise: str) -> str:
    from difflib import get_close_matches  # Only a mistake pays for this import.

    close = get_close_matches(word, choices, n=1)
    return f"did you mean {close[0]!r}?" if close else otherwise


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
