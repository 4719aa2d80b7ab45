import multiprocessing
import os
import signal
import socket
import threading

import pytest
from distributed import Client, LocalCluster
from run_folders import (
    FOR_EVER,
    files,
    generations,
    posix,
    press_ctrl_c,
    shorten,
    started,
    wait_until,
)

from evolve import cluster as on_dask
from khepera.khc import load_controller
from sim import evaluate, load_task

SMALL = "evolve", "box-pushing", "--population", 8, "--seed", 5
COMMAND = *SMALL, "--generations", 150
ENDLESS = *SMALL, "--generations", FOR_EVER, "--runs", 2, "--threads", 2


def both_saved(folder):
    return all((folder / f"seed-{seed}" / "best.khc").exists() for seed in (5, 6))


def assert_resumes_to_the_same_bytes(khepera, stopped):
    goal = max(generations(stopped / f"seed-{seed}") for seed in (5, 6)) + 20
    shorten(stopped, goal)
    khepera(*SMALL, "--out", stopped, "--resume")
    khepera(*SMALL, "--out", stopped.with_name("alone"), "--generations", goal)
    assert files(stopped / "seed-5") == files(stopped.with_name("alone"))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(
        n_workers=2, local_directory=tmp_path_factory.mktemp("dask"), **options
    ) as it:
        yield it


def computing(cluster):
    """How many jobs the workers' threads are really in, whether or not anybody wants them."""
    with Client(cluster, set_as_default=False) as client:
        return sum(client.run(lambda dask_worker: len(dask_worker.active_keys)).values())


def test_many_runs_are_the_single_runs_and_more_can_be_added(khepera, tmp_path):
    khepera(*COMMAND, "--out", tmp_path / "many", "--runs", 2)
    result = khepera(*COMMAND[:2], "--out", tmp_path / "many", "--runs", 3, "--resume")
    khepera(*COMMAND[:4], *COMMAND[6:], "--seed", 7, "--out", tmp_path / "one")
    assert files(tmp_path / "many" / "seed-7") == files(tmp_path / "one")
    best = max(result["runs"], key=lambda run: run["fitness"])
    assert len(result["runs"]) == 3
    assert khepera("inspect", result["controller"])["seed"] == best["seed"]
    # The winner is scored once more, on noise that did not choose it.
    true = evaluate(load_controller(result["controller"]), load_task("box-pushing"), 2000)
    assert best["fitness"] != result["fitness"] == pytest.approx(true.fitness[0], abs=4)


def test_ctrl_c_saves_unfinished_runs_and_the_best_of_them(khepera, tmp_path):
    out = tmp_path / "runs"
    assert press_ctrl_c([*ENDLESS, "--out", out], lambda: both_saved(out)) == 130
    assert load_controller(out).origin.seed in (5, 6)
    assert_resumes_to_the_same_bytes(khepera, out)


@posix
def test_a_job_that_is_ended_as_slurm_does_saves_its_runs(tmp_path):
    process = started(*ENDLESS, "--out", tmp_path)
    wait_until(lambda: both_saved(tmp_path), process)
    os.killpg(process.pid, signal.SIGTERM)
    message = process.communicate()[1]
    assert "Traceback" not in message and "The best so far is saved" in message
    assert process.returncode == 128 + signal.SIGTERM and (tmp_path / "best.khc").exists()


def test_the_runs_go_on_when_a_worker_is_killed(tmp_path):
    others, went_on = set(multiprocessing.active_children()), []

    def kill_and_watch():
        wait_until(lambda: both_saved(tmp_path))
        workers = set(multiprocessing.active_children()) - others
        max(workers, key=lambda each: each.pid).kill()
        wait_until(lambda: set(multiprocessing.active_children()) - others - workers)
        reached = {each: generations(each) for each in tmp_path.glob("seed-*")}
        wait_until(lambda: all(generations(each) > reached[each] for each in reached))
        went_on.append(True)
        return True

    assert press_ctrl_c([*ENDLESS, "--out", tmp_path], kill_and_watch) == 130
    assert went_on


def test_a_refused_resume_changes_no_file(khepera, refused, tmp_path, monkeypatch):
    task, out = tmp_path / "mine.toml", tmp_path / "runs"
    khepera("new", task)
    khepera("evolve", task, "--out", out, "--runs", 2, "--generations", 2)
    before, command = files(out), ("evolve", task, "--out", out, "--resume", "--generations", 5)
    assert "task/mine.toml" in before
    monkeypatch.setattr(on_dask, "_CONNECT_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "dask scheduler" in refused(*command, "--scheduler", address)
    task.write_text(task.read_text().replace("avoidance = 1", "avoidance = 2"))
    assert "scores differently" in refused(*command)
    assert files(out) == before


def test_ctrl_c_brings_back_a_clusters_runs_and_stops_its_workers(
    khepera, tmp_path, cluster, monkeypatch
):
    monkeypatch.setattr(on_dask, "VISIT_EVERY_S", 0.2)
    out = tmp_path / "runs"
    command = *ENDLESS, "--out", out, "--scheduler", cluster.scheduler_address
    assert press_ctrl_c(command, lambda: both_saved(out) and computing(cluster) == 2) == 130
    reached = files(out)
    wait_until(lambda: not computing(cluster))
    assert "best.khc" in reached
    assert_resumes_to_the_same_bytes(khepera, out)


def test_dask_gives_the_same_bytes_though_a_worker_is_killed(khepera, tmp_path, cluster):
    khepera(*COMMAND, "--out", tmp_path / "local", "--runs", 3)
    killed = []

    def kill_a_busy_worker():
        busy = [w.name for w in list(cluster.scheduler.workers.values()) if w.processing]
        if busy:
            killed.append(cluster.workers[busy[0]].pid)
            os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))
        return killed

    threading.Thread(target=wait_until, args=[kill_a_busy_worker], daemon=True).start()
    address = cluster.scheduler_address
    khepera(*COMMAND, "--out", tmp_path / "dask", "--runs", 3, "--scheduler", address)
    assert killed
    assert files(tmp_path / "dask") == files(tmp_path / "local")
