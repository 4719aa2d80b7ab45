"""The Khepera IV's program, as source and as an ARM executable."""

import os
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from hardware.onboard.c_export import to_c
from khepera.controller import Controller
from khepera.errors import KheperaError, an

C_FLAGS = ("-std=gnu99", "-Os", "-s")
_CROSS_FLAGS = (
    *("-target", "arm-linux-musleabihf", "-mcpu=cortex_a8", "-marm"),
    *("-static", "-nostdlib", "-ffreestanding", "-fno-stack-protector", "-fno-unwind-tables"),
)


def program_source(controller: Controller) -> str:
    if controller.model.loader != "console":
        raise KheperaError(
            f"The controller is for {an(controller.model.layout)}, not a Khepera IV. "
            "Evolve one with --model khepera4."
        )
    return to_c(controller) + _text("main.c")


def cross_compile(source: str) -> bytes:
    if not find_spec("ziglang"):
        raise KheperaError(
            "The robot has no working gcc, so the program must be compiled on this computer. "
            'To add the compiler, run this in the checkout: pip install ".[cross]"'
        )
    with TemporaryDirectory() as folder:
        Path(folder, "controller.c").write_text(_text("bare_arm.c") + source)
        compiler = [sys.executable, "-m", "ziglang", "cc", *C_FLAGS, *_CROSS_FLAGS]
        for headers in ("arm-linux-any", "any-linux-any"):  # the kernel's own
            compiler += ["-isystem", str(files("ziglang") / "lib" / "libc" / "include" / headers)]
        result = subprocess.run(
            [*compiler, "controller.c", "-o", "controller"],
            cwd=folder,
            env=os.environ | {"ZIG_GLOBAL_CACHE_DIR": folder},  # it has nothing worth keeping
            capture_output=True,
        )
        if result.returncode:
            raise KheperaError(
                f"The cross-compiler failed: {result.stderr.decode(errors='replace')[-400:]} "
                "Reinstall it with `pip install --force-reinstall ziglang`."
            )
        return Path(folder, "controller").read_bytes()


def _text(name: str) -> str:
    return files(__package__).joinpath(name).read_text()
