"""The ways in which a reply goes wrong. All can be detected, unlike a changed digit."""

import random
from collections import Counter, deque

from khepera.errors import lookup

KINDS = ("split", "garbled", "short", "late", "lost", "stray", "reboot")
_NOISE = bytes(byte for byte in range(256) if byte not in b"-0123456789")
_STRAYS = b"y\r\n", b"q,1,2\r\n", b"z,Protocol error\r\n"

Pieces = list[tuple[float, bytes]]  # bytes to send, each after a pause in seconds


class Faults:
    def __init__(self, share: float, kinds: str, seed: int, late_s: float) -> None:
        self.share, self.late_s = share, late_s
        known = {kind: kind for kind in KINDS}
        self.kinds = [lookup("fault", kind, known) for kind in kinds.split(",") if kind] or KINDS
        self.planned: deque[str] = deque()  # these strike the next replies, whatever the share
        self.counts: Counter[str] = Counter()
        self._random = random.Random(seed)

    def draw(self) -> str | None:
        """The fault that strikes the next reply, if any."""
        if self.planned:
            kind = self.planned.popleft()
        elif self._random.random() < self.share:
            kind = self._random.choice(self.kinds)
        else:
            return None
        self.counts[kind] += 1
        return kind

    def apply(self, kind: str | None, command: bytes, reply: bytes) -> Pieces:
        if kind is None:
            return [(0, reply)]
        place = self._random.randrange(len(reply) - 1)
        match kind:
            case "split":
                return [(0, reply[: place + 1]), (0.03, reply[place + 1 :])]
            case "garbled":
                plausible = reply[place : place + 1] + command.lower()
                noise = self._random.choice(_NOISE.translate(None, plausible))
                return [(0, reply[:place] + bytes([noise]) + reply[place + 1 :])]
            case "short" if b"," in reply[:place] and self._random.random() < 0.5:
                return [(0, reply[:place].rpartition(b",")[0] + b"\r\n")]
            case "short":
                return [(0, reply[:place])]
            case "late":
                return [(self.late_s, reply)]
            case "stray":  # a line that answers no command comes first
                return [(0, self._random.choice(_STRAYS)), (0, reply)]
        return []
