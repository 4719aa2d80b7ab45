"""A robot on a serial link: what every model can do. `robots` holds what each adds."""

import math
from collections.abc import Collection, Iterable
from typing import ClassVar, NamedTuple

from hardware.link import Link, LinkError
from hardware.protocol.codec import wire_time_s
from hardware.protocol.dialect import Dialect
from hardware.safety.guardian import Guardian
from khepera.errors import KheperaError
from khepera.models import RobotModel
from khepera.profile import nominal_profile
from khepera.robot import STOP, Arena, Readings, Robot, WheelSpeeds

_COUNTER_READS = 4
_CONFIRM_S = 0.3  # a stop that is unconfirmed for this long is repeated by the guardian
_TYPICAL_COUNTERS_BYTES = len("h,-1234567,-1234567\r\n")


class Evidence(NamedTuple):
    model: RobotModel | None  # None if the robot has shown only its layout
    reason: str


class SerialRobot(Robot):
    """Get one from `hardware.connection.connect`."""

    dialects: ClassVar[tuple[Dialect, ...]]
    guardian: Guardian | None = None
    seen: Evidence
    may_be_moving = True  # another program may have left it so
    _stopping, _expected_within_s = False, math.inf
    _raw: tuple[int, ...] | None  # the counters as last read
    _total: tuple[int, int]
    _counted_s: float

    def __init__(self, link: Link, dialect: Dialect, firmware: str) -> None:
        self.link, self.clock, self.dialect, self.firmware = link, link.clock, dialect, firmware
        self.port_name, self.baud = str(link.port.port), link.port.baudrate
        self.model, self.profile = dialect.model, nominal_profile(dialect.model)
        self.limit_speed(None)
        self._forget_counters()

    retries = property(lambda self: self.link.retries)
    reboots = property(lambda self: self.link.reboots)

    @property
    def arena(self) -> Arena | None:
        return getattr(self.link.port, "arena", None)

    def evidence_of_model(self) -> Evidence:
        return Evidence(self.dialect.model, "its version, and its number of sensors")

    def read(self, senses: Collection[str]) -> Readings:
        """Ask for these senses and no others."""
        replies = {name: self._reply(name) for name in self._questions(senses)}
        readings = Readings()
        for sense in (each for each in self.model.senses if each in senses):
            name, first = self.dialect.source(sense)
            readings[sense] = replies[name][first : first + self.model.senses[sense].count]
        return readings

    def _reply(self, name: str) -> tuple[int, ...]:
        return self.counters() if name == "counters" else self._ask(name)

    def apply(self, output: str, values: tuple[int, ...]) -> None:
        if output == "speeds":
            self._move("set_speeds", *(round(each * self.dialect.speed_scale) for each in values))
        else:
            self._ask(f"set_{output}", *values)

    def stop(self) -> None:
        """Stop the wheels, and see that the robot has heard."""
        try:
            if not self.link.in_step:  # the robot may hear us though we cannot hear it
                self.halt()
            self.drive(STOP)
        except LinkError as error:
            repeated = (
                " khepera keeps sending it in the background, until the robot confirms it or the "
                "port is gone. Your next khepera command takes over."
            )
            raise type(error)(
                f"{error} The robot did not confirm the order to stop: if it still moves, pick it "
                f"up and switch it off.{repeated if self.guardian else ''}"
            ) from None

    def halt(self) -> None:
        """Order a stop without waiting for the reply. Safe in the middle of another command."""
        self.link.tell(self.dialect["set_speeds"], STOP)

    def expect_within(self, seconds: float) -> None:
        self._expected_within_s = seconds
        self._brief_guardian()

    def speeds(self) -> WheelSpeeds:
        """The speeds that the robot measures."""
        return WheelSpeeds(*(round(s / self.dialect.speed_scale) for s in self._ask("speeds")))

    def counters(self) -> tuple[int, int]:
        """The wheel counters, carried on across a wrap and across a reboot."""
        raw, now_s = self._ask("counters"), self.clock.now()
        if self._raw is None or not self._within_reach(self._steps(raw), self._counted_s):
            raw, now_s = self._confirmed(raw), self.clock.now()
        left, right = self._steps(raw)
        self._total = self._total[0] + left, self._total[1] + right
        self._raw, self._counted_s, self._reboots = raw, now_s, self.link.reboots
        scale = self.dialect.count_scale
        return round(self._total[0] / scale), round(self._total[1] / scale)

    def set_counters(self, left: int = 0, right: int = 0) -> None:
        """A Khepera IV can only zero its counters."""
        if "zero_counters" in self.dialect.commands and left == right == 0:
            self._ask("zero_counters")
        else:
            self._ask("set_counters", *(round(c * self.dialect.count_scale) for c in (left, right)))
        self._forget_counters()

    def set_pwm(self, left: int, right: int) -> WheelSpeeds:
        """Power the motors with no speed control. Returns the power really applied."""
        full_power = (self.dialect["set_pwm"].takes or ())[0][-1]
        applied = self.gate.power(left, right, full_power)
        self._move("set_pwm", *applied)
        return WheelSpeeds(*applied)

    def set_led(self, led: int, on: bool) -> None:
        self._ask("set_led", led, int(on))

    def step_time_s(self, senses: Collection[str], top_speed: int) -> float:
        exchanges = len(self._questions(senses)) + bool(top_speed) * len(self.model.outputs)
        return self._wire_time_s(senses, top_speed, self.baud) + exchanges * self.link.latency_s

    def _wire_time_s(self, senses: Collection[str], top_speed: int, baud: int) -> float:
        size = 0
        orders = [f"set_{name}" for name in self.model.outputs if top_speed]
        for name in (*self._questions(senses), *orders):
            command = self.dialect[name]
            arguments = [max(-top_speed, each[0]) for each in command.takes or ()]
            size += len(command.encode(arguments))
            size += _TYPICAL_COUNTERS_BYTES if name == "counters" else command.longest_reply_bytes
        return wire_time_s(size, baud)

    def require_period(self, senses: Collection[str], top_speed: int, period_s: float) -> None:
        if (needed_s := self._wire_time_s(senses, top_speed, self.baud)) <= period_s:
            # Replies are seldom at their longest.
            if self.step_time_s(senses, top_speed) - needed_s / 4 <= period_s:
                return
            raise KheperaError(
                f"Each reply takes an extra {self.link.latency_s * 1000:.0f} ms, so the link "
                f"cannot carry a period of {period_s * 1000:g} ms. On a USB adapter, set the "
                "latency timer to 1 ms. Or read less: a log adds the wheel counters to each step."
            )
        bauds = sorted(self.dialect.bauds)
        enough = [b for b in bauds if self._wire_time_s(senses, top_speed, b) <= period_s]
        fix = (
            f"Restart the robot in a mode with {enough[0]} baud or more"
            if enough
            else "No rate of this robot can: use a longer period"
        )
        raise KheperaError(
            f"At {self.baud} baud a step takes up to {needed_s * 1000:.0f} ms on the wire, so the "
            f"link cannot carry a period of {period_s * 1000:g} ms. {fix}, or put the "
            "controller on the robot with `khepera flash`."
        )

    def _questions(self, senses: Collection[str]) -> Collection[str]:
        if isinstance(senses, str) or not self.model.senses.keys() >= set(senses):
            raise KheperaError(f"The senses are {', '.join(self.model.senses)}, not {senses!r}.")
        return dict.fromkeys(self.dialect.source(s)[0] for s in self.model.senses if s in senses)

    def _within_reach(self, steps: Iterable[int], since_s: float) -> bool:
        """No wheel turns faster, so a longer step means that a digit was lost or changed."""
        model, seconds = self.model, self.clock.now() - since_s + 0.1
        reach_mm = seconds * model.max_speed * model.speed_unit_mm_s
        return max(map(abs, steps)) / self.dialect.count_scale * model.count_mm <= reach_mm

    def _confirmed(self, raw: tuple[int, ...]) -> tuple[int, ...]:
        """Read the counters until two readings in a row agree."""
        for _ in range(_COUNTER_READS):
            before, before_s = raw, self.clock.now()
            raw = self._ask("counters")
            if self._within_reach(self._difference(raw, before), before_s):
                return raw
        raise LinkError(
            f"The wheel counters on {self.link.port.port} jump further than a wheel can turn. "
            "Check the cable with `khepera doctor`."
        )

    def _steps(self, raw: tuple[int, ...]) -> tuple[int, int]:
        restarted = self._reboots != self.link.reboots
        return self._difference(raw, (0, 0) if self._raw is None or restarted else self._raw)

    def _forget_counters(self) -> None:
        self._raw = None
        self._total = 0, 0
        self._counted_s, self._reboots = self.clock.now(), self.link.reboots

    def _ask(self, name: str, *arguments: object) -> tuple:
        return self.link.ask(self.dialect[name], arguments)

    def _move(self, name: str, left: int, right: int) -> None:
        self.may_be_moving = True  # even if the reply never comes
        self._stopping = name == "set_speeds" and left == right == 0
        self._brief_guardian()
        self._ask(name, left, right)
        if self._stopping:
            self.may_be_moving = self._stopping = False
            self._brief_guardian()

    def _brief_guardian(self) -> None:
        if self.guardian:
            stop = self.link.text_of(self.dialect["set_speeds"], STOP)
            self.guardian.brief(
                min(self._expected_within_s, _CONFIRM_S if self._stopping else math.inf),
                stop=stop if self.may_be_moving else "",
            )

    def _difference(self, after: tuple[int, ...], before: tuple[int, ...]) -> tuple[int, int]:
        return self.dialect.wrapped(after[0] - before[0]), self.dialect.wrapped(
            after[1] - before[1]
        )
