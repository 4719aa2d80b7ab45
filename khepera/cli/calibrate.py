import dataclasses
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from hardware.calibration import guided
from hardware.calibration.manoeuvre import LostCountError
from hardware.calibration.wall import Calibration, import_table, measure_wall
from khepera.cli.cable import Cable
from khepera.cli.logged import UNKNOWN, Whereabouts, logged_controller, logged_task
from khepera.errors import KheperaError
from khepera.figures import save_figure
from khepera.files import require_new, unused_name, write_atomically, write_new
from khepera.models import robot_model
from khepera.profile import Profile, load_profile
from khepera.robot import Robot
from khepera.terminal import Count, Json, report, say

_TRIES = 3


def calibrate(
    *,
    out: Path,
    port: str | None = None,
    sam: Path | None = None,
    log: Path | None = None,
    task: str | None = None,
    profile: Path | None = None,
    where: Whereabouts = UNKNOWN,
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
        log: Fit the robot to this log of an ordinary drive, in place of a wall.
        task: The arena of that drive.
        profile: The first guess for that fit. Default: the log's own.
        yes: Start at once, and skip the lamp and floor steps, which need a person.
        model: Such as khepera2 or epuck. By default it is found by asking.
        baud: The robot's baud rate. By default it is found by trying.
        trace: Show all that crosses the wire, on stderr.
    """
    _require_profile_path(out)
    if [port, sam, log].count(None) != 2:
        raise KheperaError(
            "Give either --port, to measure a robot, --log, to fit a drive, or --sam, to import a "
            "table."
        )
    if log:
        report(*_from_drive(log, task, profile, where, out), json)
        return
    if task or profile or where != UNKNOWN:
        raise KheperaError("--task, --profile, --pose and --tracker go with --log. Leave them out.")
    if sam:
        result = import_table(sam, robot_model(model) if model else None)
        write_new(out, result.profile.to_toml())
    elif port:
        result = _from_robot(Cable(port=port, baud=baud, model=model, trace=trace), out, yes)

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


def _from_drive(
    path: Path, name: str | None, guess: Path | None, where: Whereabouts, out: Path
) -> tuple[dict[str, Any], str]:
    from hardware.calibration.from_drive import fit_log
    from hardware.logs.reader import read_log
    from sim.drawing.route import draw_route

    log = read_log(path)
    task = logged_task(log, name, load_profile(guess) if guess else None)
    say("Finding the robot's path, and fitting the robot to it.")
    profile, undetermined, (track,), (drive,) = fit_log(
        log, task, where.start_in(task), where.tracker
    )
    write_new(out, profile.to_toml())
    fitted, picture = (
        dataclasses.replace(task, profile=profile).under(),
        unused_name(out.with_suffix(".png")),
    )
    figure = draw_route(fitted, drive, track, logged_controller(path, log, task), path.name)
    save_figure(figure, picture)
    asymmetry = profile.wheels.asymmetry
    facts = {
        "model": profile.model,
        "wheel_base_mm": profile.wheel_base_mm,
        "asymmetry": asymmetry,
        "motor_lag_s": profile.motor_lag_s,
        "latency_s": profile.latency_s,
        "gains": [sensor.gain for sensor in profile.proximity],
        "bearings_deg": [sensor.bearing_deg for sensor in profile.proximity],
        "undetermined": undetermined,
        "profile": str(out),
        "picture": str(picture),
    }
    lines = [
        f"This {profile.model}'s {'right' if asymmetry > 0 else 'left'} wheel rolls "
        f"{abs(asymmetry):.1%} further than the other, and its wheel base is "
        f"{profile.wheel_base_mm:.1f} mm.",
        f"Its motors lag by {profile.motor_lag_s * 1000:.0f} ms, after a latency of "
        f"{profile.latency_s * 1000:.0f} ms.",
        _table(profile),
        f"The drive could not determine {', '.join(undetermined)}. The first guess stands for them."
        if undetermined
        else "The drive determined every one of these figures.",
        f"Saved {out}, and the path as {picture}. Give `--profile {out}` to run, flash or evolve.",
    ]
    return facts, "\n".join(lines)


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


def _table(profile: Profile, errors: tuple[float, ...] = ()) -> str:
    rows = (
        f"{index:6} {s.offset:7.0f} {s.gain:7.0f} {s.falloff_mm:11.1f} {s.threshold:10.0f} "
        f"{s.bearing_deg:12.0f} {s.noise:6.1f}" + (f" {errors[index]:10.1%}" if errors else "")
        for index, s in enumerate(profile.proximity)
    )
    header = "sensor  offset    gain  falloff_mm  threshold  bearing_deg  noise"
    return "\n".join([header + "  fit error" * bool(errors), *rows])
