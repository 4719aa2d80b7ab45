"""A Khepera on a serial link: what all four models can do."""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from hardware.link import Link, LinkError
from hardware.protocol.codec import wire_time_s
from hardware.protocol.dialects import Dialect, wrapped
from hardware.safety.gate import Gate
from hardware.safety.guardian import Guardian
from khepera.errors import KheperaError
from khepera.models import RobotModel
from khepera.profile import nominal_profile
from khepera.robot import STOP, Readings, Sense, WheelSpeeds

if TYPE_CHECKING:
    from hardware.mock.device import MockDevice

_COUNTER_READS = 4
_CONFIRM_S = 0.3  # a stop that is unconfirmed for this long is repeated by the guardian
_TYPICAL_COUNTERS_BYTES = len("h,-1234567,-1234567\r\n")


class Evidence(NamedTuple):
    model: RobotModel | None  # None if the robot has shown only its layout
    reason: str


class SerialRobot:
    """Satisfies `khepera.robot.Robot`. Get one from `hardware.connection.connect`."""

    _raw: tuple[int, ...] | None  # the counters as last read
    _total: tuple[int, int]
    _counted_s: float

    def __init__(
        self, link: Link, dialect: Dialect, firmware: str, guardian: Guardian | None = None
    ) -> None:
        self.link, self.clock, self.dialect, self.firmware = link, link.clock, dialect, firmware
        self.model, self.profile = dialect.model, nominal_profile(dialect.model)
        self.model_stated = self.profile_stated = False
        self.seen: Evidence = Evidence(None, "")
        self.gate, self.guardian = Gate(self.model), guardian
        self.stalls = 0  # times that a blocked wheel switched the motors off
        self.mock: MockDevice | None = getattr(link.port, "device", None)  # behind mock://
        self.may_be_moving = True  # another program may have left it so
        self._stopping, self._expected_within_s = False, math.inf
        self._forget_counters()

    def evidence_of_model(self) -> Evidence:
        return Evidence(self.dialect.model, "its replies to B and N")

    def read(self, senses: Collection[Sense]) -> Readings:
        """Ask for these senses and no others."""
        ring = self.model.ring_size
        infrared = self._ask("proximity") if "proximity" in self._questions(senses) else ()
        return Readings(
            infrared[:ring] if Sense.PROXIMITY in senses else (),
            self._ask("light")[:ring] if Sense.LIGHT in senses else (),
            self._floor(infrared) if Sense.FLOOR in senses else (),
            self.counters() if Sense.COUNTERS in senses else (),
        )

    def drive(self, speeds: WheelSpeeds) -> WheelSpeeds:
        """Hold these speeds until told otherwise. Returns them as the gate let them through."""
        applied = self.gate.speeds(*speeds)
        self._move("set_speeds", *(round(s * self.dialect.speed_scale) for s in applied))
        return applied

    def limit_speed(self, max_speed: int | None) -> None:
        """Set the gate's limit for the orders that follow, in speed units."""
        self.gate = Gate(self.model, max_speed)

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
        """Have the guardian stop the wheels whenever this long passes with no call or order."""
        self._expected_within_s = seconds
        self._brief_guardian()

    def speeds(self) -> WheelSpeeds:
        """The speeds that the robot measures."""
        return WheelSpeeds(*(round(s / self.dialect.speed_scale) for s in self._ask("speeds")))

    def counters(self) -> tuple[int, int]:
        """The wheel counters, carried on across a 32-bit wrap and across a reboot."""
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
        return applied

    def set_led(self, led: int, on: bool) -> None:
        self._ask("set_led", led, int(on))

    def step_time_s(self, senses: Collection[Sense], top_speed: int) -> float:
        """How long the link takes to read these senses and, if `top_speed`, to drive."""
        waits_s = (len(self._questions(senses)) + bool(top_speed)) * self.link.latency_s
        return self._wire_time_s(senses, top_speed, self.link.port.baudrate) + waits_s

    def _wire_time_s(self, senses: Collection[Sense], top_speed: int, baud: int) -> float:
        size = 0
        for name in self._questions(senses):
            command = self.dialect[name]
            size += len(command.encode([0] * len(command.takes or ())))
            size += _TYPICAL_COUNTERS_BYTES if name == "counters" else command.longest_reply_bytes
        if top_speed:
            order = self.dialect["set_speeds"]
            size += len(order.encode((-top_speed, -top_speed))) + order.longest_reply_bytes
        return wire_time_s(size, baud)

    def require_period(self, senses: Collection[Sense], top_speed: int, period_s: float) -> None:
        """Refuse a period that the link cannot carry."""
        baud = self.link.port.baudrate
        if (needed_s := self._wire_time_s(senses, top_speed, baud)) <= period_s:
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
            f"At {baud} baud a step takes up to {needed_s * 1000:.0f} ms on the wire, so the "
            f"link cannot carry a period of {period_s * 1000:g} ms. {fix}, or put the "
            "controller on the robot with `khepera flash`."
        )

    def _questions(self, senses: Collection[Sense]) -> set[str]:
        floor = "analog" if "analog" in self.dialect.commands else "proximity"
        with suppress(ValueError):
            return {floor if sense == Sense.FLOOR else Sense(sense).value for sense in senses}
        raise KheperaError(f"The senses are {', '.join(Sense)}, not {senses!r}.")

    def _floor(self, infrared: tuple[int, ...]) -> tuple[int, ...]:
        if "analog" in self.dialect.commands:
            return self._ask("analog", self.profile.floor.channel)
        return infrared[self.model.ring_size :][: len(self.model.floor_sensors_mm)]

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
            if self._within_reach(_difference(raw, before), before_s):
                return raw
        raise LinkError(
            f"The wheel counters on {self.link.port.port} jump further than a wheel can turn. "
            "Check the cable with `khepera doctor`."
        )

    def _steps(self, raw: tuple[int, ...]) -> tuple[int, int]:
        restarted = self._reboots != self.link.reboots
        return _difference(raw, (0, 0) if self._raw is None or restarted else self._raw)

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
            self.guardian.brief(
                min(self._expected_within_s, _CONFIRM_S if self._stopping else math.inf),
                stop=self.dialect.stop_line if self.may_be_moving else "",
            )


def _difference(after: tuple[int, ...], before: tuple[int, ...]) -> tuple[int, int]:
    return wrapped(after[0] - before[0]), wrapped(after[1] - before[1])
