"""Looking into a run's folder, and stopping a command while it works there."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from khepera.cli import main

posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
FOR_EVER = 100_000  # generations


def files(folder):
    found = (each for each in folder.rglob("[!.]*") if each.is_file())
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in found}


def results(folder):
    return [(folder / name).read_bytes() for name in ("best.khc", "history.csv")]


def generations(folder):
    while True:
        with suppress(PermissionError):  # on Windows, while it is being replaced
            return len((folder / "history.csv").read_bytes().splitlines()) - 1


def shorten(folder, goal):
    """Make a run that was too long to end by itself end at this generation."""
    for settings in folder.rglob("settings.toml"):
        settings.write_bytes(settings.read_bytes().replace(b"%d" % FOR_EVER, b"%d" % goal))


def started(*arguments, **environment):
    command = [sys.executable, "-m", "khepera", *map(str, arguments)]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    return subprocess.Popen(command, env=os.environ | environment, **options)


def wait_until(condition, process=None):
    give_up_at = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < give_up_at and (not process or process.poll() is None)
        time.sleep(0.02)


def press_ctrl_c(arguments, when):
    """Run a command here, interrupt it as a terminal on any system does, and return its status."""
    over = threading.Event()

    def press():
        try:
            wait_until(lambda: over.is_set() or when())
        finally:
            if not over.is_set():
                signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press, daemon=True).start()
    try:
        with pytest.raises(SystemExit) as end:
            main([*map(str, arguments)])
    finally:
        over.set()
        signal.signal(signal.SIGINT, before)
    return end.value.code
