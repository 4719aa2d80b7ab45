"""Tells what kind of thing a name on the command line stands for."""

from enum import StrEnum
from pathlib import Path
from typing import Any

from khepera.errors import KheperaError
from khepera.files import read_toml, require_new
from khepera.khc import BEST, MAGIC, SETTINGS, is_shipped

_MCAP_MAGIC = b"\x89MCAP"


class Kind(StrEnum):
    CONTROLLER = "controller"
    RUN = "run"
    LOG = "log"
    PROFILE = "profile"
    TASK = "task"


def kind_of(name: str) -> Kind:
    """By a file's first bytes, or else by its suffix, so that the right reader explains a fault."""
    path = Path(name)
    if path.is_dir():
        return Kind.RUN
    head = b""
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(len(_MCAP_MAGIC))
    suffix = "" if head.startswith((MAGIC, _MCAP_MAGIC)) else path.suffix.lower()
    if head.startswith(MAGIC) or suffix == ".khc" or is_shipped(name):
        return Kind.CONTROLLER
    if head == _MCAP_MAGIC or suffix == ".mcap":
        return Kind.LOG
    if suffix == ".toml" and _is_profile(read_toml(path, "task or profile", dict[str, Any])):
        return Kind.PROFILE
    return Kind.TASK


def _is_profile(table: dict[str, Any]) -> bool:
    return bool(table.keys() & {"wheel_base_mm", "proximity"})


def not_a(file: str, wanted: str, advice: str) -> KheperaError:
    if not Path(file).exists():
        return KheperaError(f"There is no file {file}. Check the path, or name builtin:TASK.")
    return KheperaError(f"{file} is not a {wanted}. {advice}.")


def require_shipped(file: str, model: str | None) -> None:
    """For the commands in which --model can only choose a controller."""
    if model and not is_shipped(file):
        raise KheperaError(
            f"--model chooses whose builtin:TASK to use, and {file} is not one. Leave it out."
        )


def require_output(output: Path, kind: Kind, suffixes: tuple[str, ...]) -> None:
    if output.suffix.lower() not in suffixes:
        raise KheperaError(
            f"Cannot write a {kind} as {output.name}. End the name in {' or '.join(suffixes)}."
        )
    require_new(output)


def best_of(folder: Path) -> Path:
    if not (folder / BEST).exists():
        way_on = (
            "Finish it with --resume" if (folder / SETTINGS).exists() else "Give a run's folder"
        )
        raise KheperaError(f"{folder} holds no {BEST}. {way_on}.")
    return folder / BEST
