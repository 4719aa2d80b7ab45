"""Any bytes are read as a .sam table or a profile, or refused with a KheperaError.

A profile that is read can have a controller adapted to it.
"""

import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

if fuzzing := __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["hardware", "khepera"]) if fuzzing else nullcontext():
    from hardware.calibration.wall import import_table
    from khepera.adapt import adapted
    from khepera.errors import KheperaError
    from khepera.khc import load_controller
    from khepera.profile import load_profile

_LOBE = (6, 4, 1, 0, 0, 0, 0, 0, 0, 0, 1, 4)  # by steps of 30 degrees from a sensor's own angle
_ROWS = (
    " ".join(str(5 + level * _LOBE[angle - own]) for own in (10, 11, 0, 0, 1, 2, 5, 7))
    for level in (150, 40)
    for angle in range(12)
)
SEEDS = (
    "\n".join(["8 12 2 10 10", "TURN 0", *_ROWS, "END"]).encode(),
    (Path(__file__).parents[1] / "samples" / "profile-v1.toml").read_bytes(),
)
CONTROLLER = load_controller("builtin:avoid")


def check(data: bytes):
    with TemporaryDirectory() as folder, suppress(KheperaError):
        (path := Path(folder, "input")).write_bytes(data)
        profile = load_profile(path) if b"=" in data else import_table(path).profile
        path.write_bytes(profile.to_toml())
        try:
            assert load_profile(path) == profile
        except KheperaError as error:
            raise AssertionError("a profile was made that cannot be read") from error
        adapted(CONTROLLER, profile)


if fuzzing:
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
