"""Tells what kind of thing a name on the command line stands for."""

from enum import StrEnum
from pathlib import Path
from typing import Any

from khepera.files import read_toml
from khepera.khc import MAGIC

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
    if head.startswith(MAGIC) or suffix == ".khc" or name.startswith("builtin:"):
        return Kind.CONTROLLER
    if head == _MCAP_MAGIC or suffix == ".mcap":
        return Kind.LOG
    if suffix == ".toml" and _is_profile(read_toml(path, "task or profile", dict[str, Any])):
        return Kind.PROFILE
    return Kind.TASK


def _is_profile(table: dict[str, Any]) -> bool:
    return bool(table.keys() & {"wheel_base_mm", "proximity"})
