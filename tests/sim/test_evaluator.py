import multiprocessing

import numpy as np
import pytest
from simple_controllers import cruiser

from khepera.controller import Kind, Node
from khepera.errors import KheperaError
from khepera.khc import load_controller
from sim import evaluator
from sim.evaluator import Evaluator, evaluate
from sim.tasks import load_task, task_for


@pytest.fixture(params=["box-pushing", "landmark"])
def population(request):
    controller = load_controller(f"builtin:{request.param}")
    own = controller.parameters()
    rows = own * np.random.default_rng(0).normal(1, 0.1, (40, len(own)))
    return task_for(controller), controller, rows


def test_a_score_depends_on_neither_threads_nor_the_other_rows(population):
    task, shape, rows = population
    alone = Evaluator(task, shape, 1)(rows, 2, seed=5)
    threaded = Evaluator(task, shape, 3)(rows, 2, seed=5)
    assert (alone.by_start == threaded.by_start).all()
    assert alone.steps == threaded.steps
    assert (Evaluator(task, shape, 1)(rows[:3], 2, seed=5).fitness == alone.fitness[:3]).all()


def test_one_controller_scores_the_same_alone_as_in_a_batch(population):
    task, shape, rows = population
    score = Evaluator(task, shape, 1)
    together = score(rows, 2, shared_noise=True).by_start
    for row in 7, 8:
        assert (score(rows[row : row + 1], 2).by_start[0] == together[row]).all()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="forks")
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_process_has_threads_of_its_own():
    arguments = cruiser(), load_task("box-pushing"), 50, 0, 2
    evaluate(*arguments)
    child = multiprocessing.get_context("fork").Process(
        target=evaluate, args=arguments, daemon=True
    )
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_a_number_too_small_for_a_file_counts_as_zero():
    task = load_task("box-pushing")
    shape = task.controller([Node(Kind.THRESHOLD)], (8, 8))  # drives if 0 reaches its threshold
    rows = np.float32([[0, threshold, 0, 0] for threshold in (1e-20, 0, 1)])
    tiny, zero, one = Evaluator(task, shape)(rows, shared_noise=True).fitness
    assert tiny == zero != one


def test_a_nan_is_refused(population):
    task, shape, rows = population
    rows = rows.astype(np.float32)
    rows[-1, -1] = np.nan
    with pytest.raises(KheperaError, match="must be finite"):
        Evaluator(task, shape)(rows)


def test_work_cut_into_many_calls_gives_the_same_scores(population, monkeypatch):
    task, shape, rows = population
    whole = Evaluator(task, shape)(rows[:2], 5)
    monkeypatch.setattr(evaluator, "_EPISODES_A_CALL", 1)
    assert (Evaluator(task, shape)(rows[:2], 5).by_start == whole.by_start).all()


def test_noise_is_fresh_unless_it_is_shared(population):
    task, shape, _ = population
    score, twins = Evaluator(task, shape), [shape.parameters()] * 2
    assert len(set(score(twins, 20).fitness)) == 2
    assert len(set(score(twins, 20, shared_noise=True).fitness)) == 1
    assert score(twins, 20, seed=1).fitness[0] != score(twins, 20, seed=2).fitness[0]


def test_only_real_steps_are_counted():
    assert evaluate(cruiser(), load_task("box-pushing"), 3).steps == 3 * 9 * 100


def test_the_deviation_is_that_of_single_trials():
    controller, task = load_controller("builtin:box-pushing"), load_task("box-pushing")
    sums = [n * evaluate(controller, task, n).fitness[0] for n in range(1, 7)]
    assert evaluate(controller, task, 6).std[0] == pytest.approx(np.diff([0, *sums]).std())


def test_a_controller_of_another_pace_is_refused():
    with pytest.raises(KheperaError, match=r"steps every 0\.0625 s"):
        evaluate(cruiser(), load_task("landmark"))


def test_the_command_reports_success_by_trial(khepera):
    result = khepera("evaluate", "builtin:landmark", "--trials", 5)
    assert {"fitness", "std", "steps"} <= result.keys()
    assert [len(result["success"][each]) for each in ("near", "far")] == [14, 14]
