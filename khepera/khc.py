"""The .khc controller file. docs/controller.md specifies the format."""

import struct
import zlib
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec

from khepera.adapt import adapted
from khepera.controller import Controller, Input, Kind, Link, Node, Origin
from khepera.errors import KheperaError, an, lookup
from khepera.files import UPDATE, read_bytes, write_atomically
from khepera.models import KHEPERA2, MODELS, RobotModel, robot_model
from khepera.profile import nominal_profile

MAGIC = b"\x89KHC"
VERSION = 1
MAX_BYTES = 1 << 19  # for the file and for its inflated body; the largest controller needs 410 KiB
BEST, SETTINGS = "best.khc", "settings.toml"  # in a run's folder
BUILTIN = Path(__file__).parent / "builtin"  # holds MODEL/TASK.khc

_HEADER = struct.Struct("<4sHI")  # magic, version, length of the deflated body
_CHECKSUM = struct.Struct("<I")
_DELAYED = 0x8000


class _More(msgspec.Struct):
    """What the fixed fields have no room for."""

    model: str = ""
    outputs: tuple[int, ...] = ()


def load_controller(name: Path | str, model: RobotModel | str | None = None) -> Controller:
    """Read a .khc file, the best in a run's folder, or a shipped one named `builtin:TASK`.

    The shipped one is that for `model`, by default a Khepera II. A file is read as it is.
    """
    if is_shipped(name):
        robot = robot_model(model) if isinstance(model, str) else model or KHEPERA2
        return _shipped(str(name).removeprefix("builtin:"), robot)
    path = Path(name, BEST) if Path(name).is_dir() else Path(name)
    controller = decode(read_bytes(path, "controller file", MAX_BYTES), str(name))
    return replace(controller, folder=path.absolute().parent)


def is_shipped(name: Path | str) -> bool:
    return str(name).startswith("builtin:")


def shipped_tasks() -> list[str]:
    return sorted({path.stem for path in BUILTIN.glob("*/*.khc")})


def _shipped(task: str, model: RobotModel) -> Controller:
    """The model's own, or else that of one with the same layout, adapted."""
    lookup("shipped controller", task, dict.fromkeys(shipped_tasks()))
    for donor in model, KHEPERA2, *MODELS.values():
        path = BUILTIN / donor.name / f"{task}.khc"
        if donor.layout == model.layout and path.is_file():
            controller = load_controller(path)
            return controller if donor == model else adapted(controller, nominal_profile(model))
    raise KheperaError(
        f"No {task} controller ships for {an(model.name)}, or for a robot with its layout. Evolve "
        f"one with `khepera evolve {task} --model {model.name} --out DIR`, and give that folder."
    )


def save_controller(controller: Controller, path: Path | str) -> None:
    write_atomically(Path(path), encode(controller))


def encode(controller: Controller) -> bytes:
    model, inputs, nodes = controller.model, controller.inputs, controller.nodes
    links = [link for node in nodes for link in node.links]
    name, senses, tail = (
        model.name.encode(),
        [*model.senses],
        msgspec.to_builtins(controller.origin),
    )
    if len(name) > 8 or controller.outputs[2:]:
        name, tail = b"", tail | {"model": model.name, "outputs": controller.outputs[2:]}
    body = [
        struct.pack("<8sdd", name, model.speed_unit_mm_s, controller.period_s),
        struct.pack("<5H", controller.top_speed, len(inputs), len(nodes), *controller.outputs[:2]),
        *(struct.pack("<BBhf", senses.index(each.sense), *each[1:]) for each in inputs),
        *(struct.pack("<BHffff", node.kind, len(node.links), *node[2:]) for node in nodes),
        *(struct.pack("<H", link.source | link.delayed * _DELAYED) for link in links),
        *(struct.pack("<f", link.weight) for link in links),
        msgspec.json.encode(tail),
    ]
    deflated = zlib.compress(b"".join(body), 9)
    data = _HEADER.pack(MAGIC, VERSION, len(deflated)) + deflated
    return data + _CHECKSUM.pack(zlib.crc32(data))


def decode(data: bytes, name: str = "The data") -> Controller:
    if not data or not MAGIC.startswith(data[:4]):
        raise KheperaError(
            f"{name} is not a controller file. Give a .khc file, such as a run's best.khc."
        )
    _, version, length = _HEADER.unpack(data[: _HEADER.size].ljust(_HEADER.size, b"\0"))
    end = _HEADER.size + length
    if version > VERSION:
        raise KheperaError(
            f"{name} has format version {version}, and this khepera reads up to {VERSION}. "
            + UPDATE
        )
    if len(data) < end + _CHECKSUM.size:
        raise KheperaError(f"{name} is cut short at {len(data)} bytes. Copy it again.")
    if version == 0 or data[end:] != _CHECKSUM.pack(zlib.crc32(data[:end])):
        raise KheperaError(f"{name} is corrupted: its checksum does not match. Copy it again.")
    try:
        return _parse(zlib.decompressobj().decompress(data[_HEADER.size : end], MAX_BYTES))
    except (
        KheperaError,
        zlib.error,
        struct.error,
        msgspec.DecodeError,
        ValueError,
        IndexError,
        RecursionError,
    ) as error:
        raise KheperaError(
            f"{name} has a valid checksum but breaks the format ({str(error).rstrip('.')}). "
            "Check the program that wrote it."
        ) from None


def _parse(body: bytes) -> Controller:
    stream = BytesIO(body)

    def take(layout: str, count: int = 1) -> list[Any]:
        size = struct.calcsize(layout)
        data = stream.read(size * count)
        if len(data) < size * count:
            raise ValueError("its body ends early")
        return list(struct.iter_unpack(layout, data))

    [(name, speed_unit_mm_s, period_s)] = take("<8sdd")
    [(top_speed, input_count, node_count, left, right)] = take("<5H")
    sensed = take("<BBhf", input_count)
    heads = take("<BHffff", node_count)
    link_count = sum(head[1] for head in heads)
    links = (
        Link(source & ~_DELAYED, weight, bool(source & _DELAYED))
        for (source,), (weight,) in zip(take("<H", link_count), take("<f", link_count), strict=True)
    )
    nodes = [
        Node(Kind(kind), tuple(next(links) for _ in range(count)), *numbers)
        for kind, count, *numbers in heads
    ]
    tail = stream.read()
    origin, more = msgspec.json.decode(tail, type=Origin), msgspec.json.decode(tail, type=_More)
    model = robot_model(name.rstrip(b"\0").decode() or more.model)
    if speed_unit_mm_s != model.speed_unit_mm_s:
        raise ValueError(f"its speed unit is not that of {an(model.name)}")
    inputs = tuple(Input([*model.senses][sense], *rest) for sense, *rest in sensed)
    outputs = left, right, *more.outputs
    return Controller(model, period_s, top_speed, inputs, tuple(nodes), outputs, origin)
