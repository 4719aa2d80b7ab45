import json
from pathlib import Path

import msgspec

from hardware.logs.table import export_csv
from khepera.cli.kinds import Kind, kind_of, not_a, require_output, require_shipped
from khepera.controller import Controller
from khepera.files import write_new
from khepera.khc import load_controller
from khepera.terminal import Json, report


def export(file: str, /, *, output: Path, model: str | None = None, json: Json = False) -> None:
    """Write a log as CSV, or a controller as C or JSON.

    Args:
        file: An MCAP log, a .khc file or builtin:TASK.
        output: A new file: .csv for a log, and .c or .json for a controller.
        model: Whose builtin:TASK, such as khepera4 or epuck. Default: khepera2.
    """
    require_shipped(file, model)
    kind = kind_of(file)
    if kind == Kind.LOG:
        require_output(output, kind, (".csv",))
        export_csv(Path(file), output)
    elif kind in (Kind.CONTROLLER, Kind.RUN):
        require_output(output, kind, (".c", ".json"))
        from hardware.onboard.c_export import to_c

        write = to_c if output.suffix.lower() == ".c" else _to_json
        write_new(output, write(load_controller(file, model)).encode())
    else:
        raise not_a(file, "controller or a log", "Give a .khc or an .mcap file")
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
        "wheels": controller.outputs[:2],
        "other_outputs": controller.outputs[2:],
        "origin": msgspec.to_builtins(controller.origin),
    }
    return json.dumps(fields, indent=1) + "\n"
