"""The mock as other people's programs meet it: plain pyserial, and literal bytes."""

import json
import os
import re
import select
import signal
import time

import pytest
import serial

import hardware.ports  # noqa: F401  (it makes mock:// known to pyserial)
from khepera.errors import KheperaError


def opened(options="", baud=38400):
    port = serial.serial_for_url(f"mock://?clock=virtual&{options}", baud, timeout=0.3)
    port.banner = port.read(1000)
    return port


def ask(port, line):
    port.write(line)
    return port.read_until(b"\r\n")


def numbers(reply):
    return [int(field) for field in reply.split(b",")[1:]]


def pause(port, seconds):
    port.clock.sleep_until(port.clock.now() + seconds)


DIALOGUES = {
    "khepera2": r"""
        A,3800,800,100 a | B b,5\.02,5\.01 | C,0,0 c | D,0,0 d | E e,0,0 | F,3000,20,4000 f
        G,7,-8 g | H h,7,-8 | I,3 i,\d+ | J,20,64,20,64 j | K k,1,0,0,1,0,0 | L,0,2 l
        N n(,\d+){8} | O o(,\d+){8} | P,0,0 p | W,99,32 w | R,32 r,99 | T,1,E,200 t,1,e
        T,1,H,1 t,1,h,200 | T,9,B z,Turret.* | D,5 z,Protocol.* | D,a,b z,Protocol.* | Q Command.*
    """,
    "khepera3": r"""
        A,2 a | B b,3,0 | C,0,d4 c | D,l0,l0 d | E e,0,0 | F,l0,l0 f | G,1 g(,\d+){17}
        H,d0,d1,d2,d3 h | I,l7,l-8 i | R r,7,-8 | J,d20000,64 j | K,0,1 k | L,l0,l0 l | M m
        N n(,\d+){12} | O o(,\d+){12} | P,l7,l-8 p | V,0 v,\d+,\d+ | Z z | D,5,5 \$ | Q \$
    """,
    "khepera4": r"""
        A,2 a | B b,B,5 | D,0,0 d | E e,0,0 | F,0,0 f | G g(,\d+){5} | H,10,5,1 h | I i | R r,0,0
        J,3,0,20,1,400 j | K,1,2,3,4,5,6,7,8,9 k | L,0,0 l | M m | N n(,\d+){12} | O o(,\d+){12}
        P,10 p | S s(,\d+){30} | T t(,\d+){30} | U,31 u | V,0 v,\d+ | Z z | Q \$
    """,
    "epuck": r"""
        B,1 b | C c,3 | D,0,0 d | E e,0,0 | L,7,1 l | M m(,\d+){3} | N n(,\d+){8} | o o(,\d+){8}
        P,7,-8 p | Q q,7,-8 | S s | V v,Version.* | Z z,Command.*
    """,
}


@pytest.mark.parametrize("ending", [b"\r", b"\n", b"\r\n"])
@pytest.mark.parametrize("model", DIALOGUES)
def test_every_command_gets_its_documented_reply(model, ending):
    port = opened(f"model={model}")
    for pair in re.split(r"\s\|\s|\n", DIALOGUES[model].strip()):
        command, reply = pair.encode().split()
        assert re.fullmatch(reply + rb"\r\n", ask(port, command + ending)), command
    assert port.read(1) == b""


def test_the_banner_comes_at_power_on_and_after_restart():
    port = opened()
    assert port.banner.startswith(b"ROM of minirobot KHEPERA")
    ask(port, b"D,5,5\n")
    port.write(b"restart\n")
    assert port.read(1000) == port.banner
    assert ask(port, b"E \n") == b"e,0,0\r\n"


@pytest.mark.parametrize(("model", "replies"), [("khepera2", 5), ("khepera4", 1)])
def test_only_a_khepera_1_or_2_queues_commands(model, replies):
    port = opened(f"model={model}", 115200)
    port.write(b"E\n" * 5)
    assert port.read(1000) == b"e,0,0\r\n" * replies


@pytest.mark.parametrize(("model", "in_fours"), [("khepera1", False), ("khepera2", True)])
def test_a_khepera_2_reads_in_steps_of_four(model, in_fours):
    port = opened(f"model={model}")
    values = [value for _ in range(20) for value in numbers(ask(port, b"N\n"))]
    assert all(value % 4 == 0 for value in values) == in_fours


@pytest.mark.parametrize("baud", [9600, 115200])
def test_bytes_take_their_time_on_the_wire(baud):
    port = opened(baud=baud)
    start_s = port.clock.now()
    size = 2 + len(ask(port, b"O\n"))
    assert port.clock.now() - start_s == pytest.approx(size * 11 / baud)


def test_motors_lag_and_then_keep_their_speed_with_nobody_talking():
    port = opened("motor_lag_s=0.1")
    ask(port, b"D,20,-20\n")
    pause(port, 0.1)
    assert 8 < numbers(ask(port, b"E\n"))[0] < 16
    pause(port, 5)
    assert ask(port, b"E\n") == b"e,20,-20\r\n"


def test_a_position_move_answers_at_once_and_keeps_to_its_profile():
    port = opened()
    ask(port, b"J,5,64,5,64\n")
    assert ask(port, b"C,1000,-1000\n") == b"c\r\n"
    pause(port, 1)
    assert ask(port, b"E\n") == b"e,5,-5\r\n"
    pause(port, 3)
    assert ask(port, b"H\n") == b"h,1000,-1000\r\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("modle=khepera4", "Did you mean 'model'"),
        ("model=khepera9", "no robot model"),
        ("faults=2", "not valid"),
        ("faults=nan", "not valid"),
        ("fault_kinds=lsot", "Did you mean 'lost'"),
        ("task=avoidd", "Did you mean 'avoid'"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(KheperaError, match=cause):
        opened(options)


def test_the_served_mock_keeps_nothing_for_a_client_that_comes_later(python):
    pytest.importorskip("termios")
    path = python("-m", "khepera", "mock").stdout.readline().strip()
    for _ in range(2):
        with os.fdopen(os.open(path, os.O_RDWR | os.O_NOCTTY), "r+b", 0) as port:  # no flush
            port.write(b"E\n")
            assert port.readline() == b"e,0,0\r\n"
            port.write(b"B\n")
            select.select([port], [], [], 5)  # its reply is left unread
        time.sleep(0.5)


def test_the_mock_command_serves_one_client_after_another(python, khepera):
    pytest.importorskip("termios")
    server = python("-m", "khepera", "mock", "--model", "khepera1", "--baud", 19200)
    path = server.stdout.readline().strip()
    with serial.Serial(path, 19200, timeout=10) as port:
        port.write(b"G,7,8\rH\r")
        assert port.read_until(b"h,7,8\r\n").endswith(b"g\r\nh,7,8\r\n")
    found = khepera("doctor", "--port", path)
    assert (found["baud"], found["model"]) == (19200, "khepera1"), json.dumps(found)
    server.send_signal(signal.SIGINT)
    assert "The mock robot" in server.communicate()[1]
    assert server.returncode == 0
