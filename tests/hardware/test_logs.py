import csv
import gc
import io
import json
import random
import signal
import struct
import time
import tracemalloc
from itertools import pairwise
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import MCAP0_MAGIC, Writer
from mock_robots import mock_robot, wait
from stand_in import wait_until

from hardware.logs import reader
from hardware.logs.format import TOPIC
from hardware.logs.reader import LogReader, read_log
from hardware.logs.replay import replay_log
from hardware.logs.writer import LogWriter
from hardware.loop import ControlLoop, Sample
from khepera.errors import KheperaError
from khepera.robot import Readings, WheelSpeeds

SAMPLE = Path(__file__).parents[1] / "samples" / "log-v1.mcap"


def sample(step):
    readings = Readings(proximity=(step % 1000,) * 8, counters=(step, -step))
    return Sample(step / 16, readings, WheelSpeeds(3, -3), step / 16 + 0.02, step / 16 + 0.01)


def write_log(path, steps, **changes):
    header = msgspec.structs.replace(LogReader(SAMPLE).header, **changes)
    with LogWriter(path, header) as writer:
        for step in range(steps):
            writer.write(sample(step))
    return path


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.mcap", 50)


def test_a_log_of_version_1_opens():
    log = read_log(SAMPLE)
    assert (log.header.command, log.header.model, log.header.baud) == ("run", "khepera2", 38400)
    assert (log.proximity.shape, log.light.shape, log.floor.shape) == ((16, 8), (16, 8), (16, 1))
    assert log.speeds.tolist() == [[10, 10]] * 16
    assert np.diff(log.time_s) == pytest.approx(0.0625)


def test_a_log_holds_what_crossed_the_wire(khepera, stand_in, cruiser_file, tmp_path):
    path = tmp_path / "run.mcap"
    options = "--steps", 3, "--max-speed", 4, "--log", path
    khepera("run", cruiser_file, "--port", stand_in.path, *options)
    log = read_log(path)
    assert log.proximity.tolist() == [[40, 44, 48, 52, 56, 60, 64, 1020]] * 3
    assert (log.counters.tolist(), log.speeds.tolist()) == ([[12, -34]] * 3, [[4, 4]] * 3)
    assert (log.time_s < log.read_s).all() and (log.read_s < log.applied_s).all()
    assert (log.header.firmware, log.header.port) == ("5.02,5.01", stand_in.path)


def test_mcaps_own_reader_takes_a_log(log):
    with log.open("rb") as file:
        messages = list(make_reader(file, validate_crcs=True).iter_messages())
    schema, channel, message = messages[7]
    assert (len(messages), channel.topic, schema.encoding) == (50, TOPIC, "jsonschema")
    assert json.loads(message.data)["counters"] == [7, -7]


def test_a_long_log_comes_back_whole_and_as_csv(khepera, tmp_path):
    path = write_log(tmp_path / "log.mcap", 2500)
    assert read_log(path).counters[:, 0].tolist() == list(range(2500))
    khepera("export", path, "--output", tmp_path / "log.csv")
    rows = list(csv.DictReader((tmp_path / "log.csv").read_text().splitlines()))
    assert [int(row["counter_right"]) for row in rows] == [-step for step in range(2500)]
    assert [rows[16][name] for name in ("time_s", "proximity_7", "speed_left")] == [
        "1.0",
        "16",
        "3",
    ]
    facts = khepera("inspect", path)
    assert (facts["samples"], facts["rate_hz"], facts["complete"]) == (2500, 16, True)


def test_a_log_is_drawn(khepera, tmp_path):
    khepera("show", SAMPLE, "--output", tmp_path / "log.svg")
    assert "path by the counters" in (tmp_path / "log.svg").read_text()


def test_an_empty_log_is_described_but_not_drawn_or_replayed(khepera, refused, tmp_path):
    path = write_log(tmp_path / "log.mcap", 0)
    assert khepera("inspect", path)["samples"] == 0
    assert "too few to draw" in refused("show", path, "--output", tmp_path / "log.png")
    assert "no wheel speeds" in refused("replay", path, "--port", "mock://")


def test_a_log_cut_anywhere_keeps_every_whole_sample(log):
    data = log.read_bytes()
    ends = [data.index(b"}", data.index(b'"counters":[%d,' % step)) + 1 for step in range(50)]
    for size in range(ends[46], ends[49] + 8):
        log.write_bytes(data[:size])
        assert len(read_log(log)) == sum(end <= size for end in ends)
    log.write_bytes(data[: ends[40] - 9] + bytes(4096))  # as a power cut can leave it
    assert len(read_log(log)) == 40


def test_damage_to_a_closed_log_is_never_read_as_data(log):
    data, dice = log.read_bytes(), random.Random(0)
    for _ in range(400):
        damaged = bytearray(data)
        damaged[dice.randrange(data.rindex(b'"speeds":[3'))] ^= 1 << dice.randrange(8)
        log.write_bytes(damaged)
        with pytest.raises(KheperaError):
            read_log(log)


def test_a_failed_export_leaves_no_half_table(refused, tmp_path):
    path = write_log(tmp_path / "log.mcap", 2000)
    path.write_bytes(path.read_bytes().replace(b"[1999,", b"[1998,"))
    assert "checksum" in refused("export", path, "--output", tmp_path / "log.csv")
    assert not (tmp_path / "log.csv").exists()


@pytest.mark.parametrize("start", [MCAP0_MAGIC, SAMPLE.read_bytes()[:4000]], ids=["bare", "ours"])
def test_a_file_padded_without_end_is_not_read_to_its_end(tmp_path, start):
    with (path := tmp_path / "log.mcap").open("wb") as file:
        file.write(start)
        file.truncate(8 * reader.MAX_RECORD_BYTES)
    with pytest.raises(KheperaError, match="no sample in 1 MiB"):
        read_log(path)


def test_a_file_that_lies_about_a_length_is_refused(tmp_path):
    attachment = struct.pack("<BQ24xQ", 9, 50, 2**63)
    (path := tmp_path / "log.mcap").write_bytes(MCAP0_MAGIC + attachment)
    with pytest.raises(KheperaError, match="impossible length"):
        read_log(path)


def test_a_log_too_long_to_load_can_still_be_gone_through(log, monkeypatch):
    monkeypatch.setattr(reader, "MAX_WHOLE_BYTES", 1000)
    with pytest.raises(KheperaError, match="too long to load whole"):
        read_log(log)
    assert sum(map(len, LogReader(log))) == 50


def test_a_newer_log_is_refused(tmp_path):
    with pytest.raises(KheperaError, match="Update your checkout"):
        read_log(write_log(tmp_path / "log.mcap", 1, version=2))


def test_another_programs_mcap_is_refused(tmp_path):
    with (path := tmp_path / "ros.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        writer.add_message(writer.register_channel("/scan", "json", 0), 0, b"{}", 0)
        writer.finish()
    with pytest.raises(KheperaError, match="not a khepera log"):
        read_log(path)


def test_a_signal_in_the_middle_of_a_record_spoils_nothing(tmp_path):
    class Interruptible(io.BufferedWriter):
        def write(self, data):
            if b'"counters":[2,' in data:
                raise KeyboardInterrupt
            return super().write(data)

    path, header = tmp_path / "log.mcap", LogReader(SAMPLE).header
    with (
        mock.patch.object(Path, "open", lambda *given: Interruptible(io.FileIO(*given))),
        pytest.raises(KeyboardInterrupt),
        LogWriter(path, header) as writer,
    ):
        for step in range(3):
            writer.write(sample(step))
    assert len(read_log(path)) == 2


def test_memory_does_not_grow_with_the_log(tmp_path):
    def peak_bytes(steps):
        gc.collect()  # empties the free lists, whose reuse would go uncounted
        tracemalloc.start()
        sum(map(len, LogReader(write_log(tmp_path / f"{steps}.mcap", steps))))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(12_000) < 1.2 * peak_bytes(3000)


def test_an_existing_log_is_never_overwritten(refused, stand_in, log):
    before = log.read_bytes()
    assert "already exists" in refused("record", "--port", stand_in.path, "--log", log)
    assert (log.read_bytes(), stand_in.lines) == (before, [])


def test_after_kill_9_the_log_lacks_at_most_the_sample_in_hand(python, stand_in, tmp_path):
    from stand_in import wait_until

    path = tmp_path / "log.mcap"
    recorder = python("-m", "khepera", "record", "--port", stand_in.path, "--log", path)
    wait_until(lambda: stand_in.lines.count(b"O") > 20)
    recorder.kill()
    recorder.wait()
    log = LogReader(path)
    assert sum(map(len, log)) >= stand_in.lines.count(b"O") - 1
    assert not log.complete


def test_a_full_disk_stops_the_robot_and_keeps_the_log(python, stand_in, cruiser_file, tmp_path):
    script = """if True:
        import resource, signal, sys
        from khepera.cli import main
        from khepera.khc import load_controller
        from khepera.network import Runner
        Runner(load_controller(sys.argv[2]))  # numba's cache is written before the disk fills
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3500, 3500))
        main()
    """
    path = tmp_path / "log.mcap"
    run = python("-c", script, "run", cruiser_file, "--port", stand_in.path, "--log", path)
    errors = run.communicate()[1]
    assert f"Its first {len(read_log(path))} samples are kept" in errors
    assert (run.returncode, stand_in.lines[-1]) == (1, b"D,0,0")


def test_a_replay_gives_the_same_orders_at_the_same_times(khepera, tmp_path):
    first, second = tmp_path / "first.mcap", tmp_path / "second.mcap"
    header = LogReader(SAMPLE).header
    with LogWriter(first, header) as writer:
        for step, time_s in enumerate([0, 0.06, 0.2, 0.26, 60, 60.06]):  # suspended for a minute
            writer.write(Sample(time_s, Readings(), WheelSpeeds(step, -step), time_s))
    khepera("replay", first, "--port", "mock://", "--log", second)
    replay = read_log(second)
    assert replay.speeds.tolist() == read_log(first).speeds.tolist()
    assert np.diff(replay.applied_s) == pytest.approx([0.06, 0.14, 0.06, 0.0625, 0.06], abs=0.002)


def zigzag(path, period_s):
    """A second each of straight on, turning and straight on."""
    header = msgspec.structs.replace(LogReader(SAMPLE).header, period_s=period_s)
    orders = np.repeat([(5, 5), (-5, 5), (5, 5)], round(1 / period_s), axis=0).tolist()
    with LogWriter(path, header) as writer:
        for step, speeds in enumerate(orders):
            writer.write(Sample(step * period_s, Readings(), WheelSpeeds(*speeds), step * period_s))
    return path


@pytest.mark.parametrize("period_s", [0.05, 1])
@pytest.mark.parametrize("name", ["SIGTSTP", "SIGSTOP"])
def test_a_suspended_replay_goes_on_where_it_left_off(python, stand_in, tmp_path, name, period_s):
    log = zigzag(tmp_path / "log.mcap", period_s)
    replay = python("-m", "khepera", "replay", log, "--port", stand_in.path, process_group=0)
    wait_until(lambda: stand_in.wheels == (-5, 5))
    time.sleep(0.2)
    replay.send_signal(getattr(signal, name))
    time.sleep(1.5)
    replay.send_signal(signal.SIGCONT)
    assert replay.wait() == 0
    orders = [(time_s, line) for time_s, line in stand_in.heard if line.startswith(b"D")]
    turning_s = sum(b[0] - a[0] for a, b in pairwise(orders) if a[1] == b"D,-5,5")
    assert turning_s == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("step", [10, 18, 30])
def test_lost_replies_neither_cut_nor_stretch_a_replays_turn(tmp_path, step):
    with mock_robot() as robot:
        loop = ControlLoop(robot, (), 0.05)

        def lose_replies(_):
            robot.mock.faults.planned.extend(["lost"] * 3 * (loop.steps == step))

        replay_log(loop, read_log(zigzag(tmp_path / "log.mcap", 0.05)), lose_replies)
        wait(robot, 0.5)
        left, right = robot.counters()
    assert robot.link.retries == 3
    assert right - left == pytest.approx(1000, abs=30)  # 5 counts each 10 ms, on either wheel


def test_a_log_is_not_replayed_on_another_model(refused):
    assert "mean something else" in refused("replay", SAMPLE, "--port", "mock://?model=khepera4")
