"""Compiles a plain function together with every plain function that it calls.

numba's disk cache misses a change to a helper or an imported constant. So each entry point is
compiled under a name that holds a hash of all the code and values that it can reach.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.core.dispatcher import Dispatcher

from khepera.compute import lanes

_OPTIONS = {"error_model": "numpy", "nogil": True}
_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba"}  # numba knows their functions itself


class Kernel:
    """A function that Python calls, compiled on first use."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

    @cached_property
    def compiled(self) -> Any:
        return _cached(numba.njit(_Linker().link(self.function), **_OPTIONS))


class Phase:
    """A function of a block's address and one integer, which Python and kernels can both call.

    Kernels call it by address, so they need not be compiled again for each phase that they run.
    `bindings` replace the function's globals. `checked` makes a bad array index raise.
    """

    def __init__(self, function: Any, checked: bool = False, **bindings: Any) -> None:
        self.function, self.checked, self.bindings = function, checked, bindings

    def __call__(self, block_address: int, argument: int = 0) -> None:
        self._compiled.ctypes(block_address, argument)

    @property
    def address(self) -> int:
        return self._compiled.address

    def reaches(self, function: Callable[..., Any]) -> bool:
        return function in self._linked[1].helpers

    @cached_property
    def _linked(self) -> tuple[FunctionType, _Linker]:
        linker = _Linker(self.checked)
        return linker.link(self.function, self.bindings), linker

    @cached_property
    def _compiled(self) -> Any:
        signature = (numba.int64, numba.int64), numba.void
        compiled = _cached(CFunc(self._linked[0], signature, {}, _OPTIONS))
        compiled.compile()
        return compiled


def reach(function: Any) -> tuple[str, list[FunctionType]]:
    """A hash of all that a function can reach, and linked copies of it and its helpers."""
    linker = _Linker()
    linker.link(getattr(function, "py_func", function))
    return linker.hash.hexdigest(), linker.copies


def _cached(compiled: Any) -> Any:
    with suppress(RuntimeError):  # no folder is writable, so every process compiles
        compiled.enable_caching()
    return compiled


@cache
def _extension_source() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


class _Linker:
    """Copies a function with its helpers made compilable, and hashes all that it meets."""

    def __init__(self, checked: bool = False) -> None:
        self.checked = checked
        self.hash = hashlib.sha256(_extension_source() + bytes([checked]))
        self.helpers: dict[Any, Any] = {}
        self.copies: list[FunctionType] = []

    def link(self, function: Any, bindings: dict[str, Any] | None = None) -> FunctionType:
        entry = self._copy(function, bindings or {})
        for copy in self.copies:
            copy.__qualname__ = f"{copy.__name__}_{self.hash.hexdigest()[:16]}"
        return entry

    def _copy(self, function: Any, bindings: dict[str, Any]) -> FunctionType:
        code, scope = function.__code__, function.__globals__ | bindings
        cells = tuple(CellType() for _ in code.co_freevars)
        linked: dict[str, Any] = {"__name__": __name__}
        copy = FunctionType(code, linked, function.__name__, function.__defaults__, cells)
        self.copies.append(copy)
        self.helpers[function] = numba.njit(
            copy, forceinline=True, boundscheck=self.checked, no_cpython_wrapper=True, **_OPTIONS
        )
        self._note(function.__defaults__)
        names = sorted(set(self._names(code)))
        linked |= {name: self._value(scope[name], names) for name in names if name in scope}
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self._value(original.cell_contents, names)
        return copy

    def _names(self, code: CodeType) -> Iterator[str]:
        self._note((code.co_code, code.co_exceptiontable, code.co_names, code.co_freevars))
        yield from code.co_names
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from self._names(constant)
            else:
                self._note(constant)

    def _value(self, value: Any, names: list[str]) -> Any:
        if isinstance(value, Dispatcher):
            value = value.py_func
        if isinstance(value, ModuleType) and not _is_library(value.__name__):
            module = ModuleType(value.__name__)
            others = [name for name in names if vars(value).get(name) is not value]
            for name in filter(vars(value).__contains__, others):
                setattr(module, name, self._value(vars(value)[name], others))
            return module
        builtin = value is lanes.minimum or value is lanes.maximum
        if inspect.isfunction(value) and not builtin and not _is_library(value.__module__):
            if value not in self.helpers:
                self._copy(value, {})
            self._note(list(self.helpers).index(value))
            return self.helpers[value]
        self._note(value)
        return value

    def _note(self, value: Any) -> None:
        if isinstance(value, tuple):
            self._note(f"{getattr(value, '_fields', '')}{len(value)}")
            for item in value:
                self._note(item)
        elif isinstance(value, np.ndarray):
            self._note((str(value.dtype), value.shape, value.tobytes()))
        elif isinstance(value, type) and hasattr(value, "__members__"):  # an enum
            self._note(repr(value.__members__))
        else:
            self.hash.update(f"{getattr(value, '__name__', None) or repr(value)};".encode())


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
