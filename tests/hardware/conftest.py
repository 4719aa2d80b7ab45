import subprocess
import sys
from contextlib import closing

import pytest
from simple_controllers import cruiser
from stand_in import StandIn

from khepera.khc import save_controller


@pytest.fixture
def stand_in():
    pytest.importorskip("termios")
    with closing(StandIn()) as robot:
        yield robot


@pytest.fixture
def cruiser_file(tmp_path):
    path = tmp_path / "cruiser.khc"
    save_controller(cruiser(), path)
    return path


@pytest.fixture
def python():
    """Starts Python with these arguments. The process does not outlive the test."""
    started = []

    def start(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([sys.executable, *map(str, arguments)], **pipes | options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
