import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from khepera.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture
def khepera(capsys):
    """Runs a command line with --json in this process, and returns what it printed."""

    def run(*arguments):
        capsys.readouterr()
        main([*map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def refused():
    """Runs a command line that must fail, and returns its one message."""

    def run(*arguments):
        with pytest.raises(SystemExit) as failure:
            main([*map(str, arguments)])
        assert isinstance(failure.value.code, str)
        return failure.value.code

    return run


@pytest.fixture(scope="session")
def outside_data():
    """Recordings and worlds whose licences keep them out of this repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside recordings are not beside this checkout")
    return folder
