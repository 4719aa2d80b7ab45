from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hardware.commands.shared import Amount, Cable, Count
from hardware.link import Link
from hardware.mock.staging import what_the_mock_did
from hardware.onboard.m68k.emulator import emulator_installed, require_emulator
from hardware.onboard.m68k.messages import Message
from hardware.onboard.m68k.proof import where_to_start
from hardware.onboard.schedule import MAX_SECONDS, Schedule
from hardware.onboard.terminal import Terminal
from hardware.ports import is_mock, open_port
from hardware.serial_robot import SerialRobot
from khepera.adapt import adapted, require_layout
from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.files import require_new, write_new
from khepera.khc import load_controller
from khepera.models import KHEPERA1, KHEPERA3, KHEPERA4, robot_model
from khepera.profile import load_profile, nominal_profile
from khepera.terminal import Json, report, say

if TYPE_CHECKING:  # numba is slow to load, so whatever needs it waits until the refusals are past
    from hardware.onboard.m68k.image import Image

Report = tuple[dict[str, Any], list[str]]


def flash(
    file: str,
    /,
    *,
    port: str | None = None,
    output: Path | None = None,
    model: str | None = None,
    profile: Path | None = None,
    seconds: Amount = None,
    forever: bool = False,
    delay: float = Schedule.delay_s,
    store: bool = False,
    baud: Count = None,
    i2c: str | None = None,
    trace: bool = False,
    json: Json = False,
) -> None:
    """Put a controller on the robot's own processor, to run with the cable out.

    This has been tested on emulators, never on a robot. With --port mock:// an emulated Khepera II
    runs the machine code, and does the controller's own task once.

    Args:
        file: A .khc file, or builtin:TASK.
        port: A device such as /dev/ttyUSB0 or COM3, a pyserial URL, or mock://.
        output: Write the program to this new .s37 file, to send with any terminal program.
        model: The robot's model. No program for a khepera1 was found to check ours against.
        profile: The robot's profile, from `khepera calibrate`.
        seconds: Stop the wheels after this long. The default is 60.
        forever: Drive until the robot is switched off.
        delay: Seconds to wait before driving, so that you can let go.
        store: Replace the program in a Khepera II's flash memory. One source describes how.
        baud: The robot's baud rate. By default it is found by trying.
        i2c: A Khepera IV's I2C device. By default /dev/i2c-3, or else /dev/i2c-2.
        trace: Show all that crosses the wire, on stderr.
    """
    if (port is None) == (output is None):
        raise KheperaError("Give either --port, to flash a robot, or --output, to write a file.")
    if forever and seconds:
        raise KheperaError("--seconds sets a time limit and --forever lifts it. Give only one.")
    schedule = Schedule(delay, None if forever else seconds or Schedule.seconds)
    controller = load_controller(file)
    fitted = _for_stated_robot(controller, model, profile)
    _check_target(fitted, port, store, i2c)
    if port is None:
        _require_consent(fitted, bool(model or profile))
        result, lines = _write(fitted, schedule, output or Path())
    else:
        cable = Cable(port=port, baud=baud, model=model, profile=profile, trace=trace)
        result, lines = (
            _flash_linux(fitted, schedule, cable, i2c)
            if fitted.model == KHEPERA4
            else _flash_classic(controller, schedule, cable, store, one_episode=not seconds)
        )
    report(result, "\n".join(lines), json)


def _for_stated_robot(controller: Controller, model: str | None, path: Path | None) -> Controller:
    stated = robot_model(model) if model else controller.model
    require_layout(controller, stated)
    if path:
        profile = load_profile(path)
        if model and profile.model != model:
            raise KheperaError(f"{path} is for a {profile.model}, not a {model}. Drop --model.")
        return adapted(controller, profile)
    its_own = controller.origin.profile and stated == controller.model
    return controller if its_own else adapted(controller, nominal_profile(stated))


def _check_target(controller: Controller, port: str | None, store: bool, i2c: str | None) -> None:
    model = controller.model
    if model == KHEPERA3:
        raise KheperaError(
            "A Khepera III cannot be flashed: it runs programs only on a KoreBot board. "
            "`khepera export FILE --output controller.c` gives C to build for one."
        )
    if model == KHEPERA4 and (port is None or is_mock(port) or store):
        raise KheperaError(
            "A Khepera IV is flashed through its Linux console, so give its real --port, without "
            "--store. `khepera run --port mock://` tries the controller on a simulated one."
        )
    if i2c is not None and model != KHEPERA4:
        raise KheperaError(f"--i2c is for a Khepera IV, not a {model.name}. Leave it out.")
    if store and port is None:
        raise KheperaError("--store needs a Khepera II on a --port. Leave it out.")
    if store:
        say("The commands that store a program come from one third party, and are unconfirmed.")


def _require_consent(controller: Controller, stated: bool, reason: str = "") -> None:
    """`reason` is the robot's own evidence, if there is a robot."""
    if controller.model != KHEPERA1:
        return
    if not stated:
        raise KheperaError(
            f"The robot is a Khepera I ({reason or 'the controller is for one'}), whose load "
            "address and BIOS calls are unconfirmed. Add --model khepera1 to try anyway"
            f"{'' if reason else ', or --model khepera2 to adapt the controller to a II'}."
        )
    say("No Khepera I program was found to check against: its BIOS is taken to be the II's.")


def _write(controller: Controller, schedule: Schedule, output: Path) -> Report:
    if output.suffix.lower() not in (".s37", ".srec", ".mot", ".s"):
        raise KheperaError(
            f"The program is written as S-records, so end its name in .s37, not {output.name!r}. "
            "For C source, use `khepera export`."
        )
    require_new(output)
    from hardware.onboard.m68k.flash import checked_image

    image = checked_image(controller, schedule)
    write_new(output, b"".join(image.records()))
    result, lines = _described(image)
    lines += [
        f"Wrote {output}. In a terminal program, type `run sloader`, then send the file as text.",
        f"The robot then {schedule}.",
    ]
    if place := where_to_start(image.controller, image.proofs):
        lines.append(f"Start it {place}: it checks its sensors before it moves.")
    return result | {"output": str(output)}, lines


def _flash_classic(
    loaded: Controller, schedule: Schedule, cable: Cable, store: bool, one_episode: bool
) -> Report:
    if is_mock(cable.port):
        require_emulator()
    with cable.connect_for(loaded) as (robot, controller):
        if not store:  # which a Khepera I is refused
            reason = robot.seen.reason if robot.seen.model else ""
            _require_consent(controller, bool(cable.model or cable.profile), reason)
        from hardware.onboard.m68k.flash import flash

        if not robot.mock:
            say(f"Flashing a {robot.model.name}. It then {schedule}.")
        elif one_episode and schedule.seconds:
            task = robot.mock.body.task
            schedule = replace(schedule, seconds=min(task.steps * task.period_s, MAX_SECONDS))
        image, upload_s, timed_by_clock = flash(
            robot, controller, schedule, store=store, progress=_progress_bar
        )
        result, lines = _described(image)
        result |= {"upload_s": round(upload_s, 3), "stored": store, "clock_proven": timed_by_clock}
        memory = "flash memory" if store else "RAM"
        lines.append(f"Sent to {memory} in {upload_s:.1f} s at {robot.link.port.baudrate} baud.")
        if store:
            place = where_to_start(image.controller, image.proofs)
            lines.append(f"After a reset, `run user-flash` starts it again {place}".strip() + ".")
        if not timed_by_clock:
            lines.append("The BIOS's clock failed its check, so the period rests on an estimate.")
        if not robot.mock:
            return result, [*lines, f"The robot {schedule}. Reset it to use the cable again."]
        lines += ["The emulated robot drives by itself:", *_watch(robot, schedule, one_episode)]
        outcome, summary = what_the_mock_did(robot.mock, robot.clock.now())
    return result | outcome, [*lines, summary]


def _watch(robot: SerialRobot, schedule: Schedule, one_episode: bool) -> list[str]:
    """Lets the mock drive, with nothing sent to it, and gives a table of how that went."""
    assert robot.mock
    terminal, clock, body, rows = Terminal(robot.link), robot.clock, robot.mock.body, []
    start_s = clock.now() + schedule.delay_s
    limit_s = schedule.seconds or body.task.steps * body.task.period_s
    clock.sleep_until(start_s)
    over = False
    while not over:
        over = bool(terminal.expect(Message.FINISHED.encode(), 0))
        over |= (one_episode and body.finished) or clock.now() > start_s + limit_s + 1
        figures = {name: v for name, v in body.outcome.items() if not isinstance(v, list)}
        rows.append({"time_s": clock.now() - start_s, **body.pose._asdict(), **figures})
        clock.sleep_until(clock.now() + body.task.period_s)
    shown = [rows[i] for i in sorted({round(fifth * (len(rows) - 1) / 5) for fifth in range(6)})]
    return [
        "".join(f"{name:>13}" for name in rows[0]),
        *("".join(f"{value:13.1f}" for value in row.values()) for row in shown),
    ]


def _flash_linux(
    controller: Controller, schedule: Schedule, cable: Cable, i2c: str | None
) -> Report:
    from hardware.onboard.khepera4 import install

    buses = install.I2C_BUSES if i2c is None else [i2c]
    with open_port(cable.port, cable.baud or install.BAUD) as port:
        say(f"Flashing a {controller.model.name}. It then {schedule}.")
        link = Link(port, say if cable.trace else None)
        built, command = install.flash(
            link, controller, schedule, buses=buses, progress=_progress_bar
        )
    return {"model": controller.model.name, "built": built, "command": command}, [
        f"Built the program {built}, and started it. The robot {schedule}.",
        f"In its folder {install.FOLDER}, `./controller` stops it and `{command}` starts it again.",
    ]


def _described(image: "Image") -> Report:
    rehearsed, period_ms = emulator_installed(), image.controller.period_s * 1000
    result = {
        "model": image.controller.model.name,
        "bytes": len(image.data),
        "step_cycles": image.step_cycles,
        "rehearsed": rehearsed,
    }
    return result, [
        f"The program has {len(image.data):,} bytes. A step takes about {image.step_s * 1000:.1f} "
        f"ms of its {period_ms:g} ms at 16 MHz.",
        "In the emulator it gave the same wheel speeds as the controller."
        if rehearsed
        else 'It was not tried in the emulator first. In the checkout: pip install ".[emulator]"',
    ]


def _progress_bar(items: Sequence[Any]) -> Iterable[Any]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        items, "Uploading", console=console, transient=True, disable=not console.is_terminal
    )
