"""What commands share: results go to stdout, and all else to stderr."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from cyclopts import Parameter, validators

Json = Annotated[bool, Parameter(help="Print one JSON object on stdout, and nothing else there.")]
Positive = Parameter(validator=validators.Number(gt=0, lt=2**31))
Count = Annotated[int | None, Positive]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**63))]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def as_lines(facts: Mapping[str, Any], indent: str = "") -> str:
    """Names and values in two columns, with nested tables indented."""
    width = max(map(len, facts), default=0)
    return "\n".join(
        f"{indent}{name}\n{as_lines(value, indent + '  ')}"
        if isinstance(value, Mapping)
        else f"{indent}{name:<{width}}  {_as_text(value)}"
        for name, value in facts.items()
    )


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_as_text, value))
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1e4 else f"{value:.0f}"
    # Text from a file must not carry escape sequences to the terminal.
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def report(result: Mapping[str, Any], text: str, as_json: bool) -> None:
    encoding = sys.stdout.encoding or "utf-8"  # which may lack a letter of some file's name
    text = json.dumps(result) if as_json else text
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def upload_bar(items: Sequence[Any]) -> Iterable[Any]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        items, "Uploading", console=console, transient=True, disable=not console.is_terminal
    )
