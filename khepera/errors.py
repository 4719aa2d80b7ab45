"""The failure that users are meant to see."""

import difflib
from collections.abc import Iterable, Mapping


class KheperaError(Exception):
    """An expected failure. Its message names the cause and the next step."""


def an(name: str) -> str:
    """With its article: a khepera2, an epuck."""
    return f"{'an' if name[:1].lower() in 'aeiou' else 'a'} {name}"


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, and lists them all."""
    known = list(known)
    nearest = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{hint}Choose from: {', '.join(known)}."


def lookup[T](what: str, name: str, table: Mapping[str, T]) -> T:
    if name not in table:
        raise KheperaError(f"There is no {what} {name!r}. {suggest(name, table)}")
    return table[name]
