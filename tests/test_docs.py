"""The docs' commands run as they are written, and their links lead somewhere."""

import json
import re
import shlex
from itertools import pairwise
from pathlib import Path

import pytest

from evolve import evolve
from evolve.algorithms import ALGORITHMS, Algorithm
from evolve.genomes.networks import NETWORKS
from khepera.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/way-back.md"])
def test_the_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [shlex.split(line, comments=True) for line in "".join(blocks(page, "sh")).splitlines()]
    commands = [words[1:] for words in lines if words[:1] == ["khepera"]]
    assert commands
    for words in commands:
        main(words)
        for option, value in pairwise(words):
            assert option not in ("--out", "--output", "--log") or Path(value).exists()


def test_the_demo_evolves_a_pusher_that_pushes_on_the_mock(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["demo"])
    printed = capsys.readouterr().out
    assert float(re.search(r"fitness ([\d.]+) on fresh noise", printed)[1]) >= 300
    assert float(re.search(r"pushed_mm (\d+)", printed)[1]) > 250
    assert Path("khepera-demo/picture.png").exists()
    main(["inspect", "khepera-demo/best.khc", "--json"])
    assert json.loads(capsys.readouterr().out)["bytes"] < 1024


def test_the_architecture_pages_algorithm_evolves(tmp_path, monkeypatch):
    (tmp_path / "climber.py").write_text(blocks("docs/architecture.md", "python")[0])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(ALGORITHMS, "climber", Algorithm("climber:hill_climber", 32, 60))
    assert evolve("box-pushing", algorithm="climber").fitness > 150


def test_every_algorithm_and_network_is_listed():
    page = (ROOT / "docs" / "evolution.md").read_text("utf-8")
    names = [*ALGORITHMS, *(name.removesuffix("-sigmoid") for name in NETWORKS)]
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text("utf-8")
