"""Any bytes, as a TOML task, a PNG plan or a .world file, give a task or one message.

python tests/fuzz/fuzz_world.py -max_total_time=60
"""

import importlib
import io
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from PIL import Image


def _png(mode: str) -> bytes:
    file = io.BytesIO()
    Image.linear_gradient("L").resize((12, 9)).convert(mode).save(file, "PNG")
    return file.getvalue()


_TASK = (Path(__file__).parents[1] / "samples" / "task-v1.toml").read_bytes()
SEEDS = [
    _TASK,
    _TASK.replace(b"walls", b"#"),
    b"world1,1\nbrick\n0\nlamp\n0\ncork\n0\n1,2,3,4,5,@6,7,8,9,a,1,30,40,0,1\n0,5,5,90,0\n",
    *map(_png, ("1", "P", "RGBA")),
]


def check(data: bytes) -> None:
    from khepera.errors import KheperaError
    from sim.engine.setup import new_block, view_of
    from sim.tasks import load_task

    suffix = ".png" if data.startswith(b"\x89PNG") else ".toml"
    if data.startswith(b"world"):  # no fuzzer would find 8,000 words by itself
        head, _, tail = data[5:].partition(b"@")
        suffix, data = ".world", head + b"f0," * 7990 + tail
    with tempfile.TemporaryDirectory() as folder, suppress(KheperaError):
        path = Path(folder, f"task{suffix}")
        path.write_bytes(data)
        task = load_task(path)
        if not task.world.walls:  # their distance field takes too long for each input
            new_block(task, view_of(task), task.inputs, 0)


if __name__ == "__main__":
    import atheris

    import sim.taskfile.plans  # first, since numba cannot compile instrumented code

    with atheris.instrument_imports():
        importlib.reload(sim.taskfile.plans)
        importlib.import_module("sim.taskfile.toml")
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], check)
        atheris.Fuzz()
