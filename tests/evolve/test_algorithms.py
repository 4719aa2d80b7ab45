"""Algorithms only ask and tell, so these tests answer them without a simulator."""

import numpy as np
import pytest

from evolve import evolve
from evolve.algorithms import ALGORITHMS, PUBLISHED, restarts, staged
from evolve.algorithms.protocol import Batch
from evolve.genomes.networks import network
from evolve.papers.landmark import learns, success
from sim.tasks import load_task

ENCODING = network("layered:0", load_task("box-pushing"))


def nearness(batch):
    weights, bits = np.hsplit(batch.genomes.astype(float), 2)
    return -((weights * bits - 0.5) ** 2).sum(axis=1)


def answered(search, answer, generations):
    """The batches that it asked for, and the generations that it reported."""
    batches, reports, request = [], [], next(search)
    while len(reports) < generations:
        if isinstance(request, Batch):
            batches.append(request._replace(genomes=request.genomes.copy()))
            told = answer(request)
            if request.described:
                told = np.column_stack([told, request.genomes[:, :2]])
            request = search.send(told)
        else:
            reports.append(request)
            request = next(search)
    return batches, reports


@pytest.mark.parametrize("name", [name for name, each in ALGORITHMS.items() if each.general])
def test_each_algorithm_climbs_and_repeats_itself(name):
    one, again, other = (
        answered(ALGORITHMS[name].search(ENCODING, 30, seed), nearness, 40)[1] for seed in (1, 1, 2)
    )
    assert nearness(Batch(one[-1].champion[None])) > min(-1.5, one[0].mean / 3)
    assert (one[-1].champion == again[-1].champion).all()
    assert (one[-1].champion != other[-1].champion).any()


def test_the_steady_state_algorithm_retests_as_printed():
    def score(batch):
        return 255 + nearness(batch)

    search = PUBLISHED["box-pushing"].search(ENCODING, 100, 0)
    batches, reports = answered(search, score, 3)
    first_looks = [each for each in batches if each.trials == 1]
    assert len(first_looks) == 1 + 300
    assert np.mean([len(each.genomes) == 2 for each in first_looks]) == pytest.approx(
        3 / 8, abs=0.1
    )
    promising = sum((score(each) > 250).sum() for each in first_looks)
    assert sum(len(each.genomes) for each in batches if each.trials == 9) == promising > 0
    confirmed = [each.genomes[0].tolist() for each in batches if each.trials >= 90]
    assert all(report.champion.tolist() in confirmed for report in reports)
    assert sorted(bests := [report.best for report in reports]) == bests


def test_the_generational_algorithm_keeps_its_elite_and_breeds_from_the_best_150():
    class Unchanging:
        def random(self, dice, count):
            return np.arange(count, dtype=np.float32)[:, None]

        def cross(self, dice, genomes):
            self.crossed = len(genomes)

        def mutate(self, dice, genomes):
            self.mutated = len(genomes)

    encoding = Unchanging()
    search = PUBLISHED["landmark"].search(encoding, 200, 0)
    batches, _ = answered(search, lambda batch: batch.genomes[:, 0].astype(float), 2)
    children = batches[1].genomes[:, 0]
    assert children[:30].tolist() == list(range(199, 169, -1))
    assert children.min() >= 50
    eligible = np.arange(50, 200)
    assert children[30:].mean() == pytest.approx(np.average(eligible, weights=eligible), abs=7)
    assert (encoding.crossed, encoding.mutated) == (102, 170)


@pytest.mark.parametrize("winner", [0, 1])
def test_restarts_go_on_with_the_winner(monkeypatch, winner):
    monkeypatch.setattr(restarts, "STARTS", [restarts.Start(3)] * 2)
    monkeypatch.setattr(restarts, "CHALLENGE_EVERY", 3)

    def answer(batch):
        return np.eye(2)[winner] if batch.trials > 1 else nearness(batch)

    batches, reports = answered(restarts.restarts(ENCODING, 8, 0), answer, 7)
    (final,) = (each.genomes for each in batches if each.trials > 1)
    assert all((each.champion == final[0]).all() for each in reports[2:5])
    assert np.abs(reports[6].champion - final).max(axis=1).argmin() == winner


def test_the_staged_search_starts_afresh_until_it_has_a_follower():
    def hopeless(batch):
        return np.zeros((len(batch.genomes), 4))

    _, reports = answered(staged.staged(ENCODING, 8, 0), hopeless, staged.TO_FOLLOW + 1)
    assert (reports[0].champion == reports[-2].champion).all()
    assert (reports[-1].champion != reports[-2].champion).any()


def test_the_default_search_finds_a_learner_and_then_stops():
    outcome = evolve("landmark")
    assert learns(success(outcome.controller, load_task("landmark")))
    assert len(outcome.history) < ALGORITHMS["staged"].generations
