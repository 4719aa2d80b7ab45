"""Any bytes are read as a log, or refused with a KheperaError."""

import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

if fuzzing := __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["hardware", "mcap"]) if fuzzing else nullcontext():
    from hardware.logs.summary import describe
    from khepera.errors import KheperaError

# Cut short, as a closed log's checksum would stop every mutation.
SEEDS = ((Path(__file__).parents[1] / "samples" / "log-v1.mcap").read_bytes()[:3000],)


def check(data: bytes):
    with TemporaryDirectory() as folder, suppress(KheperaError):
        (path := Path(folder, "log.mcap")).write_bytes(data)
        describe(path)


if fuzzing:
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
