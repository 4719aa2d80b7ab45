"""Flashing a Khepera IV: a real shell on a pseudo-terminal, and a stand-in for its I2C device."""

import os
import select
import shutil
import signal
import struct
import subprocess
import sys
import threading
import time
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
from onboard_bench import lively
from random_controllers import random_stream
from simple_controllers import cruiser

from hardware.link import Link
from hardware.onboard.khepera4 import build, install
from hardware.onboard.khepera4.shell import Shell, posix_cksum
from hardware.onboard.terminal import Terminal
from hardware.ports import open_port
from khepera.errors import KheperaError
from khepera.khc import save_controller
from khepera.models import KHEPERA4
from khepera.network import Runner

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the robot's program is for Linux")
needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
needs_zig = pytest.mark.skipif(not find_spec("ziglang"), reason="ziglang is not installed")
needs_qemu = pytest.mark.skipif(not shutil.which("qemu-arm"), reason="qemu-user is not installed")

SHELLS = [shell for shell in ("sh", "bash", "ash") if shutil.which(shell)]
STREAM = list(random_stream(0, 3000, KHEPERA4))
LIVELY = lively(KHEPERA4, period_s=0.005, top_speed=1200)
CRUISER = cruiser(KHEPERA4, period_s=0.02)

LOGIN = """
trap '' INT
while printf 'khepera4 login: ' && read user; do
    [ "$user" = root ] || continue
    printf 'Password: ' && read password
    [ "$password" = "$PASSWORD" ] && trap - INT && exec $SHELL -i
    echo 'Login incorrect'
done
"""
# Makes the pseudo-terminal the shell's own, so that closing it hangs up as a cable would.
GETTY = "import os, sys; os.login_tty(0); os.execv('/bin/sh', ['sh', '-c', sys.argv[1]])"


class Robot:
    """A console with only the named programs, and a cable whose host end is `port`."""

    def __init__(self, home, tools, password="", shell="sh"):
        self.home, self.bus, self.spoil = home, home / "bus", lambda data: data
        (home / "bin").mkdir()
        for tool in ("mkdir", "mv", "chmod", *tools):
            self.give(tool, f'PATH="{os.environ["PATH"]}" exec {tool} "$@"')
        frames = (r.proximity + r.floor + r.light + (0,) * 4 for r in [STREAM[-1], *STREAM])
        self.bus.write_bytes(b"".join(struct.pack("<24H", *frame) for frame in frames))
        (home / "i2c.log").touch()
        self._console, theirs = os.openpty()
        self._cable, self._held = os.openpty()
        self.port = os.ttyname(self._held)
        open_port(self.port, 115200).close()  # leaves it raw, so that it echoes nothing back
        environment = {"HOME": home, "PATH": home / "bin", "PS1": "root@khepera4:~# "}
        self._shell = subprocess.Popen(
            [sys.executable, "-S", "-c", GETTY, LOGIN],
            stdin=theirs,
            env=environment | {"PASSWORD": password, "SHELL": shutil.which(shell)},
            cwd=home,
        )
        os.close(theirs)
        assert select.select([self._console], [], [], 60)[0]  # it has booted
        self._plugged = True
        self._thread = threading.Thread(target=self._carry, daemon=True)
        self._thread.start()

    def give(self, tool, script):
        (self.home / "bin" / tool).write_text(f"#!/bin/sh\n{script}\n")
        (self.home / "bin" / tool).chmod(0o755)

    def _carry(self):
        while self._plugged:
            for end in select.select([self._console, self._cable], [], [], 0.02)[0]:
                data = os.read(end, 4096)
                if end == self._cable:
                    os.write(self._console, self.spoil(data))
                else:
                    os.write(self._cable, data)

    def unplug(self):
        if self._plugged:
            self._plugged = False
            self._thread.join()
            for end in (self._console, self._cable, self._held):
                os.close(end)
            self._shell.wait(10)

    def writes(self):
        data = (self.home / "i2c.log").read_bytes()
        return [(pid, raw[:size]) for pid, size, raw in struct.iter_unpack("<iB7s", data)]

    def speeds(self):
        return [struct.unpack("<2h", raw[1:]) for _, raw in self.writes() if raw[0] == 0x18]

    def await_speeds(self, condition):
        deadline = time.monotonic() + 20
        while not condition(self.speeds()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return self.speeds()

    def driver(self):
        self.await_speeds(lambda speeds: speeds and any(speeds[-1]))
        return self.writes()[-1][0]


def with_stand_in(controller):
    stand_in = Path(__file__).with_name("i2c_stand_in.c").read_text()
    anchor = "static int transfer("
    return build.program_source(controller).replace(anchor, stand_in + anchor)


@pytest.fixture
def robots(tmp_path, monkeypatch):
    monkeypatch.setattr(install, "program_source", with_stand_in)
    made = []

    def make(*tools, **options):
        made.append(Robot(tmp_path, tools, **options))
        return made[0]

    yield make
    for robot in made:
        robot.unplug()
        robot.bus.write_bytes(b"")  # a program that is still running loses its sensors, and ends


def arguments(robot, controller, *options, delay_s=0):
    save_controller(controller, robot.home / "c.khc")
    options = ("--port", robot.port, "--i2c", robot.bus, "--delay", delay_s, *options)
    return "flash", robot.home / "c.khc", *options


def require_hosts_speeds(robot, steps):
    expected = list(map(Runner(LIVELY).step, STREAM[:steps]))
    assert len(set(expected)) > 10
    # The driver and its guardian each stop the wheels at the end.
    speeds = robot.await_speeds(lambda speeds: len(speeds) >= steps + 3)
    assert speeds == [(0, 0), *expected, (0, 0), (0, 0)]
    assert [raw.hex() for _, raw in robot.writes()[1:5]] == ["0b0a", "0c05", "0d01", "1701"]


@needs_gcc
@pytest.mark.parametrize("shell", SHELLS)
def test_it_is_built_on_board_and_drives_alike_with_the_cable_out(shell, robots, khepera):
    robot = robots("gcc", "cksum", shell=shell)
    result = khepera(*arguments(robot, LIVELY, "--seconds", 0.5, delay_s=0.2))
    robot.unplug()
    assert result["built"] == "on the robot"
    require_hosts_speeds(robot, 100)


@needs_zig
@needs_qemu
def test_with_no_working_gcc_an_arm_executable_is_sent_and_does_the_same(robots):
    robot = robots("md5sum", "qemu-arm")
    robot.give("gcc", "exit 1")
    with open_port(robot.port, 115200) as port:
        shell = Shell(Terminal(Link(port)))
        assert install.install(shell, with_stand_in(LIVELY)) == "on this computer"
        start = f"qemu-arm -cpu cortex-a8 ./controller 200 100 nothing {robot.bus}"
        assert shell.run(start).succeeded
    robot.unplug()
    require_hosts_speeds(robot, 100)


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("gcc", marks=needs_gcc),
        pytest.param("arm", marks=[needs_zig, needs_qemu]),
    ],
)
def executable(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("build") / "controller"
    if request.param == "gcc":
        command = ["gcc", *build.C_FLAGS, "-Wall", "-Werror", "-xc", "-", "-o", path]
        subprocess.run(command, input=with_stand_in(CRUISER).encode(), check=True)
        return [path]
    path.write_bytes(build.cross_compile(with_stand_in(CRUISER)))
    path.chmod(0o755)
    return ["qemu-arm", "-cpu", "cortex-a8", path]


@pytest.mark.parametrize("end", ["SIGTERM", "SIGHUP", "SIGKILL", "SIGSTOP", "asked", "dead bus"])
def test_the_wheels_stop_however_it_ends(executable, end, robots):
    robot = robots()
    folder = robot.home / "bin"
    subprocess.run([*executable, "0", "0", robot.bus], cwd=folder, check=True, timeout=20)
    driver = robot.driver()
    if end == "asked":
        subprocess.run(executable, cwd=folder, check=True, timeout=20)
    elif end == "dead bus":
        robot.bus.write_bytes(b"")
    else:
        os.kill(driver, getattr(signal, end))
    assert len(robot.await_speeds(lambda speeds: speeds[-1] == (0, 0))) < len(STREAM) / 2


@needs_zig
@needs_qemu
def test_the_executable_that_users_get_runs_and_knows_a_file_from_a_bus(tmp_path):
    (tmp_path / "c").write_bytes(build.cross_compile(build.program_source(LIVELY)))
    (tmp_path / "c").chmod(0o755)
    (tmp_path / "bus").write_bytes(bytes(480))
    command = ["qemu-arm", "-cpu", "cortex-a8", "c", "0", "1", "bus"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=20)
    assert (result.returncode, result.stderr) == (1, b"no robot answers on the I2C bus\n")


@needs_gcc
def test_a_second_flash_stops_the_first_controller(robots, khepera):
    robot = robots("gcc", "cksum")
    khepera(*arguments(robot, CRUISER, "--forever"))
    first = robot.driver()
    khepera(*arguments(robot, replace(CRUISER, top_speed=7), "--seconds", 0.1))
    robot.await_speeds(lambda speeds: (7, 7) in speeds and speeds[-1] == (0, 0))
    assert [raw for pid, raw in robot.writes() if pid == first][-1] == b"\x18\0\0\0\0"


@needs_gcc
def test_a_damaged_upload_or_a_silent_bus_moves_nothing(robots, refused):
    robot = robots("gcc", "cksum")
    robot.spoil = lambda data: data.replace(b"945", b"946")
    assert "reached the robot damaged" in refused(*arguments(robot, CRUISER))
    robot.spoil = lambda data: data
    robot.bus.write_bytes(b"\xff" * 480)  # some other device
    assert "no robot answers on the I2C bus" in refused(*arguments(robot, CRUISER))
    assert not robot.writes()


@pytest.mark.parametrize("shell", SHELLS)
def test_any_bytes_arrive_unchanged(shell, robots):
    robot, data = robots("cksum", shell=shell), b"-%s'!!\\0$(x)" + bytes(range(256)) + b"\x011"
    with open_port(robot.port, 115200) as port:
        Shell(Terminal(Link(port))).upload("file", data, iter)
    assert (robot.home / "file").read_bytes() == data


@needs_gcc
def test_after_an_interrupted_upload_nothing_runs_and_flashing_again_works(robots, khepera):
    robot = robots("gcc", "cksum")

    def interrupted(chunks):
        yield from chunks[:5]
        port.write(b"printf 'half a li")
        raise KeyboardInterrupt

    with open_port(robot.port, 115200) as port, pytest.raises(KheperaError, match="not started"):
        install.flash(Link(port), CRUISER, buses=[str(robot.bus)], progress=interrupted)
    assert not robot.writes()
    khepera(*arguments(robot, CRUISER, "--seconds", 0.1))
    robot.await_speeds(lambda speeds: (118, 118) in speeds)


@needs_gcc
def test_a_device_name_stays_text(robots, refused):
    robot = robots("gcc", "cksum")
    command = [*arguments(robot, CRUISER)]
    command[command.index(robot.bus)] = "a'b; mkdir ~/made $(mkdir ~/made) {output}!!"
    assert "no robot answers" in refused(*command)
    assert not (robot.home / "made").exists()


def test_a_password_is_not_guessed_at(robots, refused):
    assert "empty password" in refused(*arguments(robots(password="set"), CRUISER))


def test_a_robot_with_no_compiler_needs_the_extra(robots, refused, monkeypatch):
    monkeypatch.setattr(build, "find_spec", lambda _: None)
    assert 'pip install ".[cross]"' in refused(*arguments(robots("cksum"), CRUISER))


def test_an_upload_that_cannot_be_verified_is_refused(robots):
    with open_port(robots().port, 115200) as port, pytest.raises(KheperaError, match="none of"):
        Shell(Terminal(Link(port))).upload("file", b"data", iter)


def test_no_shell_command_reaches_a_robot_that_speaks_the_protocol():
    with open_port("mock://?model=khepera4&clock=virtual", 115200) as port:
        sent = []
        with pytest.raises(KheperaError, match="stop kh4server"):
            Shell(Terminal(Link(port, sent.append)))
    assert {line.split("> ")[1] for line in sent if "> " in line} == {r"\x03\r", r"\r"}


def test_the_checksum_is_posixs():
    assert (posix_cksum(b""), posix_cksum(b"123456789")) == (4294967295, 930766865)
