"""An experiment's findings, as one HTML page that needs no other file, and as CSV."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from evolve.history import as_csv
from khepera.figures import rendered
from khepera.files import write_atomically

PAGE = "report.html"

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 70em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse } img { max-width: 100% }
th, td { padding: .25em .8em; border-bottom: 1px solid #ddd; text-align: left }
"""


class Claim(NamedTuple):
    claim: str
    held: bool
    evidence: str


class Table(NamedTuple):
    name: str  # of its CSV file
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Report:
    title: str
    method: str
    claims: list[Claim]
    tables: list[Table]
    figures: dict[str, Figure]  # by caption

    def save(self, folder: Path) -> None:
        verdicts = [(c.claim, "held" if c.held else "not held", c.evidence) for c in self.claims]
        claims = Table("claims", "The paper's claims", ("claim", "verdict", "evidence"), verdicts)
        for table in claims, *self.tables:
            write_atomically(folder / f"{table.name}.csv", as_csv(table.header, table.rows))
        parts = [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><style>{_STYLE}</style>',
            f"<title>{escape(self.title)}</title><h1>{escape(self.title)}</h1>",
            f"<p>{escape(self.method)}</p>",
            _table(claims),
            *(_figure(*each) for each in self.figures.items()),
            *map(_table, self.tables),
        ]
        write_atomically(folder / PAGE, "\n".join(parts).encode())


def _table(table: Table) -> str:
    def row(tag: str, cells: Sequence[Any]) -> str:
        texts = (f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    rows = "\n".join([row("th", table.header), *(row("td", each) for each in table.rows)])
    return f"<h2>{escape(table.caption)}</h2><table>{rows}</table>"


def _figure(caption: str, figure: Figure) -> str:
    source = "data:image/png;base64," + b64encode(rendered(figure, "png")).decode()
    return f'<h2>{escape(caption)}</h2><img alt="{escape(caption)}" src="{source}">'
