"""Within one revision of the simulator, a score keeps its bits.

If you meant to change scores, raise `sim.REVISION` and run this file as a program. It writes the
new revision's scores, and never rewrites those of an old one.
"""

import json
from pathlib import Path

import pytest

import sim
from khepera.khc import load_controller
from sim.tasks import BUILTIN

GOLDEN = Path(__file__).parents[1] / "samples" / f"scores-revision-{sim.REVISION}.json"
CASES = [
    f"{name}, {conditions}"
    for name in BUILTIN
    for conditions in ("varied", "nominal", "paper")
    if conditions != "paper" or sim.load_task(name).paper
]


def score(case):
    name, conditions = case.split(", ")
    shipped = "box-pushing" if name.startswith("box-pushing") else name
    task = sim.load_task(name, conditions=conditions)
    scores = sim.evaluate(load_controller(f"builtin:{shipped}"), task, trials=10, seed=1)
    return [float(scores.fitness[0]), scores.steps]


@pytest.mark.parametrize("case", CASES)
def test_a_score_changes_only_with_the_revision(case):
    assert score(case) == json.loads(GOLDEN.read_text("utf-8"))[case], __doc__


if __name__ == "__main__":
    rows = ",\n".join(f'  "{case}": {score(case)}' for case in CASES)
    with GOLDEN.open("x", encoding="utf-8") as file:
        file.write(f"{{\n{rows}\n}}\n")
