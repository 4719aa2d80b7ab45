"""Shipped controllers as machine code on the mock, beside the simulator. Under a minute."""

import json
from contextlib import redirect_stdout
from io import StringIO

import numpy as np

from khepera.cli import execute
from khepera.khc import load_controller
from sim import Scores, evaluate
from sim.tasks import load_task


def emulated(task: str, report: str, trials: int, starts: int, options: str = "") -> np.ndarray:
    """One report of the task, by trial and start."""

    def outcome(trial: int, start: int) -> object:
        port = f"mock://?conditions=nominal&start={start}&seed={trial}{options}"
        with redirect_stdout(StringIO()) as printed:
            execute(["flash", f"builtin:{task}", "--port", port, "--json"])
        return json.loads(printed.getvalue())["outcome"][report]

    return np.array([[outcome(t, start) for start in range(starts)] for t in range(trials)])


def simulated(task: str) -> Scores:
    controller = load_controller(f"builtin:{task}")
    return evaluate(controller, load_task(task, conditions="nominal"), 1000, threads=1)


def main() -> None:
    box = simulated("box-pushing")
    print(f"box pushing, simulator: {box.fitness[0]:.1f}, s.d. {box.std[0]:.1f}")
    for motors, options in (("instant", "&motor_lag_s=0"), ("lagging", "")):
        trials = emulated("box-pushing", "fitness", 10, box.by_start.shape[1], options).mean(axis=1)
        print(f"  emulator, {motors} motors: {trials.mean():.1f}, s.d. {trials.std(ddof=1):.1f}")

    print("landmark, success in trial 1 and in trials 5 to 14")
    seasons = {
        "simulator": simulated("landmark").reports["success"][0],
        "emulator": emulated("landmark", "success", 10, 4).mean(axis=0),
    }
    for name, by_start in seasons.items():
        for goal, rates in (("lit", by_start[0::2]), ("dark", by_start[1::2])):
            first, late = rates[:, 0].mean(), rates[:, 4:].mean()
            print(f"  {name}, goal at the {goal} end: {first:.0%}, {late:.0%}")


if __name__ == "__main__":
    main()
