"""The mock Khepera I or II's S-record loader and flash memory. Programs run in the emulator.

No source gives the real loader's error texts, or its replies to the flash commands.
"""

import math
from typing import Any

from hardware.onboard.m68k.bios import LOAD_ADDRESS, RAM_END
from hardware.onboard.m68k.emulator import Emulator
from hardware.onboard.m68k.messages import LOADER_DONE, LOADER_READY
from hardware.protocol.codec import Lines
from khepera.errors import KheperaError

_INSTANT_S = 1e-6


class MockLoader:
    """While it is the device's `program`, a line that says `restart` is the reset button."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.emulator: Emulator | None = None
        self._memory = bytearray()  # from LOAD_ADDRESS up
        self._filled: tuple[bytes, int] | None = None  # a program's bytes and its entry
        self._stored: tuple[bytes, int] | None = None

    def command(self, line: bytes) -> bool:
        """Act on a word command. False if there is none such."""
        has_flash = self.device.body.model.stores_programs
        if line == b"run sloader" or (line == b"sfill" and has_flash):
            self._take_the_line()
            self._memory, self._filling = bytearray(), line == b"sfill"
            self._say(LOADER_READY)
        elif line == b"flash E" and has_flash:
            self._stored = None
        elif line == b"flash W" and has_flash:
            self._stored = self._stored or self._filled  # only erased memory can be written
        elif line == b"run user-flash" and self._stored:
            self._take_the_line()
            self._start(*self._stored)
        else:
            return False
        return True

    def receive(self, data: bytes) -> None:
        for line in self._lines.feed(data):
            if self.device.program is not self:
                return
            if line == b"restart":
                self.device.reboot()
            elif not self.emulator and line.startswith(b"S"):
                self._load(line)

    @property
    def asleep_s(self) -> float:
        """How long until the program next acts."""
        alive = self.emulator and not self.emulator.fault
        return max(self._asleep_s, _INSTANT_S) if alive else math.inf

    def advance(self, seconds: float) -> None:
        if not (emulator := self.emulator) or emulator.fault:
            return
        self._asleep_s -= seconds
        while self._asleep_s < _INSTANT_S and (sleep_s := emulator.wake()):
            self._asleep_s += sleep_s
        if emulator.printed:
            self.device.send(bytes(emulator.printed))
            emulator.printed.clear()
        if emulator.fault:  # a robot would say nothing
            self._say(f"mock: the program is dead, as {emulator.fault}".encode())

    def _take_the_line(self) -> None:
        self.device.program, self.emulator = self, None
        self._lines = Lines(rb"[\r\n]")

    def _load(self, record: bytes) -> None:
        import bincopy  # slow to load, and most uses of the mock never come here

        try:
            kind, address, _, data = bincopy.unpack_srec(record.decode("ascii").strip())
        except bincopy.Error, ValueError:
            self._fail("bad record")
            return
        if kind in "123":
            if not LOAD_ADDRESS <= address <= RAM_END - len(data):
                self._fail("address outside the user's memory")
                return
            at = address - LOAD_ADDRESS
            self._memory += bytes(max(0, at - len(self._memory)))
            self._memory[at : at + len(data)] = data
        elif kind in "789":
            self._say(LOADER_DONE)
            if self._filling:
                self._filled, self.device.program = (bytes(self._memory), address), None
            else:
                self._start(bytes(self._memory), address)

    def _start(self, memory: bytes, entry: int) -> None:
        body = self.device.body
        try:
            self.emulator = Emulator(memory, entry, body, body.profile.floor.channel)
        except KheperaError as error:
            self._fail(str(error))
        self._asleep_s = 0.0

    def _fail(self, reason: str) -> None:
        self._say(f"S: {reason}".encode())
        self.device.program = None

    def _say(self, line: bytes) -> None:
        self.device.send(line + b"\r\n")
