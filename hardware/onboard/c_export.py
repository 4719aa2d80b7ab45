"""Writes a controller as one C99 file."""

import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import PurePath
from string import Template

from khepera.controller import LARGEST, SMALLEST, TANH_LIMIT, Controller, Kind
from khepera.errors import an
from khepera.network import pruned


def to_c(controller: Controller) -> str:
    """A state struct, `khepera_reset` and `khepera_step`, which give the host's wheel speeds."""
    controller = pruned(controller)
    model, inputs, nodes = controller.model, controller.inputs, controller.nodes
    others = (f"{each.name}[{i}]" for each in model.other_outputs for i in range(each.count))
    names, senses = ("left", "right", *others), [*model.inputs]
    outputs = zip(names, controller.outputs, controller.output_scaling, strict=True)
    # The name goes in a comment, which no character of it may end or continue.
    task = re.sub(r"[^A-Za-z0-9 ._-]", "_", PurePath(controller.origin.task).name)[:60]
    return Template(files(__package__).joinpath("controller.c.in").read_text()).substitute(
        uses="".join(
            f"#define KHEPERA_USES_{s.upper()} {s in controller.senses:d}\n" for s in senses
        ),
        description=f"{an(model.name)}" + (f", task {task}" if task else ""),
        period_us=round(controller.period_s * 1e6),
        top_speed=controller.top_speed,
        speed_unit_mm_s=f"{model.speed_unit_mm_s:.6g}",
        readings=", ".join(f"{each.name}[{each.count}]" for each in model.inputs.values()),
        senses=", ".join(f"readings->{sense}" for sense in senses),
        others="".join(f", {each.name}[{each.count}]" for each in model.other_outputs),
        input_count=len(inputs),
        node_count=len(nodes),
        kinds=", ".join(f"KH_{kind.name}" for kind in Kind),
        inputs=_rows((senses.index(i.sense), i.sensor, i.offset, _float(i.gain)) for i in inputs),
        nodes=_rows((f"KH_{n.kind.name}", len(n.links), *map(_float, n[2:])) for n in nodes),
        links=_rows(
            (link.source + len(nodes) * link.delayed, _float(link.weight))
            for node in nodes
            for link in node.links
        ),
        smallest=_float(SMALLEST),
        largest=_float(LARGEST),
        tanh_limit=_float(TANH_LIMIT),
        outputs="".join(
            f"    speeds.{name} = kh_output(values[{row}], {_float(scale)}, {_float(middle)});\n"
            for name, row, (scale, middle) in outputs
        ),
    )


def _rows(rows: Iterable[tuple]) -> str:
    return "".join(f"    {{{', '.join(map(str, row))}}},\n" for row in rows)


def _float(number: float) -> str:
    """In hexadecimal, which every compiler reads exactly."""
    return re.sub(r"\.?0*p", "p", float(number).hex()) + "f"
