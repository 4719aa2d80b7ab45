"""Free text over a serial link, as a person at a terminal program would type and read it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hardware.link import Link, printable
from khepera.errors import KheperaError

Progress = Callable[[Sequence[Any]], Iterable[Any]]  # wraps a loop, as rich's `track` does

_KEPT_BYTES = 1 << 14


class Terminal:
    def __init__(self, link: Link) -> None:
        self.link, self.clock, self.name = link, link.clock, str(link.port.port)
        self._unread = b""

    def send(self, data: bytes) -> None:
        self.link.write(data)

    def expect(self, pattern: bytes, timeout_s: float) -> re.Match[bytes] | None:
        """Wait for a match, and forget all up to its end."""
        deadline_s = self.clock.now() + timeout_s
        while True:
            expired = self.clock.now() >= deadline_s
            self._unread = (self._unread + self.link.read(wait=not expired))[-_KEPT_BYTES:]
            if found := re.search(pattern, self._unread):
                self._unread = self._unread[found.end() :]
                return found
            if expired:
                return None

    def last_words(self) -> str:
        """For an error message: what came in place of what was expected."""
        words = printable(self._unread.strip()[-80:])
        return f" (it said '{words}')" if words else ""


@contextmanager
def on_failure(advice: str) -> Iterator[None]:
    """Follow an error, or Ctrl-C, with the state that it leaves the robot in."""
    try:
        yield
    except KheperaError as error:
        raise KheperaError(f"{error} {advice}") from None
    except KeyboardInterrupt:
        raise KheperaError(f"Flashing was interrupted. {advice}") from None
