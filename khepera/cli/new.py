from importlib.resources import files
from pathlib import Path

from khepera.errors import KheperaError
from khepera.files import write_new
from khepera.terminal import Json, report


def new(file: Path, /, *, json: Json = False) -> None:
    """Write a commented task file that runs as it is.

    Args:
        file: A new .toml file or, for a fitness of your own, a new .py file.
    """
    suffix = file.suffix.lower()
    if suffix not in (".toml", ".py"):
        raise KheperaError("A task file's name ends in .toml or .py, as in mine.toml.")
    write_new(file, (files("sim.taskfile") / "templates" / f"task{suffix}").read_bytes())
    steps = f"  khepera show {file}\n  khepera evolve {file} --out {file.with_suffix('')}-run"
    report({"task": str(file)}, f"Wrote {file}. Edit it, then:\n{steps}", json)
