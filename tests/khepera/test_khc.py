import math
import runpy
import struct
import zlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_controllers import controllers

from khepera.controller import Controller, Input, Kind, Link, Node, Origin
from khepera.errors import KheperaError
from khepera.khc import MAX_BYTES, decode, encode, load_controller
from khepera.models import KHEPERA2
from khepera.robot import Sense

TESTS = Path(__file__).parents[1]
FUZZ = runpy.run_path(str(TESTS / "fuzz" / "fuzz_khc.py"))
sealed = FUZZ["sealed"]

SAMPLE = Controller(
    KHEPERA2,
    0.0625,
    10,
    (Input(Sense.PROXIMITY, 2, 0, 0.125), Input(Sense.LIGHT, 4, 500, -0.25)),
    (
        Node(Kind.THRESHOLD, (Link(0, 1.5), Link(3, -2.0, True)), 0.5, 0.75, 0.25, 0.875),
        Node(Kind.TANH, (Link(1, 3.0), Link(2, -1.0)), 0.25),
    ),
    (2, 3),
    Origin(task="box-pushing", seed=7, fitness=1.5),
)


def body(period_s=0.0625, wheel=3, source=1, weight=3.0, kind=2, origin=None):
    """The sample, written from docs/controller.md alone."""
    return b"".join(
        [
            b"khepera2" + struct.pack("<dd5H", 8.0, period_s, 10, 2, 2, 2, wheel),
            struct.pack("<BBhfBBhf", 0, 2, 0, 0.125, 1, 4, 500, -0.25),
            struct.pack("<BH4fBH4f", 3, 2, 0.5, 0.75, 0.25, 0.875, kind, 2, 0.25, 0, 0, 0),
            struct.pack("<4H4f", 0, 3 | 0x8000, source, 2, 1.5, -2.0, weight, -1.0),
            origin or b'{"task":"box-pushing","seed":7,"fitness":1.5}',
        ]
    )


def test_the_format_is_as_documented():
    assert decode(sealed(body())) == SAMPLE
    assert zlib.decompress(encode(SAMPLE)[10:-4]) == body()


def test_a_file_of_version_1_opens_whole():
    assert load_controller(TESTS / "samples" / "controller-v1.khc") == SAMPLE


@given(controllers)
def test_saving_changes_nothing(controller):
    assert decode(encode(controller)) == controller


def test_every_cut_and_every_flipped_bit_is_refused():
    data = encode(SAMPLE)
    for length in range(1, len(data)):
        with pytest.raises(KheperaError, match="cut short"):
            decode(data[:length])
    for bit in range(8 * len(data)):
        flipped = int.from_bytes(data, "little") ^ 1 << bit
        with pytest.raises(KheperaError):
            decode(flipped.to_bytes(len(data), "little"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a controller file"),
        (b"PK\x03\x04 a zip file", "not a controller file"),
        (sealed(body(), version=2), "Update your checkout"),
        (sealed(body()) + b"\n", "corrupted"),
        (sealed(body(period_s=math.nan)), "period"),
        (sealed(body(wheel=4)), "does not exist"),
        (sealed(body(source=3)), "earlier node"),
        (sealed(body(source=0x8000 | 900)), "earlier node"),
        (sealed(body(weight=math.nan)), "finite"),
        (sealed(body(kind=9)), "breaks the format"),
        (sealed(body()[:60]), "ends early"),
        (sealed(body(origin=b"[" * 100_000)), "breaks the format"),
        (sealed(body(origin=b" " * 5_000_000 + b"{}")), "breaks the format"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, message):
    with pytest.raises(KheperaError, match=message):
        decode(data)


def test_an_oversized_file_is_refused(tmp_path):
    (tmp_path / "big.khc").write_bytes(bytes(MAX_BYTES + 1))
    with pytest.raises(KheperaError, match="larger than"):
        load_controller(tmp_path / "big.khc")


@settings(max_examples=150)
@given(st.sampled_from(FUZZ["SEEDS"]), st.integers(0, 3000), st.binary(max_size=4))
def test_a_lying_file_is_refused_or_harmless(seed, place, patch):
    at = place % len(seed)
    FUZZ["check"](seed[:at] + patch + seed[at + len(patch) :])
