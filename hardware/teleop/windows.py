"""A Windows console whose keys never block.

blessed takes any key that goes down for input, and then waits for a character, so a lone Shift
would freeze the loop. The C runtime's own calls pass over such keys.
"""

import msvcrt
import sys
import time

import blessed

assert sys.platform == "win32"  # so that mypy passes over the rest


class Terminal(blessed.Terminal):
    def kbhit(self, timeout: float | None = None) -> bool:
        deadline_s = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not (hit := msvcrt.kbhit()) and time.monotonic() < deadline_s:
            time.sleep(0.002)
        return hit

    def getch(self, decode_latin1: bool = False) -> str:
        return msvcrt.getch().decode("latin-1")
