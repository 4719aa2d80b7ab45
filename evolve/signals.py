"""Holds back Ctrl-C and its kin until the work in hand can be saved."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_ECHO_S = 2  # a wrapper such as make passes on a signal that its child also got


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int = signal.SIGINT) -> None:
        super().__init__(number)
        self.number = number


@contextmanager
def holding_signals() -> Iterator[Callable[[], None]]:
    """Yields a function that raises `Interrupted` once a signal has asked the process to end.

    Asking again interrupts at once. A program's own handlers are left in place.
    """
    caught: list[tuple[int, float]] = []

    def check() -> None:
        if caught:
            raise Interrupted(caught[0][0])

    def hold(number: int, _: object) -> None:
        caught.append((number, time.monotonic()))
        if caught[-1][1] > caught[0][1] + _ECHO_S:
            check()

    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in (getattr(signal, name) for name in _ENDING if hasattr(signal, name)):
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                before[number] = signal.signal(number, hold)
    try:
        yield check
    except KeyboardInterrupt:
        check()  # another reason to stop must not hide the signal
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    check()
