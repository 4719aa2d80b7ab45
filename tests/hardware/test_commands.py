"""The commands as a newcomer tries them."""

import pytest

from hardware.logs.reader import read_log

# Runs a command, then names the slow libraries that it loaded.
LOADED = """
import sys
from khepera.cli import main
main()
print("loaded:", *sorted({"numba", "matplotlib", "sim"} & sys.modules.keys()))
"""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run {c}", "--port"),
        ("run absent.khc --port mock://", "No such file"),
        ("run {folder} --port mock://", "best.khc: No such file"),
        ("run {c} --port mock:// --steps 0", "--steps"),
        ("run {c} --port mock:// --seconds -1", "above 0"),
        ("run {c} --port mock:// --seconds nan", "above 0"),
        ("run {c} --port mock:// --max-speed 500", "from 1 to 127"),
        ("run {c} --port mock:// --baud 0", "--baud"),
        ("run {c} --port mock:// --model kephera2", "Did you mean 'khepera2'"),
        ("run {c} --port mock:// --profile {c}", "profile"),
        ("run {c} --port mock:// --log {folder}/no/log.mcap", "no folder"),
        ("run {c} --port mock:// --log {folder}/log.csv", "Logs are MCAP"),
        ("run {c} --port mock", "--port mock://"),
        ("run {c} --port moc://", "Cannot open the port"),
        ("doctor --port hwgrep://(", "Cannot open the port"),
        ("record --port mock:// --log {folder}/l.mcap --senses lihgt", "Did you mean 'light'"),
        ("record --port mock:// --log {folder}/l.mcap --rate 1000", "cannot carry"),
        ("record --port mock:// --log {folder}/l.mcap --rate 1e-300 --steps 2", "--rate"),
        ("replay {c} --port mock://", "not a khepera log"),
        ("replay {folder} --port mock://", "Cannot read the log"),
        ("teleop --port mock://", "needs a terminal"),
        ("doctor --port mock:// --sweep 0", "above 0"),
        ("mock --faults 5", "not valid"),
        ("mock --options colour=red", "no mock option"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_file(refused, cruiser_file, line, cause):
    folder = cruiser_file.parent
    assert cause in refused(*(word.format(c=cruiser_file, folder=folder) for word in line.split()))
    assert list(folder.iterdir()) == [cruiser_file]


@pytest.mark.parametrize("command", ["ports", "record", "doctor"])
def test_work_on_a_real_port_never_loads_the_simulator(python, stand_in, tmp_path, command):
    options = {
        "ports": [],
        "record": ["--port", stand_in.path, "--steps", 2, "--log", tmp_path / "log.mcap"],
        "doctor": ["--port", stand_in.path, "--sweep", 0.1],
    }
    assert python("-c", LOADED, command, *options[command]).communicate()[0].endswith("loaded:\n")


def test_no_module_that_windows_needs_imports_what_it_lacks(python):
    script = """if True:
        import importlib, sys
        import blessed, psutil, serial.tools.list_ports, subprocess  # these choose by the system
        sys.modules.update(dict.fromkeys(["termios", "tty", "pty", "fcntl", "resource", "grp"]))
        for name in "ports doctor run teleop record replay mock".split():
            importlib.import_module(f"khepera.cli.{name}")
        importlib.import_module("hardware.mock.protocol_mock")
    """
    assert python("-c", script).communicate() == ("", "")


def test_ports_lists_adapters_first(khepera, monkeypatch):
    from serial.tools.list_ports_common import ListPortInfo

    built_in, adapter = ListPortInfo("/dev/ttyS0"), ListPortInfo("/dev/ttyUSB0")
    adapter.vid = 0x0403
    monkeypatch.setattr("khepera.cli.ports.comports", lambda: [built_in, adapter])
    assert [each["port"] for each in khepera("ports")["ports"]] == ["/dev/ttyUSB0", "/dev/ttyS0"]


def test_record_reads_what_it_is_told_and_never_drives(khepera, stand_in, tmp_path):
    options = "--log", tmp_path / "log.mcap", "--senses", "light", "--steps", 4
    khepera("record", "--port", stand_in.path, *options)
    assert [line for line in stand_in.lines if line not in b"BNV"] == [b"D,0,0", *[b"O"] * 4]
    log = read_log(tmp_path / "log.mcap")
    assert (log.light.shape, log.proximity.shape, log.speeds.shape) == ((4, 8), (4, 0), (4, 0))


@pytest.mark.parametrize("model", ["khepera1", "khepera2", "khepera3", "khepera4", "epuck"])
def test_doctor_finds_nothing_wrong_with_a_sound_robot(khepera, model):
    found = khepera("doctor", "--port", f"mock://?model={model}")
    assert (found["model"], found["problems"]) == (model, [])


def test_doctor_finds_the_baud_rate_the_latency_and_a_dead_sensor(khepera):
    found = khepera("doctor", "--port", "mock://?baud=9600&latency_s=0.016&dead_sensor=5")
    assert (found["baud"], found["latency_ms"], found["dead_sensors"]) == (9600, 16, [5])
    assert len(found["problems"]) == 3


def test_trace_shows_both_directions_and_leaves_stdout_alone(python, stand_in, tmp_path):
    options = "--port", stand_in.path, "--steps", 1, "--log", tmp_path / "log.mcap"
    output, errors = python("-m", "khepera", "record", *options, "--trace", "--json").communicate()
    assert output.startswith('{"steps": 1,')
    assert r"> B\n" in errors and r"< b,5.02,5.01\r\n" in errors
