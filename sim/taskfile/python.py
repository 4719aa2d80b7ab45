"""Runs a Python task file afresh, so that an edit always takes effect."""

import importlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from khepera.errors import KheperaError
from khepera.files import read_bytes
from khepera.models import KHEPERA2, RobotModel
from sim.task import Source, Task
from sim.taskfile.copies import confined, is_installed, python_files, watching

MAX_BYTES = 1 << 20
_MODULE = "_khepera_task"


def run_task_file(path: Path, model: RobotModel | None = None) -> Task:
    """The file's `task` is a Task, or a function that makes one for a robot model."""
    source = read_bytes(path, "Python task", MAX_BYTES)
    try:
        with (
            confined(path),
            watching() as opened,
            _passing_module(path, opened) as module,
            redirect_stdout(sys.stderr),  # stdout is for results
        ):
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
            task = vars(module).get("task")
            if callable(task):
                task = task(model or KHEPERA2)
    except (Exception, SystemExit) as error:
        raise KheperaError(_located(error, path)) from None
    if not isinstance(task, Task):
        raise KheperaError(
            f"{path} must set `task = Task(...)`, or define `task(model)` that returns a Task. "
            "`khepera new FILE.py` writes an example."
        )
    return replace(task, model=model or task.model, source=Source(task, python_files(path, opened)))


@contextmanager
def _passing_module(path: Path, opened: set[Path]) -> Iterator[ModuleType]:
    """A module that can import the files beside it, and is then forgotten with them.

    Nothing is cached, and their functions travel to other processes by value.
    """
    known, wrote_none = set(sys.modules), sys.dont_write_bytecode
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = str(path)
    sys.path.append(str(path.parent))
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        yield module
    finally:
        sys.dont_write_bytecode = wrote_none
        sys.path.remove(str(path.parent))
        beside = {name: file for name, file in _module_files() if _is_beside(name, file, path)}
        opened |= set(beside.values())  # Python opens none that it has compiled or imported before
        for name in beside.keys() - known | {_MODULE}:
            sys.modules.pop(name, None)


def _module_files() -> Iterator[tuple[str, Path]]:
    for name, module in list(sys.modules.items()):
        # A folder of modules with no __init__.py has only a path.
        facts = getattr(module, "__dict__", {})
        if file := facts.get("__file__") or next(iter(facts.get("__path__") or ()), None):
            yield name, Path(file)


def _is_beside(name: str, file: Path, path: Path) -> bool:
    """Whether a module is one that `import name` finds in the task's folder."""
    found = file.is_relative_to(path.parent) and file != path.parent
    first = Path(file.relative_to(path.parent).parts[0]).stem if found else ""
    return first == name.partition(".")[0] and not is_installed(file)


def _located(error: BaseException, path: Path) -> str:
    """The error at the last line of the user's that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [(f.filename, f.lineno) for f in frames if Path(f.filename).parent == path.parent]
    file, line = own[-1] if own else (str(path), None)
    cause = str(error) if isinstance(error, KheperaError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        file, line, cause = error.filename or file, error.lineno, f"SyntaxError: {error.msg}"
    return f"{file}{f', line {line}' if line else ''}: {cause}"
