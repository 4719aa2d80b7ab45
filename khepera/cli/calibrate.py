import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from hardware.calibration import guided
from hardware.calibration.manoeuvre import LostCountError
from hardware.calibration.wall import Calibration, import_table, measure_wall
from khepera.cli.cable import Cable
from khepera.errors import KheperaError
from khepera.figures import save_figure
from khepera.files import require_new, unused_name, write_atomically, write_new
from khepera.models import robot_model
from khepera.profile import Profile
from khepera.robot import Robot
from khepera.terminal import Count, Json, report, say

_TRIES = 3


def calibrate(
    *,
    out: Path,
    port: str | None = None,
    sam: Path | None = None,
    yes: bool = False,
    model: str | None = None,
    baud: Count = None,
    trace: bool = False,
    json: Json = False,
) -> None:
    """Measure one robot into a profile, and draw the fit beside it.

    Set the robot's nose against a flat wall of your arena. It backs off and spins for a minute.

    Args:
        out: A new .toml file for the profile.
        port: A device such as /dev/ttyUSB0 or COM3, a pyserial URL, or mock://.
        sam: Take the readings from this Evorobot table of a wall, in place of a robot.
        yes: Start at once, and skip the lamp and floor steps, which need a person.
        model: Such as khepera2 or epuck. By default it is found by asking.
        baud: The robot's baud rate. By default it is found by trying.
        trace: Show all that crosses the wire, on stderr.
    """
    _require_profile_path(out)
    if port and not sam:
        result = _from_robot(Cable(port=port, baud=baud, model=model, trace=trace), out, yes)
    elif sam and not port:
        result = import_table(sam, robot_model(model) if model else None)
        write_new(out, result.profile.to_toml())
    else:
        raise KheperaError("Give either --port, to measure a robot, or --sam, to import a table.")

    from hardware.calibration.picture import draw

    picture = unused_name(out.with_suffix(".png"))
    save_figure(draw(result.profile, result.sweep), picture)
    _report(result, out, picture, json)


def _require_profile_path(out: Path) -> None:
    """Find out now, not after a minute of measuring."""
    if out.suffix.lower() != ".toml":
        raise KheperaError(f"A profile is a TOML file. End the name {out} in .toml.")
    require_new(out)
    write_new(out, b"")
    out.unlink()


def _from_robot(cable: Cable, out: Path, yes: bool) -> Calibration:
    with cable.connect(task="wall", clock="virtual") as robot:
        if not yes:
            _ask("Set the robot's nose against a flat wall, with 20 cm clear around it", "")
        say("The robot backs off and spins, for about a minute. Ctrl-C stops it.")
        result = measure_wall(robot)
        write_new(out, result.profile.to_toml())
        if yes:
            return result
        say(f"The wall is measured, and saved in {out}. The lamp and the floor are optional.")
        for name, measure in (("light", guided.measure_light), ("floor", guided.measure_floor)):
            if found := _tried(partial(measure, robot, _person(robot))):
                result = result._replace(profile=replace(result.profile, **{name: found}))
                write_atomically(out, result.profile.to_toml())
    return result


def _tried[T](measure: Callable[[], T]) -> T | None:
    for _ in range(_TRIES):
        try:
            return measure()
        except (guided.NoContrastError, LostCountError) as failure:
            say(str(failure))
    say("That step is left out, and the profile keeps a typical robot's values for it.")
    return None


def _ask(request: str, choice: str) -> str:
    say(f"{request}. Then press Enter{choice}.")
    answer = sys.stdin.readline()
    if not answer and not choice:
        raise KheperaError("There is nobody to ask: the input has ended. Add --yes to go ahead.")
    return answer


def _person(robot: Robot) -> guided.Person:
    def asked(step: guided.Step) -> bool:
        answer = _ask(step, ", or type s and Enter to skip this")
        if not answer or answer.strip().lower().startswith(("s", "n")):
            return False
        return not robot.arena or guided.lend_a_hand(robot.arena, step)

    return asked


def _report(result: Calibration, out: Path, picture: Path, as_json: bool) -> None:
    profile, dead = result.profile, result.dead_sensors
    facts = {
        "model": profile.model,
        "wheel_base_mm": profile.wheel_base_mm,
        "latency_s": profile.latency_s,
        "offsets": [sensor.offset for sensor in profile.proximity],
        "errors": [round(each, 4) for each in result.errors],
        "dead_sensors": dead,
        "profile": str(out),
        "picture": str(picture),
    }
    lines = [
        f"This {profile.model} has a wheel base of {profile.wheel_base_mm:.1f} mm and a latency "
        f"of {profile.latency_s * 1000:.0f} ms.",
        _table(profile, result.errors),
        *(f"Sensor {index} is dead: it did not respond to the wall." for index in dead),
        f"Saved {out}, and the fit as {picture}. Give `--profile {out}` to run, flash or evolve.",
    ]
    report(facts, "\n".join(lines), as_json)


def _table(profile: Profile, errors: tuple[float, ...]) -> str:
    rows = (
        f"{index:6} {s.offset:7.0f} {s.gain:7.0f} {s.falloff_mm:11.1f} {s.threshold:10.0f} "
        f"{s.bearing_deg:12.0f} {s.noise:6.1f} {error:10.1%}"
        for index, (s, error) in enumerate(zip(profile.proximity, errors, strict=True))
    )
    header = "sensor  offset    gain  falloff_mm  threshold  bearing_deg  noise  fit error"
    return "\n".join([header, *rows])
