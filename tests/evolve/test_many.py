import os
import signal
import socket
import threading
import time

from distributed import LocalCluster

from evolve import many

COMMAND = "evolve", "box-pushing", "--population", 8, "--generations", 150, "--seed", 5


def files(folder):
    return {str(each.relative_to(folder)): each.read_bytes() for each in folder.rglob("*.*")}


def test_many_runs_are_the_single_runs_and_more_can_be_added(khepera, tmp_path):
    khepera(*COMMAND, "--out", tmp_path / "many", "--runs", 2)
    result = khepera(*COMMAND[:2], "--out", tmp_path / "many", "--runs", 3, "--resume")
    khepera(*COMMAND[:-1], 7, "--out", tmp_path / "one")
    assert files(tmp_path / "many" / "seed-7") == files(tmp_path / "one")
    best = max(result["runs"], key=lambda run: run["fitness"])
    assert len(result["runs"]) == 3
    assert khepera("inspect", result["controller"])["seed"] == best["seed"]


def test_dask_gives_the_same_bytes_though_a_worker_is_killed(khepera, tmp_path):
    khepera(*COMMAND, "--out", tmp_path / "local", "--runs", 3)
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        killed = []

        def kill_a_busy_worker():
            while not killed and cluster.status.name == "running":
                busy = [w.name for w in list(cluster.scheduler.workers.values()) if w.processing]
                if busy:
                    killed.append(cluster.workers[busy[0]].pid)
                    os.kill(killed[0], getattr(signal, "SIGKILL", signal.SIGTERM))
                time.sleep(0.05)

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        address = cluster.scheduler_address
        khepera(*COMMAND, "--out", tmp_path / "dask", "--runs", 3, "--scheduler", address)
    assert killed
    assert files(tmp_path / "dask") == files(tmp_path / "local")


def test_a_scheduler_that_does_not_answer(refused, tmp_path, monkeypatch):
    monkeypatch.setattr(many, "_CONNECT_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "dask scheduler" in refused(*COMMAND, "--out", tmp_path, "--scheduler", address)
