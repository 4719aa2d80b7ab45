"""Saving matplotlib figures. Build them with `matplotlib.figure.Figure`: pyplot needs a screen."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from khepera.errors import KheperaError
from khepera.files import write_new

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def literal(text: object) -> str:
    """Users' text for a label, with dollar signs kept from starting a formula."""
    return str(text).encode(errors="replace").decode().replace("$", r"\$")


def rendered(figure: Figure, suffix: str, dpi: int = 110) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format=suffix.lstrip("."), dpi=dpi)
    return buffer.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".png", ".svg"):
        raise KheperaError(f"Cannot draw this as {path.name}. End the name in .png or .svg.")
    write_new(path, rendered(figure, suffix))
