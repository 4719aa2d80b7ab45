import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardware.protocol.codec import MAX_LINE_BYTES, Lines
from hardware.robots.epuck import EPUCK_DIALECT
from hardware.robots.khepera1_2 import KHEPERA_I_II
from hardware.robots.khepera3 import KHEPERA_III
from hardware.robots.khepera4 import KHEPERA_IV
from khepera.errors import KheperaError

NUMERIC = [
    command
    for dialect in (KHEPERA_I_II, KHEPERA_III, KHEPERA_IV, EPUCK_DIALECT)
    for command in dialect.commands.values()
    if command.takes is not None and command.gives is not None
]


def values_in(ranges):
    return st.tuples(*(st.integers(each[0], each[-1]) for each in ranges))


@given(st.data())
def test_each_end_understands_the_other(data):
    command = data.draw(st.sampled_from(NUMERIC))
    arguments, values = data.draw(values_in(command.takes)), data.draw(values_in(command.gives))
    assert command.decode(command.encode(arguments).removesuffix(b"\n")) == arguments
    reply = command.encode_reply(values)
    assert command.decode_reply(reply.removesuffix(b"\r\n")) == values
    assert len(reply) <= command.longest_reply_bytes


@pytest.mark.parametrize(
    "line",
    [
        b"n,1,2,3,4,5,6,7",
        b"n,1,2,3,4,5,6,7,8,9",
        b"n,1,2,3,4,5,6,7,",
        b"n,1,2,3,4,5,6,7,1024",
        b"n,1,2,3,4,5,6,7,-1",
        b"n,1,2,3,4,5,6,7,-0",
        b"n,1,2,3,4,5,6,7,1_0",
        b"n,1,2,3,4,5,6,7, 8",
        b"n,1,2,3,4,5,6,7,+8",
        b"n,1,2,3,4,5,6,7,8\n",
        b"n,1,2,3,4,5,6,7," + b"9" * 5000,
        b"o,1,2,3,4,5,6,7,8",
        b"N,1,2,3,4,5,6,7,8",
        b"n,1,2,3n,1,2,3,4,5",
        b"Command not found",
    ],
    ids=lambda line: line[:24],
)
def test_a_reply_of_the_wrong_form_is_no_reading(line):
    assert KHEPERA_I_II["proximity"].decode_reply(line) is None


@pytest.mark.parametrize("speed", [128, -128, 1.5, "5", None, float("nan")])
def test_an_argument_out_of_range_is_never_sent(speed):
    with pytest.raises(KheperaError, match="from -127 to 127"):
        KHEPERA_I_II["set_speeds"].encode((0, speed))


def test_a_turret_command_cannot_carry_a_second_line():
    with pytest.raises(KheperaError, match="one line"):
        KHEPERA_I_II["turret"].encode((1, "B\nD,127,127"))


@given(st.lists(st.sampled_from([b"d", b",12", b"\r", b"\n", b"\r\n", b"\xff"])).map(b"".join))
def test_lines_are_the_same_whole_and_byte_by_byte(data):
    singly = Lines(rb"\r\n")
    one_by_one = [line for byte in data for line in singly.feed(bytes([byte]))]
    assert one_by_one == Lines(rb"\r\n").feed(data)


def test_an_endless_line_is_not_kept_and_its_tail_is_no_reply():
    lines = Lines(rb"\r\n")
    assert lines.feed(b"x" * MAX_LINE_BYTES + b"d") == []
    assert len(lines.unfinished) < 10
    spoiled, sound = lines.feed(b"\r\nd\r\n")
    assert (KHEPERA_I_II["set_speeds"].decode_reply(spoiled), sound) == (None, b"d")
