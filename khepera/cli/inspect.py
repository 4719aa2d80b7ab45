from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from hardware.logs.summary import describe as describe_log
from khepera.cli.kinds import Kind, best_of, kind_of, not_a, require_shipped
from khepera.controller import Controller
from khepera.khc import SETTINGS, encode, load_controller
from khepera.profile import load_profile
from khepera.terminal import Json, as_lines, report


def inspect(file: str, /, *, model: str | None = None, json: Json = False) -> None:
    """Say what a controller, run, log or profile holds.

    Args:
        file: A .khc file, builtin:TASK, a run's folder, an MCAP log or a profile.
        model: Whose builtin:TASK, such as khepera4 or epuck. Default: khepera2.
    """
    require_shipped(file, model)
    kind, path = kind_of(file), Path(file)
    if kind == Kind.CONTROLLER:
        facts = _describe(load_controller(file, model))
    elif kind == Kind.RUN:
        facts = _describe_run(path)
    elif kind == Kind.LOG:
        facts = describe_log(path)
    elif kind == Kind.PROFILE:
        facts = {"kind": "profile", **msgspec.to_builtins(load_profile(path))}
        sensors = facts["proximity"]
        facts["proximity"] = {name: [each[name] for each in sensors] for name in sensors[0]}
    else:
        raise not_a(file, "controller, run, log or profile", "To see a task, use `khepera show`")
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


def _describe_run(folder: Path) -> dict[str, Any]:
    from evolve.settings import load_settings

    origin = load_controller(best_of(folder)).origin
    stored = load_settings(folder / SETTINGS)
    settings = msgspec.to_builtins(stored) | (
        {"parent": stored.parent.record} if stored.parent else {}
    )
    best = {name: getattr(origin, name) for name in ("seed", "generations", "fitness", "revision")}
    settings.pop("profile", None)
    return {"kind": "run", **settings, "best": best}
