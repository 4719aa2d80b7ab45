"""Turns the signals that would end or suspend the process into orderly stops."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from khepera.errors import KheperaError

_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_UNHANDLED = (signal.SIG_DFL, signal.default_int_handler)
_ECHO_S = 2  # a wrapper such as make passes on a signal that its child also got


class Interrupted(KeyboardInterrupt):
    """Raised for any signal that asks the process to end, so that clean-up runs."""

    def __init__(self, number: int = signal.SIGINT) -> None:
        super().__init__(number)
        self.number = number


def suspend_process() -> None:
    """Returns when the shell resumes us."""
    os.kill(os.getpid(), signal.SIGSTOP)


@contextmanager
def stopping_on_signals(halt: Callable[[], None]) -> Iterator[None]:
    """Call `halt` before the process is suspended, and raise `Interrupted` where it would end.

    That holds even for a signal that it was started to ignore, as under nohup.
    """

    def end(number: int, _: Any) -> None:
        raise Interrupted(number)

    def suspend(*_: Any) -> None:
        with suppress(KheperaError):
            halt()
        suspend_process()

    with _handling(dict.fromkeys(_ENDING, end) | {"SIGTSTP": suspend}, signal.SIG_IGN):
        yield


@contextmanager
def holding_signals() -> Iterator[Callable[[], None]]:
    """Yields a function that raises `Interrupted` once a signal has asked the process to end.

    So the work in hand can be saved first. Asking again interrupts at once.
    """
    caught: list[tuple[int, float]] = []

    def check() -> None:
        if caught:
            raise Interrupted(caught[0][0])

    def hold(number: int, _: object) -> None:
        caught.append((number, time.monotonic()))
        if caught[-1][1] > caught[0][1] + _ECHO_S:
            check()

    with _handling(dict.fromkeys(_ENDING, hold)):
        try:
            yield check
        except KeyboardInterrupt:
            check()  # another reason to stop must not hide the signal
            raise
    check()


@contextmanager
def _handling(handlers: dict[str, Any], *also_replaced: object) -> Iterator[None]:
    """A program's own handlers are left in place."""
    before = {}
    if threading.current_thread() is threading.main_thread():
        for name, handler in handlers.items():
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) in (*_UNHANDLED, *also_replaced):
                before[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
