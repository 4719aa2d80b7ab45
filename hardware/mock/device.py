"""The mock robot as the wire sees it: timed bytes in, timed bytes out. It has no port or clock.

`protocol_mock` puts it behind `mock://`, and `terminal` behind a pseudo-terminal. It hands each
line to a `firmware`, which works the `motors` of a simulated body. There are two seams:

- The body comes from `options.build_body`, and may be anything that acts as a `SimulatedRobot`.
- A line that is no protocol command goes to `_word_command`, which may set `program`. A program
  takes all further bytes, is told as time passes, answers through `send`, and may work `motors`
  or read `body`. It gives the line back by setting `program` to None.
"""

import math
from collections import deque
from typing import Protocol

from hardware.mock.faults import Faults
from hardware.mock.firmware import firmware_for
from hardware.mock.loader import MockLoader
from hardware.mock.motors import Motors
from hardware.mock.options import MockOptions, build_body
from hardware.protocol.codec import Lines, wire_time_s

_BURST_BYTES = 16  # a serial adapter hands bytes over a few at a time
_BOOT_S = 0.05
_BUSY_S = 0.001  # a server takes this long, and drops what has come just before it answers


class Program(Protocol):
    @property
    def asleep_s(self) -> float:
        """How long until it next acts."""
        ...

    def receive(self, data: bytes) -> None: ...

    def advance(self, seconds: float) -> None:
        """Run for this long. The body has just moved on by as much."""
        ...


def _rehearse(options: MockOptions) -> None:
    """Have the simulator compile now. In mid-run the pause would look like a dead robot."""
    spare = build_body(options)
    spare.turn_wheels(1, 1)
    spare.advance(spare.task.period_s)


class MockDevice:
    def __init__(self, options: MockOptions, now_s: float = 0.0) -> None:
        self.options = options
        self.body = build_body(options)
        if options.clock == "real":
            _rehearse(options)
        self.motors = Motors(self.body)
        self.firmware = firmware_for(self.motors, options.old_firmware)
        self.firmware.dead_sensor = options.dead_sensor
        dialect = self.firmware.dialect
        self.faults = Faults(
            options.faults, options.fault_kinds, options.seed, 1.5 * dialect.patience_s
        )
        self.program: Program | None = None
        self.loader = MockLoader(self)
        self.host_baud = options.baud or dialect.bauds[0]
        self.now_s = self._deaf_until_s = self._in_free_s = self._out_free_s = now_s
        self._incoming: deque[tuple[float, bytes]] = deque()
        self._outgoing: deque[tuple[float, bytes]] = deque()
        self._lines = Lines(rb"[\r\n]")
        self.send(self.firmware.banner)

    @property
    def baud(self) -> int:
        return self.options.baud or self.host_baud

    @property
    def next_event_s(self) -> float:
        """When `transmit` next has something to do."""
        times = [queue[0][0] for queue in (self._incoming, self._outgoing) if queue]
        return min([*times, self._wake_s])

    @property
    def _wake_s(self) -> float:
        return self.now_s + self.program.asleep_s if self.program else math.inf

    def backlog_s(self, now_s: float) -> float:
        """How long the wire needs for the bytes that are already queued."""
        return max(self._in_free_s, self._out_free_s) - now_s

    def receive(self, data: bytes, now_s: float) -> None:
        """The host began to send these bytes at this moment."""
        for piece in data.splitlines(keepends=True):
            self._in_free_s = max(self._in_free_s, now_s) + wire_time_s(len(piece), self.baud)
            self._incoming.append((self._in_free_s, self._as_heard(piece)))

    def transmit(self, now_s: float) -> bytes:
        """Act on what has arrived by now, and return what has reached the host."""
        while self._incoming and self._incoming[0][0] <= now_s:
            arrived_s, piece = self._incoming.popleft()
            self._advance_to(arrived_s)
            if self.program:
                self.program.receive(piece)
            elif arrived_s >= self._deaf_until_s:
                for line in self._lines.feed(piece):
                    self._execute(line)
        while self._wake_s <= now_s:
            self._advance_to(self._wake_s)
        data = b""
        while self._outgoing and self._outgoing[0][0] <= now_s:
            data += self._outgoing.popleft()[1]
        return self._as_heard(data)

    def catch_up(self, now_s: float) -> None:
        """Bring the body up to this moment. Left alone, it moves only when a command needs it."""
        self._advance_to(min(now_s, self._incoming[0][0]) if self._incoming else now_s)

    def send(self, data: bytes, pause_s: float = 0.0) -> None:
        self._out_free_s = max(self._out_free_s, self.now_s) + pause_s
        for start in range(0, len(data), _BURST_BYTES):
            burst = data[start : start + _BURST_BYTES]
            self._out_free_s += wire_time_s(len(burst), self.baud)
            self._outgoing.append((self._out_free_s, burst))

    def reboot(self) -> None:
        self.program = None
        self.firmware.reset()
        self._lines.unfinished = b""
        self._deaf_until_s = self.now_s + _BOOT_S
        self.send(self.firmware.banner, _BOOT_S)

    def _advance_to(self, moment_s: float) -> None:
        while moment_s > self.now_s:
            end_s = min(moment_s, self._wake_s)
            seconds = end_s - self.now_s
            self.motors.advance(seconds)
            self.now_s = self.firmware.now_s = end_s
            if self.program:
                self.program.advance(seconds)

    def _execute(self, line: bytes) -> None:
        reply = self.firmware.answer(line)
        if reply is None:
            if self.firmware.takes_words and self._word_command(line.strip()):
                return
            reply = self.firmware.unknown_reply
        if not reply:
            return
        latency_s = self.options.latency_s
        if not self.firmware.queues_commands:
            latency_s = max(latency_s, _BUSY_S)
            self._deaf_until_s = self.now_s + latency_s
        fault = self.faults.draw()
        if fault == "reboot" and self.firmware.banner:  # a Khepera IV comes back as a login
            self.reboot()
            return
        self.send(b"", latency_s)
        for pause_s, piece in self.faults.apply(fault, line, reply):
            self.send(piece, pause_s)

    def _word_command(self, line: bytes) -> bool:
        """Act on a Khepera I or II word command. False if there is none such."""
        if line == b"restart":
            self.reboot()
        elif line == b"list":
            self.send(b"Modules of the mock ROM\r\nprotocol\r\nsloader\r\n")
        else:
            return self.loader.command(line)
        return True

    def _as_heard(self, data: bytes) -> bytes:
        """At the wrong baud rate, bytes arrive as noise."""
        return data if self.baud == self.host_baud else bytes(byte | 0x80 for byte in data)
