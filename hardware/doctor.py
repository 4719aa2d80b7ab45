"""Examines a robot and its link without moving it."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from hardware.loop import ControlLoop, Sample
from hardware.serial_robot import SerialRobot
from khepera.robot import Sense

_PINGS = 20
_SAMPLES = 30
_SLOW_S = 0.008  # half of an FTDI adapter's default latency timer
_RESPONSE = 0.15  # of full scale: the rise that a finger causes, and noise does not


def examine(robot: SerialRobot, sweep_s: float | None = None) -> dict[str, Any]:
    """With `sweep_s`, someone passes a finger round the ring for that long, testing each sensor."""
    link, clock = robot.link, robot.clock
    round_trips_s = []
    for _ in range(_PINGS):
        start_s = clock.now()
        robot.speeds()
        round_trips_s.append(clock.now() - start_s)
    samples: list[Sample] = []
    # The sensors are refreshed only every few tens of milliseconds.
    ControlLoop(robot, {Sense.PROXIMITY}, 0.035).run(
        lambda _: None, steps=None if sweep_s else _SAMPLES, seconds=sweep_s, observe=samples.append
    )
    columns = list(zip(*(sample.readings.proximity for sample in samples), strict=True))
    rest = robot.read({Sense.LIGHT, Sense.FLOOR})
    verdicts = _verdicts(columns, robot.model.full_scale, swept=bool(sweep_s))
    findings = {
        "port": robot.port_name,
        "baud": robot.baud,
        "layout": robot.model.layout,
        "model": (robot.seen.model or robot.model).name,
        "model_evidence": robot.seen.reason,
        "firmware": robot.firmware,
        "round_trip_ms": round(median(round_trips_s) * 1000, 2),
        "latency_ms": round(link.latency_s * 1000, 2),
        "retries": link.retries,
        "reboots": link.reboots,
        "sensors": [
            {"mount_deg": mount, "low": min(c), "high": max(c), "light": light, "verdict": verdict}
            for mount, c, light, verdict in zip(
                robot.model.mounts_deg, columns, rest.light, verdicts, strict=True
            )
        ],
        "floor": list(rest.floor),
        "dead_sensors": [i for i, verdict in enumerate(verdicts) if verdict == "dead"],
    }
    return findings | {"problems": list(_problems(robot, verdicts, swept=bool(sweep_s)))}


def _verdicts(columns: list[tuple[int, ...]], full_scale: int, swept: bool) -> list[str]:
    spreads = [max(column) - min(column) for column in columns]
    # A live sensor flickers. If none does, only one that sits at zero by itself stands out.
    flicker = sum(map(bool, spreads)) >= len(columns) / 2
    lit = sum(map(any, columns)) >= len(columns) / 2

    def verdict(column: tuple[int, ...], spread: int) -> str:
        if min(column) >= 0.99 * full_scale:
            return "saturated"
        if swept:
            return "ok" if spread >= _RESPONSE * full_scale else "dead"
        return "dead" if not spread and (flicker or (lit and not column[0])) else "ok"

    return list(map(verdict, columns, spreads, strict=True))


def _problems(robot: SerialRobot, verdicts: list[str], swept: bool) -> Iterator[str]:
    link = robot.link
    for index, verdict in enumerate(verdicts):
        if verdict == "saturated":
            yield f"Sensor {index} is at full scale. Move the robot into the open and try again."
        elif verdict == "dead" and swept:
            yield f"Sensor {index} did not respond. If your finger passed it, it is dead."
        elif verdict == "dead":
            yield f"Sensor {index} never changed, so it may be dead. Confirm with --sweep 10."
    if link.retries:
        yield f"{link.retries} replies were bad or missing. Check the cable and its plugs."
    if link.reboots:
        yield "The robot rebooted. Check its battery or power supply."
    if link.latency_s > _SLOW_S:
        yield (
            f"Each reply takes an extra {link.latency_s * 1000:.0f} ms. On a USB adapter, set "
            "the latency timer to 1 ms."
        )
    if link.port.baudrate < 38400:
        yield f"{link.port.baudrate} baud is slow for control. Restart the robot at 38400."
