"""Turns the signals that would end or suspend the process into orderly stops."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from khepera.errors import KheperaError

_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_UNHANDLED = (signal.SIG_DFL, signal.SIG_IGN, signal.default_int_handler)


class Interrupted(KeyboardInterrupt):
    """Raised by any signal that asks the process to end, so that clean-up runs."""

    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.number = number


def suspend_process() -> None:
    """Returns when the shell resumes us."""
    os.kill(os.getpid(), signal.SIGSTOP)


@contextmanager
def stopping_on_signals(halt: Callable[[], None]) -> Iterator[None]:
    """Call `halt` before the process is suspended, and raise `Interrupted` where it would end.

    A program's own handlers are left in place.
    """

    def end(number: int, _: Any) -> None:
        raise Interrupted(number)

    def suspend(*_: Any) -> None:
        with suppress(KheperaError):
            halt()
        suspend_process()

    handlers: dict[str, Any] = dict.fromkeys(_ENDING, end) | {"SIGTSTP": suspend}
    before = {}
    if threading.current_thread() is threading.main_thread():
        for name, handler in handlers.items():
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) in _UNHANDLED:
                before[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
