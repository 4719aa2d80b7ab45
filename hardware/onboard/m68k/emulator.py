"""Runs a program's machine code in unicorn, against a stand-in for the BIOS."""

import re
import struct
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from hardware.onboard.m68k.bios import COM_TRAP, LOAD_ADDRESS, RAM_END, RAM_START, TRAP, Call, seal
from khepera.errors import KheperaError
from khepera.robot import Readings, Robot, Sense, WheelSpeeds

_SENSOR_BLOCK = RAM_START + 0x1000
_LOST = 0xDEADBEEF  # what a BIOS call leaves in the registers that it need not keep
_FAILED = -1
_MAX_CALLS_AWAKE = 1000

# These can kill or hang unicorn's whole process. None is in our program, but damage can make one.
_FATAL_TO_UNICORN = re.compile(
    rb"""(?xs) (?=
        [\xF2\xF3]                                          # the floating-point unit's
      | \x48 [\x48-\x4F]                                    # BKPT
      | \x4E [\x7A\x7B]                                     # MOVEC
      | [\x81\x83\x85\x87\x89\x8B\x8D\x8F] [\xC0-\xFF]      # DIVS.W
      | \x4C [\x40-\x7F] [^\x04]                            # long divisions other than ours
    )"""
)


def emulator_installed() -> bool:
    return find_spec("unicorn") is not None


def require_emulator() -> None:
    if not emulator_installed():
        raise KheperaError(
            "Running a program on the mock robot needs the CPU emulator. "
            'In the checkout, run: pip install ".[emulator]"'
        )


class Emulator:
    """A 68331 that drives `robot`. Time passes only while the program sleeps."""

    def __init__(self, program: bytes, entry: int, robot: Robot, floor_channel: int) -> None:
        require_emulator()
        import unicorn
        from unicorn import m68k_const as m68k

        self.robot = robot
        self.time_ms = 0.0
        self.fault: str | None = None  # why the program runs no more
        self.printed = bytearray()
        self._m68k, self._error, self._pc = m68k, unicorn.UcError, entry
        self._floor_channel = floor_channel
        self._readings = Readings()
        self._sleep_ms = 0

        self.cpu = unicorn.Uc(unicorn.UC_ARCH_M68K, unicorn.UC_MODE_BIG_ENDIAN)
        self.cpu.ctl_set_cpu_model(m68k.UC_CPU_M68K_M68020)  # the nearest to a CPU32
        self.cpu.ctl_set_tcg_buffer_size(1 << 23)  # its default is a gigabyte
        self.cpu.mem_map(RAM_START, RAM_END - RAM_START)
        self.cpu.mem_write(RAM_START, b"\xa5" * (RAM_END - RAM_START))  # RAM starts dirty
        self.cpu.reg_write(m68k.UC_M68K_REG_SR, 0x2000)
        self.cpu.reg_write(m68k.UC_M68K_REG_A7, _SENSOR_BLOCK)
        self.cpu.mem_write(LOAD_ADDRESS, program)
        if program[-4:] != seal(program[:-4]):  # each exit costs time, and a sound one needs none
            fatal = [LOAD_ADDRESS + found.start() for found in _FATAL_TO_UNICORN.finditer(program)]
            self.cpu.ctl_exits_enabled(True)
            self.cpu.ctl_set_exits(fatal)
        self._patience = 50_000 + 50 * len(program)  # instructions between two BIOS calls

        self.calls: dict[int, Callable[[], int]] = dict.fromkeys(Call, lambda: 0)
        self.calls |= {
            Call.TIM_SUSPEND_TASK: self._suspend,
            Call.TIM_GET_TICCOUNT: lambda: int(self.time_ms),
            Call.MOT_NEW_SPEED_2M: self._new_speeds,
            Call.SENS_GET_POINTER: lambda: _SENSOR_BLOCK,
            Call.SENS_GET_AMBIENT_VALUE: partial(self.reading, Sense.LIGHT),
            Call.SENS_GET_ANA_VALUE: self._analog,
            Call.SER_SEND: self._send,
        }

    def wake(self) -> float | None:
        """Run until the program sleeps, and return for how many seconds. None after a fault."""
        if self.fault:
            return None
        self._readings = self.robot.read(self.robot.model.inputs)
        self.cpu.mem_write(_SENSOR_BLOCK, struct.pack(">8H", *self._readings.proximity))
        self._sleep_ms = 0
        try:
            for _ in range(_MAX_CALLS_AWAKE):
                self._run_one_call()
                if self._sleep_ms:
                    self.time_ms += self._sleep_ms
                    return self._sleep_ms / 1000
            self.fault = "it never sleeps"
        except _Fault as error:
            self.fault = str(error)
        except self._error:
            self.fault = "it reached outside the memory"
        return None

    def arguments(self, count: int) -> tuple[int, ...]:
        stack = self.cpu.reg_read(self._m68k.UC_M68K_REG_A7)
        return struct.unpack(f">{count}i", self.cpu.mem_read(stack, 4 * count))

    def reading(self, sense: Sense) -> int:
        """The reading of the sensor that the call's argument names."""
        values, [sensor] = getattr(self._readings, sense), self.arguments(1)
        return values[sensor] if 0 <= sensor < len(values) else _FAILED

    def _run_one_call(self) -> None:
        cpu, m68k = self.cpu, self._m68k
        try:
            cpu.emu_start(self._pc, 0, count=self._patience)
        except self._error:  # with no hook installed, a TRAP arrives as an error
            at = cpu.reg_read(m68k.UC_M68K_REG_PC)
        else:
            raise _Fault(f"it is stuck at {cpu.reg_read(m68k.UC_M68K_REG_PC):#x}")
        opcode, number = struct.unpack(">HH", cpu.mem_read(at, 4))
        if opcode == TRAP and number in self.calls:
            result = self.calls[number]()
        elif (opcode, number) == (TRAP + COM_TRAP, 0):
            result = 0
        else:
            raise _Fault(f"it crashed at {at:#x}")
        cpu.reg_write(m68k.UC_M68K_REG_D0, result & 0xFFFFFFFF)
        for register in (m68k.UC_M68K_REG_D1, m68k.UC_M68K_REG_A0, m68k.UC_M68K_REG_A1):
            cpu.reg_write(register, _LOST)
        self._pc = at + 4

    def _suspend(self) -> int:
        self._sleep_ms = max(1, *self.arguments(1))
        return 0

    def _new_speeds(self) -> int:
        top = self.robot.model.max_speed
        right, left = (min(max(speed, -top), top) for speed in self.arguments(2))
        self.robot.drive(WheelSpeeds(left, right))
        return 0

    def _analog(self) -> int:
        return self._readings.floor[0] if self.arguments(1) == (self._floor_channel,) else 0

    def _send(self) -> int:
        address, length = self.arguments(2)
        if not (RAM_START <= address < RAM_END and 0 < length <= 1024):
            return _FAILED
        self.printed += self.cpu.mem_read(address, length)
        return 0


class _Fault(Exception):
    pass
