"""Tasks in Python: edits take effect, mistakes are placed, and nothing runs unasked."""

import os
import re
import subprocess
import sys
from pathlib import Path

import cloudpickle
import pytest
from simple_controllers import cruiser

from khepera.controller import Kind, Node
from khepera.errors import KheperaError
from khepera.khc import save_controller
from khepera.models import KHEPERA4
from sim import Episode, Task, World, evaluate, load_task
from sim.digest import digest
from sim.engine.setup import view_of

# A body begins on line 5.
SOURCE = """import math, random, numpy as np
from sim import *
{head}
def step(e):
    {body}
task = Task(world=World(900, 900), steps=3, step=step, memory={{"n": 1, "log": 3}}, {more})
"""


@pytest.fixture
def written(tmp_path):
    def write(body="e.fitness = 1", head="", more=""):
        path = tmp_path / "mine.py"
        path.write_text(SOURCE.format(body=body.replace("\n", "\n    "), head=head, more=more))
        os.utime(path, (0, 0))  # an edit must be seen even if the time and size stay the same
        return path

    return write


def score(path, trials=1):
    return evaluate(cruiser(period_s=0.1), load_task(path), trials, threads=1).fitness[0]


@pytest.mark.parametrize("name", ["gain", "offset", "random", "values", "layout", "set", "own"])
def test_memory_may_take_a_name_that_the_engine_uses(name):
    scope = {}
    exec(f"def step(e):\n    e.{name} += 2\n    e.fitness = e.{name} + e.x", scope)
    task = Task(
        world=World(400, 400), steps=5, step=scope["step"], memory={name: 1}, reports=(name,)
    )
    scores = evaluate(task.controller([Node(Kind.LINEAR)], (8, 8)), task, trials=1)
    assert (scores.fitness[0], scores.reports[name][0, 0]) == (210, 10)


def test_the_docs_list_exactly_the_fields_that_hooks_see():
    page = (Path(__file__).parents[2] / "docs" / "tasks.md").read_text("utf-8")
    table = page.partition("| Fields of `e` |")[2].partition("| Each name")[0]
    listed = {n for row in table.splitlines()[2:] for n in re.findall(r"`(\w+)", row.split("|")[1])}
    assert listed == set(view_of(Task(world=World(400, 400), steps=1)).fields)
    assert listed == set(Episode.__annotations__)


def test_an_edit_to_a_hook_a_constant_or_a_module_beside_it_takes_effect(written, tmp_path):
    def scored(own, constant, beside):
        (tmp_path / "prize.py").write_text(f"def worth():\n    return {beside}\n")
        os.utime(tmp_path / "prize.py", (0, 0))
        return score(written(f"e.fitness = {own} + K + prize.worth()", f"import prize; {constant}"))

    assert scored(1, "K = 10", 100) == 111
    assert scored(2, "K = 10", 100) == 112
    assert scored(2, "K = 20", 100) == 122
    assert scored(2, "K = 20", 200) == 222


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("e.fitnes += 1", "no field 'fitnes'. Did you mean 'fitness'"),
        ("e.mine = 1", "no field 'mine'.*`memory`"),
        ("e.fitness = nope(e.x)", "'nope' is not defined"),
        ("e.fitness = math.sqr(2)", "math has no 'sqr'"),
        ("return e.x", "what a hook returns is not used"),
        ("e.fitness = random.random()", "ignore the seed"),
        ("e.fitness = np.random.rand()", "ignore the seed"),
        ("e.radius = 1", "all episodes share 'radius'"),
        ("e.fitness = e.wheel_base", "no field 'wheel_base'"),
        ("e.log = 1", "holds 3 numbers"),
        ("e.log[e.n] = 1", "an index must be an int"),
        ("e.fitness = e.proximity", "cannot be compiled"),
        ("import os", "cannot be compiled"),
        ("e.fitness = = 1", "SyntaxError"),
        ("e.log[int(e.steps)] = 1", "the hook step raised IndexError"),
    ],
)
def test_a_mistake_in_a_hook_points_at_its_line(written, body, message):
    with pytest.raises(KheperaError, match=rf"mine\.py, line 6: .*{message}"):
        score(written(f"e.n = 1\n{body}\ne.n = 2"))


@pytest.mark.parametrize(
    ("head", "more", "message"),
    [
        ("1 / 0", "", "line 3: ZeroDivisionError"),
        ("raise SystemExit(0)", "", "line 3: SystemExit"),
        ("World(-1, 5)", "", "line 3: A room's sides"),
        ("", "perod_s=1", "line 6: TypeError.*perod_s"),
        ("", "reports='n'", "line 6: A task's reports must be a tuple"),
        ("", "starts={'x': 1}", "line 6: A task's starts must be a list of dicts"),
        ("def start(e, f): pass", "start=start", "line 3: a hook takes one argument"),
    ],
)
def test_a_mistake_outside_the_hooks_points_at_its_line(written, head, more, message):
    with pytest.raises(KheperaError, match=rf"mine\.py, {message}"):
        score(written(head=head, more=more))


def test_a_file_without_a_task(tmp_path):
    (tmp_path / "empty.py").write_text("")
    with pytest.raises(KheperaError, match="must set `task = Task"):
        load_task(tmp_path / "empty.py")


def test_idle_lanes_do_not_make_a_correct_hook_fail(written):
    """Episodes of uneven length leave lanes idle, and those step past the end of `log`."""
    body = (
        "e.log[int(e.steps) - 1] = 1\ne.n += 1\ne.done = uniform(e, 0, 1) < 0.3\n"
        "e.fitness = e.n == e.steps"
    )
    assert score(written(body), trials=70) == 1


def test_a_task_keeps_its_own_conditions_and_takes_a_given_model(written):
    head = "from sim.conditions import Conditions"
    path = written(head=head, more="conditions=Conditions('icy', wheel_noise=0.5)")
    assert load_task(path).conditions.wheel_noise == 0.5
    assert load_task(path, conditions="nominal").conditions.name == "nominal"
    assert load_task(path, KHEPERA4).model == KHEPERA4


def test_what_a_task_prints_stays_off_stdout(written, capsys):
    load_task(written(head="print('hello')"))
    assert capsys.readouterr() == ("", "hello\n")


def test_only_naming_a_python_file_runs_it(written, tmp_path, khepera, refused):
    mark = tmp_path / "ran"
    path = written(head=f"open({str(mark)!r}, 'w').close()")
    controller, toml = tmp_path / "c.khc", tmp_path / "t.toml"
    save_controller(cruiser(task=str(path), period_s=0.1), controller)
    toml.write_text('duration_s = 1\nfitness.forward = 1\nworld.plan = "mine.py"')
    assert "runs only if you name it" in refused("evaluate", controller)
    assert "is neither" in refused("evaluate", controller, "--task", toml)
    khepera("show", controller, "--output", tmp_path / "c.png")
    khepera("run", controller, "--port", "mock://", "--steps", 2)
    assert not mark.exists()
    assert khepera("evaluate", controller, "--task", path, "--threads", 1)["fitness"] == 1
    assert mark.exists()


def test_a_task_travels_to_a_process_that_lacks_its_files(written, tmp_path):
    (tmp_path / "prize.py").write_text("def worth():\n    return 200\n")
    task = load_task(written("e.fitness = 2 + K + prize.worth()", "import prize; K = 20"))
    packed = cloudpickle.dumps((cruiser(period_s=0.1), task))
    for file in tmp_path.glob("*.py"):
        file.unlink()
    worker = (
        "import pickle, sys, sim, sim.digest; c, t = pickle.load(sys.stdin.buffer);"
        "print(sim.evaluate(c, t, 1).fitness[0], sim.digest.digest(t))"
    )
    printed = subprocess.check_output([sys.executable, "-c", worker], input=packed, timeout=300)
    assert printed.decode().split() == ["222.0", digest(task)]
