import signal
from itertools import pairwise
from pathlib import Path

import pytest
from run_folders import (
    FOR_EVER,
    files,
    generations,
    posix,
    press_ctrl_c,
    results,
    shorten,
    started,
    wait_until,
)

from evolve import checkpoint, evolve, run
from evolve.evolution import Evolution
from khepera.khc import load_controller
from sim.evaluator import Evaluator

SMALL = "evolve", "box-pushing", "--population", 8


@pytest.mark.parametrize(
    "options",
    [
        "box-pushing",
        "box-pushing --algorithm paper --population 20",
        "box-pushing --algorithm cma",
        "landmark",
        "landmark --algorithm paper",
    ],
)
def test_threads_and_resuming_change_no_byte(khepera, tmp_path, options):
    command = "evolve", *options.split(), "--seed", 3
    khepera(*command, "--out", tmp_path / "a", "--generations", 4, "--threads", 1)
    khepera(*command, "--out", tmp_path / "b", "--generations", 2, "--threads", 2)
    assert results(tmp_path / "a") != results(tmp_path / "b")
    khepera(*command[:2], "--out", tmp_path / "b", "--generations", 4, "--threads", 2, "--resume")
    assert results(tmp_path / "a") == results(tmp_path / "b")


def test_a_processor_without_simd_changes_no_byte(khepera, tmp_path):
    command = "evolve", "box-pushing", "--generations", 20
    khepera(*command, "--out", tmp_path / "a")
    generic = started(*command, "--out", tmp_path / "b", NUMBA_CPU_NAME="generic")
    assert generic.wait() == 0
    assert results(tmp_path / "a") == results(tmp_path / "b")


def assert_resumes_to_the_same_bytes(khepera, stopped):
    assert load_controller(stopped).origin.fitness is not None
    goal, whole = generations(stopped) + 200, stopped.with_name("whole")
    shorten(stopped, goal)
    khepera("evolve", "box-pushing", "--out", stopped, "--resume")
    khepera(*SMALL, "--out", whole, "--generations", goal)
    assert files(stopped) == files(whole)


@posix
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGTERM", "SIGHUP"])
def test_a_stopped_run_keeps_its_best_and_resumes_to_the_same_bytes(khepera, tmp_path, ending):
    stopped, number = tmp_path / "stopped", getattr(signal, ending)
    if ending == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("under nohup")
    process = started(*SMALL, "--out", stopped, "--generations", FOR_EVER)
    wait_until((stopped / "best.khc").exists, process)
    process.send_signal(number)
    message = process.communicate()[1]
    assert "Traceback" not in message
    if ending != "SIGKILL":
        assert "The best so far is saved" in message and process.returncode == 128 + number
    assert_resumes_to_the_same_bytes(khepera, stopped)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_every_generation_that_was_finished(tmp_path, monkeypatch, number):
    advance = Evolution.advance

    def signalled(self):
        if len(self.history) == 6:
            assert callable(signal.getsignal(number))  # or it would end these tests
            signal.getsignal(number)(number, None)
        return advance(self)

    monkeypatch.setattr(Evolution, "advance", signalled)
    monkeypatch.setattr(run, "SAVE_EVERY_S", 1e6)
    before = signal.signal(number, signal.SIG_DFL)
    with pytest.raises(KeyboardInterrupt):
        evolve("box-pushing", tmp_path, population=8)
    assert signal.signal(number, before) == signal.SIG_DFL
    assert generations(tmp_path) == 7


def test_ctrl_c_saves_and_says_so(khepera, tmp_path, capsys):
    stopped = tmp_path / "stopped"
    command = *SMALL, "--out", stopped, "--generations", FOR_EVER
    assert press_ctrl_c(command, (stopped / "best.khc").exists) == 130
    assert "The best so far is saved" in capsys.readouterr().err
    assert_resumes_to_the_same_bytes(khepera, stopped)


def test_a_slow_save_does_not_put_off_the_next(tmp_path, monkeypatch):
    """On a pretended busy core, where a generation takes 0.25 s and a save half a second."""

    class Clock:
        now = 100.0

        def monotonic(self):
            return self.now

    clock, saves, advance = Clock(), [], Evolution.advance

    def slow_advance(self):
        clock.now += 0.25
        return advance(self)

    def slow_save(*_):
        saves.append(clock.now)
        clock.now += 0.5

    monkeypatch.setattr(run, "time", clock)
    monkeypatch.setattr(run, "write_files", slow_save)
    monkeypatch.setattr(Evolution, "advance", slow_advance)
    evolve("box-pushing", tmp_path, population=8, generations=60)
    assert max(after - before for before, after in pairwise(saves)) <= 2


def test_a_folder_has_one_command_at_a_time(refused, tmp_path):
    first = started(*SMALL, "--out", tmp_path, "--generations", FOR_EVER)
    try:
        wait_until((tmp_path / "settings.toml").exists, first)
        assert "Another khepera command" in refused(*SMALL, "--out", tmp_path, "--resume")
    finally:
        first.kill()
        first.communicate()


def test_of_two_commands_that_start_together_one_is_refused(tmp_path):
    command = *SMALL, "--out", tmp_path / "run", "--generations", 50
    rivals = [started(*command, "--seed", seed) for seed in (0, 1)]
    assert "Traceback" not in "".join(each.communicate()[1] for each in rivals)
    statuses = [each.returncode for each in rivals]
    assert sorted(statuses) == [0, 1]
    assert load_controller(tmp_path / "run").origin.seed == statuses.index(0)


def test_a_run_that_outgrew_its_checkpoint_never_steps_back(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "MAX_BYTES", 500)
    evolve("box-pushing", tmp_path, population=8, generations=20)
    assert (tmp_path / "checkpoint.bin").stat().st_size < 1000
    reached, write = [], run.write_files
    monkeypatch.setattr(run, "SAVE_EVERY_S", -1)
    monkeypatch.setattr(
        run, "write_files", lambda *given: (write(*given), reached.append(generations(tmp_path)))
    )
    outcome = evolve("box-pushing", tmp_path, population=8, generations=25, resume=True)
    assert min(reached) == 20
    assert outcome == evolve("box-pushing", population=8, generations=25)


def test_a_folder_is_never_overwritten_and_a_run_keeps_its_settings(khepera, refused, tmp_path):
    command = "evolve", "box-pushing", "--out", tmp_path
    khepera(*command, "--generations", 3)
    before = files(tmp_path)
    assert "--resume" in refused(*command)
    assert "has seed 0" in refused(*command, "--resume", "--seed", 1)
    assert "has generations 3" in refused(*command, "--resume", "--generations", 2)
    assert "has task box-pushing" in refused("evolve", "maze", "--out", tmp_path, "--resume")
    assert "single run" in refused(*command, "--resume", "--runs", 2)
    (tmp_path / "checkpoint.bin").write_bytes(b"\x82damaged")
    assert "damaged" in refused(*command, "--resume", "--generations", 9)
    assert files(tmp_path) == before | {"checkpoint.bin": b"\x82damaged"}


def test_the_reported_fitness_comes_from_fresh_noise(khepera, tmp_path):
    result = khepera("evolve", "box-pushing", "--out", tmp_path, "--generations", 60)
    fresh = khepera("evaluate", tmp_path, "--trials", 500, "--seed", 9)
    assert result["fitness"] == pytest.approx(fresh["fitness"], abs=4)
    assert result["fitness"] > 200
    contests = 9 * 4 + (1 + 10) * 16  # the champion is tested again when the trials rise
    assert result["steps"] == 900 * (60 * 32 + contests + 500)
    assert khepera("inspect", tmp_path)["best"]["fitness"] == result["fitness"]


def test_without_a_folder_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(evolve("box-pushing", generations=2).history) == 2
    assert not any(tmp_path.iterdir())


def test_a_checkpoint_is_replayed_and_not_simulated(tmp_path, monkeypatch):
    first = evolve("box-pushing", tmp_path, population=8, generations=12)
    calls, score = [], Evaluator.__call__
    monkeypatch.setattr(Evaluator, "__call__", lambda *given: calls.append(1) or score(*given))
    assert evolve("box-pushing", tmp_path, population=8, generations=12, resume=True) == first
    assert len(calls) == 1  # for the champion's fitness


def test_a_reader_on_windows_does_not_end_a_run(tmp_path, monkeypatch):
    replace, refusals = Path.replace, iter([True, False, True, True])

    def busy(draft, path):
        if next(refusals, False):
            raise PermissionError(13, "Access is denied")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", busy)
    outcome = evolve("box-pushing", tmp_path, population=8, generations=2)
    assert load_controller(tmp_path) == outcome.controller
