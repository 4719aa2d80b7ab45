"""The host's loop against a mock on a pseudo-terminal, in real time at 38400 baud."""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hardware.autopilot import Autopilot
from hardware.connection import connect
from hardware.logs.format import Log
from hardware.logs.reader import read_log
from hardware.logs.writer import LogWriter, header_for
from hardware.mock.options import MockOptions
from hardware.protocol.codec import wire_time_s
from khepera.khc import load_controller
from khepera.robot import STOP

BAUD = 38400
PUSHER = "builtin:box-pushing"
STEPS = 400
RECORD_S = 8
KHEPERA = sys.executable, "-m", "khepera"


def measure() -> dict[str, float]:
    with _served_mock() as port, TemporaryDirectory() as folder:
        figures = _driving(port, Path(folder, "run.mcap"))
        figures |= _recording(port, Path(folder, "record.mcap"))
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"):
        figures[f"{name} to wheels stopped (ms)"] = 1000 * _seconds_to_stop(getattr(signal, name))
    return figures


@contextmanager
def _served_mock() -> Iterator[str]:
    command = [*KHEPERA, "mock", "--task", "box-pushing", "--baud", str(BAUD)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def _driving(port: str, path: Path) -> dict[str, float]:
    with connect(port) as robot:
        pilot = Autopilot(robot, load_controller(PUSHER), counters=True)
        with LogWriter(path, header_for(pilot, "run")) as writer:
            start_s = time.process_time()
            pilot.drive(steps=STEPS, observe=writer.write)
            work_s = time.process_time() - start_s
    late_ms = 1000 * (read_log(path).time_s - pilot.period_s * np.arange(STEPS))
    return {
        "box pusher: drift over 25 s (ms)": np.median(late_ms[-50:]) - np.median(late_ms[:50]),
        "box pusher: a step's lateness, 99th percentile (ms)": np.percentile(late_ms, 99),
        "box pusher: overruns (%)": 100 * pilot.overruns / STEPS,
        "box pusher: the host's work, logging included (ms a step)": 1000 * work_s / STEPS,
    }


def _recording(port: str, path: Path) -> dict[str, float]:
    options = "--port", port, "--log", path, "--seconds", str(RECORD_S)
    subprocess.run([*KHEPERA, "record", *options], check=True, capture_output=True)
    log = read_log(path)
    return {
        "record: all senses (samples a second)": len(log) / log.applied_s[-1],
        "record: share of what the wire allows (%)": 100 * _wire_s(log) / log.applied_s[-1],
    }


def _wire_s(log: Log) -> float:
    asked = len("N\nO\nI,3\nH\n") + 4 * len("x\r\n")
    values = np.hstack([log.proximity, log.light, log.floor, log.counters])
    return wire_time_s(asked * len(log) + sum(len(f",{value}") for value in values.flat), BAUD)


def _seconds_to_stop(number: int) -> float:
    from hardware.mock.terminal import MockTerminal

    with closing(MockTerminal(MockOptions(task="box-pushing", baud=BAUD))) as mock:
        motors, command = mock.device.motors, [*KHEPERA, "run", PUSHER, "--port", mock.path]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            mock.serve(until=lambda: motors.ordered != STOP or run.poll() is not None)
            start_s = time.perf_counter()
            run.send_signal(number)
            mock.serve(until=lambda: motors.ordered == STOP or time.perf_counter() > start_s + 5)
            stopped_s = time.perf_counter() - start_s
            mock.serve(until=lambda: run.poll() is not None)
    return stopped_s
