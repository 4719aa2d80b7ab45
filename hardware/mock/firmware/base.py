"""What any mock does with a command. A method answers the dialect's command of its name."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from hardware.mock.motors import Mode, Motors
from hardware.protocol.codec import Command
from hardware.protocol.dialect import Dialect
from khepera.robot import Sense

Values = Sequence[object]  # of a reply or, as bytes, the whole of one that has another form


class Firmware:
    dialect: Dialect
    old_dialect: Dialect | None = None
    banner = b""
    unknown_reply = bad_arguments_reply = b"$\r\n"
    queues_commands = takes_words = False
    version_fields: Values = ()
    # Commands that the host never sends, but that other people's programs may.
    extras: ClassVar[dict[str, Command]] = {}

    def __init__(self, motors: Motors, old: bool = False) -> None:
        self.dialect = (old and self.old_dialect) or self.dialect
        self.motors, self.body = motors, motors.body
        self._by_letter = {
            command.letter.encode(): (command, self._handler(name))
            for name, command in {**self.dialect.commands, **self.extras}.items()
        }
        self._floor_follows_ring = self.dialect.source(Sense.FLOOR)[0] == "proximity"
        self.now_s = 0.0
        self.dead_sensor: int | None = None
        self.reset()

    def reset(self) -> None:
        self.motors.reset()
        self.leds = [0] * 8
        self._stamp_zero_s = self.now_s

    def answer(self, line: bytes) -> bytes | None:
        """The reply to one line, or None if it is no command of this model."""
        found = self._by_letter.get(line.rstrip(b" ").partition(b",")[0])
        if not found:
            return None
        command, handler = found
        if (arguments := command.decode(line)) is None:
            return self.bad_arguments_reply
        values = handler(*arguments)
        return values if isinstance(values, bytes) else command.encode_reply(values or ())

    def _handler(self, name: str) -> Callable[..., Values | None]:
        """The model's other channels need no method. Any other command without one is an error."""
        model, output = self.body.model, name.removeprefix("set_")
        if name in (each.name for each in model.other_senses):
            return lambda: self.body.read({name})[name]
        if output in (each.name for each in model.other_outputs):
            return lambda *values: self.body.apply(output, values)
        return getattr(self, name)

    def acknowledge(self, *_: int) -> None:
        """For a setting that has no effect on a simulation."""

    def version(self) -> Values:
        return self.version_fields

    def set_speeds(self, left: int, right: int) -> None:
        self.motors.set_speeds(left / self.dialect.speed_scale, right / self.dialect.speed_scale)

    def speeds(self) -> Values:
        return [round(speed * self.dialect.speed_scale) for speed in self.body.wheel_speeds]

    def set_pwm(self, left: int, right: int) -> None:
        gain = self.body.model.max_speed / (self.dialect["set_pwm"].takes or ())[0][-1]
        self.motors.set_speeds(left * gain, right * gain, Mode.PWM)

    def move_to(self, left: int, right: int) -> None:
        self.motors.move_to(left / self.dialect.count_scale, right / self.dialect.count_scale)

    def counters(self) -> Values:
        return [
            self.dialect.wrapped(round(c * self.dialect.count_scale)) for c in self.motors.counters
        ]

    def set_counters(self, left: int, right: int) -> None:
        self.motors.set_counters(left / self.dialect.count_scale, right / self.dialect.count_scale)

    def reset_motors(self) -> None:
        self.motors.stalled = False
        self.motors.set_speeds(0, 0)

    def set_led(self, led: int, action: int) -> None:
        self.leds[led] = 1 - self.leds[led] if action == 2 else action

    def proximity(self) -> Values:
        readings = self.body.read((Sense.PROXIMITY, Sense.FLOOR))
        ring = (0 if i == self.dead_sensor else v for i, v in enumerate(readings.proximity))
        return *ring, *(readings.floor if self._floor_follows_ring else ())

    def light(self) -> Values:
        shaded = len(self.body.model.floor_sensors_mm) * self._floor_follows_ring
        return self.body.read((Sense.LIGHT,)).light + (self.body.profile.light.dark,) * shaded

    def floor(self) -> Values:
        return self.body.read((Sense.FLOOR,)).floor
