from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hardware.link import Link
from hardware.onboard.m68k.emulator import emulator_installed, require_emulator
from hardware.onboard.m68k.onlooker import watch
from hardware.onboard.m68k.proof import where_to_start
from hardware.onboard.schedule import MAX_SECONDS, Schedule
from hardware.onboard.targets import (
    require_as_seen,
    require_consent,
    require_rom_loader,
    require_target,
)
from hardware.ports import open_port
from khepera.adapt import suited
from khepera.cli.cable import Amount, Cable, OptionalCable, verdict
from khepera.controller import Controller
from khepera.errors import KheperaError, an
from khepera.files import require_new, write_new
from khepera.khc import is_shipped, load_controller
from khepera.profile import load_profile, stated_model
from khepera.terminal import Json, report, say, upload_bar

if TYPE_CHECKING:  # numba is slow to load, so whatever needs it waits until the refusals are past
    from hardware.onboard.m68k.image import Image

Report = tuple[dict[str, Any], list[str]]


def flash(
    file: str,
    /,
    *,
    cable: OptionalCable = OptionalCable(),  # noqa: B008
    output: Path | None = None,
    seconds: Amount = None,
    forever: bool = False,
    delay: float = Schedule.delay_s,
    store: bool = False,
    i2c: str | None = None,
    json: Json = False,
) -> None:
    """Put a controller on the robot's own processor, to run with the cable out.

    This has been tested on emulators, never on a robot. With --port mock:// an emulated Khepera II
    runs the machine code, and does the controller's own task once.

    Args:
        file: A .khc file, or builtin:TASK for the shipped one that suits the robot.
        output: Write the program to this new .s37 file, to send with any terminal program.
        seconds: Stop the wheels after this long. The default is 60.
        forever: Drive until the robot is switched off.
        delay: Seconds to wait before driving, so that you can let go.
        store: Replace the program in a Khepera II's flash memory. One source describes how.
        i2c: A Khepera IV's I2C device. By default /dev/i2c-3, or else /dev/i2c-2.
    """
    if bool(cable.port) == bool(output):
        raise KheperaError("Give either --port, to flash a robot, or --output, to write a file.")
    if forever and seconds:
        raise KheperaError("--seconds sets a time limit and --forever lifts it. Give only one.")
    schedule = Schedule(delay, None if forever else seconds or Schedule.seconds)
    profile = load_profile(cable.profile) if cable.profile else None
    stated = stated_model(cable.model, profile)
    controller = load_controller(file, stated)
    fitted = suited(controller, stated or controller.model, profile)
    require_target(fitted.model, cable.port, store, i2c)
    if output:
        require_consent(fitted.model, bool(stated), "the controller is for one")
        result, lines = _write(fitted, schedule, output)
    elif fitted.model.loader == "console":
        result, lines = _flash_linux(fitted, schedule, cable, i2c)
    else:
        result, lines = _flash_classic(file, controller, schedule, cable, store, not seconds)
    report(result, "\n".join(lines), json)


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
    file: str,
    controller: Controller,
    schedule: Schedule,
    cable: Cable,
    store: bool,
    one_episode: bool,
) -> Report:
    with cable.connect(controller=controller, clock="virtual") as robot:
        if arena := robot.arena:
            require_emulator()
        require_as_seen(robot)
        if is_shipped(file):  # only now is the robot known
            require_rom_loader(robot.model)
            controller = load_controller(file, robot.model)
        if not store:  # which such a model is refused
            model = robot.model if robot.model_known else controller.model
            require_consent(model, bool(cable.model or cable.profile), robot.seen.reason)
        from hardware.onboard.m68k.flash import flash

        if not arena:
            say(f"Flashing {an(robot.model.name)}. It then {schedule}.")
        elif one_episode and schedule.seconds:
            task = arena.task
            schedule = replace(schedule, seconds=min(task.steps * task.period_s, MAX_SECONDS))
        image, upload_s, timed_by_clock = flash(
            robot, controller, schedule, store=store, progress=upload_bar
        )
        result, lines = _described(image)
        result |= {"upload_s": round(upload_s, 3), "stored": store, "clock_proven": timed_by_clock}
        memory = "flash memory" if store else "RAM"
        lines.append(f"Sent to {memory} in {upload_s:.1f} s at {robot.baud} baud.")
        if store:
            place = where_to_start(image.controller, image.proofs)
            lines.append(f"After a reset, `run user-flash` starts it again {place}".strip() + ".")
        if not timed_by_clock:
            lines.append("The BIOS's clock failed its check, so the period rests on an estimate.")
        if not arena:
            return result, [*lines, f"The robot {schedule}. Reset it to use the cable again."]
        lines += ["The emulated robot drives by itself:", *watch(robot, schedule, one_episode)]
        outcome, summary = verdict(robot)
    return result | outcome, [*lines, summary]


def _flash_linux(
    controller: Controller, schedule: Schedule, cable: Cable, i2c: str | None
) -> Report:
    from hardware.onboard.khepera4 import install

    buses = install.I2C_BUSES if i2c is None else [i2c]
    with open_port(cable.port, cable.baud or install.BAUD) as port:
        if hasattr(port, "arena"):
            raise KheperaError("A simulated robot has no Linux console. Try `khepera run` on it.")
        say(f"Flashing {an(controller.model.name)}. It then {schedule}.")
        link = Link(port, say if cable.trace else None)
        built, command = install.flash(link, controller, schedule, buses=buses, progress=upload_bar)
    return {"model": controller.model.name, "built": built, "command": command}, [
        f"Built the program {built}, and started it. The robot {schedule}.",
        f"In its folder {install.FOLDER}, `./controller` stops it and `{command}` starts it again.",
    ]


def _described(image: Image) -> Report:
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
