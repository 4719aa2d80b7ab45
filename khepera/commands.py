"""`khepera inspect`, `show` and `export`, which hand each kind of file to its own package."""

import json
import re
from collections import Counter
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec

from khepera.controller import Controller
from khepera.errors import KheperaError
from khepera.figures import save_figure
from khepera.files import require_new, unused_name, write_new
from khepera.khc import encode, load_controller
from khepera.kinds import Kind, kind_of
from khepera.profile import load_profile
from khepera.terminal import Json, Seed, as_lines, report


def inspect(file: str, /, *, json: Json = False) -> None:
    """Say what a controller, run, log or profile holds.

    Args:
        file: A .khc file, builtin:TASK, a run's folder, an MCAP log or a profile.
    """
    kind, path = kind_of(file), Path(file)
    if kind == Kind.CONTROLLER:
        facts = _describe(load_controller(file))
    elif kind == Kind.RUN:
        facts = resolve_name("evolve.overview:describe_run")(path)
    elif kind == Kind.LOG:
        facts = resolve_name("hardware.logs.summary:describe")(path)
    elif kind == Kind.PROFILE:
        facts = {"kind": "profile", **msgspec.to_builtins(load_profile(path))}
        sensors = facts["proximity"]
        facts["proximity"] = {name: [each[name] for each in sensors] for name in sensors[0]}
    else:
        raise _not_a(file, "controller, run, log or profile", "To see a task, use `khepera show`")
    report(facts, as_lines(facts), json)


def _describe(controller: Controller) -> dict[str, Any]:
    origin = msgspec.to_builtins(controller.origin)
    inputs: dict[str, list[int]] = {}
    for sense, sensor in dict.fromkeys(each[:2] for each in controller.inputs):
        inputs.setdefault(str(sense), []).append(sensor)
    return {
        "kind": "controller",
        "model": controller.model.name,
        "calibrated": bool(origin.pop("profile", None)),
        "period_s": controller.period_s,
        "top_speed": controller.top_speed,
        "top_speed_mm_s": controller.top_speed * controller.model.speed_unit_mm_s,
        "sensors": inputs,
        "nodes": Counter(node.kind.name.lower() for node in controller.nodes),
        "links": controller.link_count,
        "delayed_links": sum(link.delayed for node in controller.nodes for link in node.links),
        "bytes": len(encode(controller)),
        **origin,
        **({"revision": controller.origin.revision} if "fitness" in origin else {}),
    }


def _not_a(file: str, wanted: str, advice: str) -> KheperaError:
    if not Path(file).exists():
        return KheperaError(f"There is no file {file}. Check the path, or name builtin:TASK.")
    return KheperaError(f"{file} is not a {wanted}. {advice}.")


def show(
    path: str,
    /,
    *,
    output: Path | None = None,
    task: str | None = None,
    start: int | None = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Draw a controller at work, a run, a task, a world, a log or a profile.

    Args:
        path: A .khc file, builtin:TASK, a run's folder, a task's name or file, a .world file or
            PNG plan, an MCAP log or a profile.
        output: A new .png or .svg file or, for a controller or run, .gif. Default: a new PNG in
            this folder.
        task: Draw the controller in this task. Default: the one that it was evolved for.
        start: Draw only this start. Default: the first nine, or the first two seasons.
        seed: Chooses the noise.
    """
    kind = kind_of(path)
    output = output or _unused_picture_name(path)
    moves = kind in (Kind.CONTROLLER, Kind.RUN)
    _require_output(output, kind, (".png", ".svg", ".gif")[: 2 + moves])
    if task and not moves:
        raise KheperaError(f"--task goes with a controller, and {path} is a {kind}. Leave it out.")
    if kind == Kind.CONTROLLER:
        resolve_name("sim.drawing.show:show_controller")(path, output, start, seed, task)
    elif kind == Kind.RUN:
        resolve_name("evolve.overview:show_run")(path, output, start, seed, task)
    elif kind == Kind.TASK:
        resolve_name("sim.drawing.show:show_task")(path, output, start, seed)
    elif kind == Kind.LOG:
        save_figure(resolve_name("hardware.logs.plots:draw")(Path(path)), output)
    else:
        save_figure(resolve_name("hardware.calibration.picture:draw")(load_profile(path)), output)
    report({"output": str(output)}, f"Drew {output}.", json)


def _unused_picture_name(name: str) -> Path:
    stem = re.sub(r"^builtin:", "", Path(name).resolve().stem) or "picture"
    return unused_name(Path(f"{stem}.png"))


def _require_output(output: Path, kind: Kind, suffixes: tuple[str, ...]) -> None:
    if output.suffix.lower() not in suffixes:
        raise KheperaError(
            f"Cannot write a {kind} as {output.name}. End the name in {' or '.join(suffixes)}."
        )
    require_new(output)


def export(file: str, /, *, output: Path, json: Json = False) -> None:
    """Write a log as CSV, or a controller as C or JSON.

    Args:
        file: An MCAP log, a .khc file or builtin:TASK.
        output: A new file: .csv for a log, and .c or .json for a controller.
    """
    kind = kind_of(file)
    if kind == Kind.LOG:
        _require_output(output, kind, (".csv",))
        resolve_name("hardware.logs.table:export_csv")(Path(file), output)
    elif kind in (Kind.CONTROLLER, Kind.RUN):
        _require_output(output, kind, (".c", ".json"))
        as_c = output.suffix.lower() == ".c"
        write = resolve_name("hardware.onboard.c_export:to_c") if as_c else _to_json
        write_new(output, write(load_controller(file)).encode())
    else:
        raise _not_a(file, "controller or a log", "Give a .khc or an .mcap file")
    report({"output": str(output)}, f"Wrote {output}.", json)


def _to_json(controller: Controller) -> str:
    nodes = [
        node._asdict()
        | {"kind": node.kind.name.lower(), "links": [k._asdict() for k in node.links]}
        for node in controller.nodes
    ]
    fields = {
        "model": controller.model.name,
        "speed_unit_mm_s": controller.model.speed_unit_mm_s,
        "period_s": controller.period_s,
        "top_speed": controller.top_speed,
        "inputs": [each._asdict() for each in controller.inputs],
        "nodes": nodes,
        "wheels": controller.wheels,
        "origin": msgspec.to_builtins(controller.origin),
    }
    return json.dumps(fields, indent=1) + "\n"
