import shutil
import subprocess

import pytest
from onboard_bench import SHIPPED
from random_controllers import random_controller

from hardware.onboard.m68k.assembler import assemble
from hardware.onboard.m68k.image import build_image
from khepera.khc import load_controller

needs_binutils = pytest.mark.skipif(
    not shutil.which("m68k-linux-gnu-as"), reason="binutils-m68k-linux-gnu is not installed"
)


def gnu_assemble(source, folder):
    """The bytes that the GNU tools make of a source, for a CPU32 and nothing larger."""
    (folder / "program.s").write_text(source)
    for command in (
        "as -mcpu=cpu32 --register-prefix-optional -S program.s -o program.o",
        "ld -Ttext=0x108000 -e 0x108000 --oformat binary program.o -o program.bin",
    ):
        subprocess.run(f"m68k-linux-gnu-{command}".split(), cwd=folder, check=True)
    return (folder / "program.bin").read_bytes()


@needs_binutils
@pytest.mark.parametrize("name", [*range(8), *SHIPPED])
def test_every_byte_is_what_the_gnu_assembler_makes_for_a_cpu32(name, tmp_path):
    image = build_image(load_controller(name) if name in SHIPPED else random_controller(name))
    ours = bytes(image.assembly.data)
    assert gnu_assemble(image.source, tmp_path)[: len(ours)] == ours
    filled_in = {i + 0x108000 for i, byte in enumerate(image.data) if byte != ours[i]}
    symbols = image.assembly.symbols
    assert filled_in <= {symbols[name] + i for name in ("seal", "step_time") for i in range(4)}


@needs_binutils
@pytest.mark.parametrize("line", ["bfextu d0{1:8},d1", "move.l ([4,a0]),d0"])
def test_that_check_refuses_what_only_a_68020_has(line, tmp_path):
    with pytest.raises(subprocess.CalledProcessError):
        gnu_assemble(line + "\n", tmp_path)


@pytest.mark.parametrize(
    "source",
    [
        "bfextu d0,d1",
        "move.l 4(a0),d0",
        "moveq #200,d0",
        "addq.l #9,d0",
        "add.l d0,a0",
        "twice:\ntwice:",
        "bra.s far\n.space 200\nfar:",
        ".float 1",
    ],
)
def test_what_it_cannot_encode_is_an_error_and_never_other_bytes(source):
    with pytest.raises(ValueError):
        assemble(source, 0)
