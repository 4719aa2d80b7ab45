import errno
import os

import pytest
from mock_robots import mock_robot, substitute

from hardware.connection import connect
from hardware.identify import identify
from hardware.link import Link, PortLostError
from hardware.ports import open_port
from khepera.errors import KheperaError
from khepera.models import MODELS
from khepera.robot import Sense


def refusal(port, **options):
    with pytest.raises(KheperaError) as failure, connect(port, **options):
        pass
    return str(failure.value)


@pytest.mark.parametrize("name", MODELS)
def test_only_harmless_commands_come_before_the_model_is_known(name):
    with mock_robot(f"model={name}") as robot:
        assert robot.dialect.model.layout == MODELS[name].layout
        stop = "D,l0,l0" if name == "khepera3" else "D,0,0"
        harmless = {"khepera1": "NVB", "khepera2": "NVB", "epuck": "NV"}.get(name, "NB")
        assert set(robot.sent[: robot.sent.index(stop)]) == set(harmless)


@pytest.mark.parametrize("baud", [9600, 19200, 38400, 57600, 115200])
def test_the_baud_rate_is_found(baud):
    with mock_robot(f"baud={baud}") as robot:
        assert (robot.link.port.baudrate, robot.link.port.stopbits) == (baud, 2)


def test_a_wrong_baud_rate_is_named():
    assert "Leave out --baud" in refusal("mock://?clock=virtual&baud=9600", baud=38400)


@pytest.mark.parametrize("model", ["khepera2", "khepera3", "khepera4", "epuck"])
def test_faults_never_lead_to_the_wrong_dialect(model):
    for seed in range(15):
        with mock_robot(f"model={model}&faults=0.15&seed={seed}", baud=115200) as robot:
            assert robot.dialect.model.name == model
            assert robot.dialect.speed_scale == 1


def test_half_an_order_left_in_the_robot_is_never_completed():
    with open_port("mock://?clock=virtual", 38400) as port:
        port.write(b"D,99,9")
        assert identify(Link(port)).firmware == "5.02,5.01"
        assert port.device.motors.ordered == (0, 0)


@pytest.mark.parametrize("ending", [b"\r\n", b"\n\r", b"\n"])
@pytest.mark.parametrize("stamp", [b",123456", b""])
def test_a_khepera_3_may_answer_in_any_way_that_its_manual_shows(stand_in, ending, stamp):
    stand_in.become("khepera3")
    stand_in.ending = ending
    stand_in.replies[b"N"] = b"n,0,1,2,3,4,5,6,7,8,4000,4001" + stamp
    stand_in.replies[b"O"] = b"o" + b",4090" * 11 + stamp
    with connect(stand_in.path) as robot:
        readings = robot.read(set(Sense))
        assert tuple(readings.values()) == (tuple(range(9)), (4090,) * 9, (4000, 4001), (12, -34))
        assert (robot.model.name, robot.link.retries) == ("khepera3", 0)


def test_a_line_feed_in_the_noise_never_cuts_a_reading_short():
    with mock_robot() as robot:
        substitute(robot, b"I", b"i,8\n0\r\n")
        assert robot.analog(3) > 800


def test_another_program_that_reads_the_port_is_named(stand_in, python, refused, cruiser_file):
    script = """if True:
        import os, select, sys
        port = os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY)
        print(flush=True)
        while select.select([port], [], []):
            os.read(port, 99)
    """
    rival = python("-c", script, stand_in.path)
    rival.stdout.readline()
    message = refused("run", cruiser_file, "--port", stand_in.path, "--seconds", 20)
    assert f", process {rival.pid}) is reading" in message and "cable" not in message


def test_a_robot_left_moving_by_another_program_is_stopped(stand_in):
    stand_in.wheels = 9, 9
    with connect(stand_in.path) as robot:
        assert not stand_in.moving
        assert robot.read({Sense.FLOOR, Sense.COUNTERS}) == {"floor": (880,), "counters": (12, -34)}


def test_a_missing_port(tmp_path):
    assert "There is no port" in refusal(str(tmp_path / "ttyUSB9"))


def test_a_file_or_folder_is_no_port_and_is_left_alone(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "is not a serial port" in refusal(str(notes))
    assert "is not a serial port" in refusal(str(tmp_path))
    assert notes.read_text() == "mine"


def test_a_forbidden_port(stand_in, monkeypatch):
    def denied(*_):  # permissions would not bind root
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", denied)
        assert "usermod -aG" in refusal(stand_in.path)


def test_a_busy_port(stand_in):
    with connect(stand_in.path):
        assert "is busy" in refusal(stand_in.path)
    with connect(stand_in.path):  # and nothing of ours holds it afterwards
        pass


def test_a_silent_port(stand_in):
    stand_in.mute = True
    assert "No answer" in refusal(stand_in.path, baud=38400)


def test_a_port_that_is_unplugged(stand_in):
    with connect(stand_in.path) as robot, pytest.raises(PortLostError, match="Lost the port"):
        stand_in.close()
        robot.speeds()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"b", "no robot that khepera knows"),
        (b"khepera4 login:", "Linux login"),
        (b"OK", "sent 'OK"),
    ],
)
def test_another_device_is_named_and_sent_no_order(reply, cause):
    with open_port("mock://?clock=virtual", 38400) as port:
        heard, answer = [], port.device.firmware.answer

        def as_the_other(line):
            heard.append(line)
            return answer(line) if (line, reply) == (b"N", b"b") else reply + b"\r\n"

        port.device.firmware.answer = as_the_other
        with pytest.raises(KheperaError, match=cause):
            identify(Link(port))
    assert set(heard) <= {b"B", b"N", b"V", b"\0N"}


def test_a_robot_that_is_not_the_stated_model(stand_in):
    assert "not a khepera4" in refusal(stand_in.path, model="khepera4")
