"""What the mock's loader does with input that is not a sound program."""

import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardware.onboard.m68k.image import records_of

pytest.importorskip("unicorn")

HARNESS = runpy.run_path(str(Path(__file__).parents[2] / "fuzz" / "fuzz_srecords.py"))


def answer_to(text):
    (device, _), exchange = HARNESS["rig"](), HARNESS["exchange"]
    exchange(device, b"\nrestart\n", 0.5)
    answer = exchange(device, b"run sloader\n" + text, 0.1)
    exchange(device, b"\nrestart\n", 0.5)
    return answer


@pytest.mark.parametrize("form", range(4))
@given(data=st.binary(max_size=60))
def test_any_input_leaves_a_mock_that_a_reset_brings_back(form, data):
    HARNESS["check"](bytes([form]) + data)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (b"S3060010800000FF\n", b"S: bad record"),
        (b"S\xff\n", b"S: bad record"),
        (b"S3\n", b"S: bad record"),
        (b"S3060010000000E9\n", b"S: address outside"),
        (b"S306FFFFFFFF00FD\n", b"S: address outside"),
        (b"S70500000000FA\n", b"outside the memory"),
    ],
)
def test_a_bad_record_is_named(text, complaint):
    assert complaint in answer_to(text)


@pytest.mark.parametrize(
    "code",
    [
        "F2A0 0000",  # a floating-point branch
        "4848",  # BKPT
        "4E7A 0123",  # MOVEC from no register
        "203C 8000 0000 72FF 81C1",  # DIVS.W that overflows
        "203C 8000 0000 72FF 4C41 0800",  # DIVS.L that overflows
        "60FE",  # an endless loop
        "4E40 0030 60FA",  # endless BIOS calls
    ],
)
def test_code_that_would_kill_or_hang_the_emulator_ends_only_the_program(code):
    assert b"the program is dead" in answer_to(b"".join(records_of(bytes.fromhex(code))))
