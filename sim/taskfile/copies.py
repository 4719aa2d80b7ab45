"""Gathers the files that a task is made of, so that a run can keep a copy that stands alone."""

import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from khepera.errors import KheperaError
from khepera.files import read_bytes, read_toml, stand_ins, text_name
from khepera.khc import SETTINGS

FOLDER = "task"  # in a run's folder
MAX_BYTES = 100_000_000  # for all of a task's files

_OUR_FORMATS = (".png", ".world", ".toml", ".khc")
_watchers: list[set[Path]] = []


def data_files(path: Path) -> dict[str, bytes]:
    """A TOML task with its plan, or a bare plan."""
    files = _read({text_name(path): path})
    table = read_toml(path, "task file", dict[str, Any]) if path.suffix.lower() == ".toml" else {}
    world = table.get("world")
    if isinstance(world, dict) and (path.parent / str(world.get("plan", ""))).is_file():
        plan = name = Path(str(world["plan"]))
        if not _leads_down(plan):
            world["plan"] = plan.name
            name, files = Path(plan.name), {text_name(path): msgspec.toml.encode(table)}
        files |= _read({name.as_posix(): path.parent / plan})
    return files


def python_files(path: Path, opened: set[Path]) -> dict[str, bytes]:
    """A Python task with what it opened, each under the name by which its copy will look."""
    named = {text_name(path): path}
    for file in sorted(opened - {path}):
        place = Path(os.path.abspath(file))  # noqa: PTH100
        if not file.is_file() or is_installed(place) or "__pycache__" in file.parts:
            continue
        if _leads_down(file):
            name = file.as_posix()
        elif place.is_relative_to(path.parent):
            name = place.relative_to(path.parent).as_posix()
        elif file.suffix.lower() in _OUR_FORMATS:
            name = file.name
        else:
            continue
        if not named.setdefault(name, file).samefile(file):
            raise KheperaError(f"{path} reads both {named[name]} and {file}. Rename one of them.")
    return _read(named)


@contextmanager
def watching() -> Iterator[set[Path]]:
    """Yields the files that are opened for reading inside the block."""
    _listen()
    _watchers.append(set())
    try:
        yield _watchers[-1]
    finally:
        _watchers.pop()


@contextmanager
def confined(path: Path) -> Iterator[None]:
    """A run's copy of a Python task reads the files that were copied with it."""
    if path.parent.name != FOLDER or not (path.parents[1] / SETTINGS).exists():
        yield
        return
    with chdir(path.parent), stand_ins(path.parent):
        yield


def is_installed(file: Path) -> bool:
    """A virtual environment, or khepera's checkout, may well be inside a task's folder."""
    ours = (Path(__file__).parents[2] / name for name in ("khepera", "sim", "evolve", "hardware"))
    libraries = sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), *ours
    return "site-packages" in file.parts or any(file.is_relative_to(str(at)) for at in libraries)


@cache
def _listen() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if _watchers and event == "open" and not isinstance(arguments[0], int):
            file, _, flags = arguments
            for opened in () if flags & (os.O_WRONLY | os.O_RDWR) else _watchers:
                opened.add(Path(os.fsdecode(file)))

    sys.addaudithook(note)


def _leads_down(path: Path) -> bool:
    return not path.anchor and ".." not in path.parts


def _read(named: dict[str, Path]) -> dict[str, bytes]:
    if sum(path.stat().st_size for path in named.values() if path.is_file()) > MAX_BYTES:
        raise KheperaError(f"A task's files hold over {MAX_BYTES:,} bytes. Make them smaller.")
    return {name: read_bytes(path, "task's file", MAX_BYTES) for name, path in named.items()}
