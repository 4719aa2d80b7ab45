import csv
import re

import numpy as np
import pytest
from random_controllers import random_stream

from evolve.dice import new_dice
from evolve.genomes.networks import network
from evolve.papers import anatomy, box_pushing, landmark
from khepera.network import Runner, pruned
from sim.tasks import load_task


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def built(name, weights):
    encoding = network(name, load_task("box-pushing"))
    (parameters,) = encoding.decode(encoding.from_vectors([weights(encoding)]))
    return pruned(encoding.shape.with_parameters(parameters))


def test_box_pushing_reports_every_run_and_claim(khepera, tmp_path):
    result = khepera("reproduce", "box-pushing", "--out", tmp_path, "--runs", 2, "--generations", 1)
    runs, overall = table(tmp_path / "runs.csv"), table(tmp_path / "table-1.csv")[-1]
    assert [(run["network"], run["seed"]) for run in runs[2:4]] == [("recurrent", s) for s in "01"]
    mean = np.mean([float(run["fitness"]) for run in runs[2:4]])
    assert float(overall["recurrent mean"]) == pytest.approx(mean, rel=1e-4)
    assert overall["recurrent published"] == "311.2"
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<td>not held</td>") == sum(not each["held"] for each in result["claims"])
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_landmark_resumes_with_its_own_settings(khepera, refused, tmp_path):
    command = "reproduce", "landmark", "--out", tmp_path
    khepera(*command, "--runs", 1, "--generations", 2, "--seed", 4)
    first = table(tmp_path / "runs.csv")
    assert "--resume" in refused(*command)
    assert "has task landmark" in refused("reproduce", "box-pushing", "--out", tmp_path, "--resume")
    result = khepera(*command, "--resume", "--runs", 2)
    assert table(tmp_path / "runs.csv")[:1] == first
    assert [row["seed"] for row in table(tmp_path / "figure-3.csv")] == ["4", "4", "5", "5"]
    assert result["claims"][0]["evidence"].startswith("0 of 2")


@pytest.mark.parametrize(
    ("more", "less", "held"),
    [
        ([10, 11, 12], [1, 2, 3], True),
        ([1, 2, 3], [10, 11, 12], False),
        ([0, 10, 20], [0, 5, 10], False),
        ([10], [1], False),
    ],
)
def test_a_comparison_holds_only_beyond_doubt(more, less, held):
    assert box_pushing.exceeds("", more, less).held is held


def test_the_landmark_claims_follow_the_rates():
    learner = np.array([[1.0] * 14, [0, 0.5, *[0.9] * 12]])
    follower = np.array([[1.0] * 14, [0.0] * 14])
    half_learner = np.array([[0.5, *[1.0] * 13], [0.5] * 14])

    def verdicts(*rates):
        return [each.held for each in landmark.claims(list(rates))]

    assert verdicts(learner, half_learner) == [True, True, True]
    assert verdicts(learner[::-1], follower, half_learner) == [False, False, False]


def test_only_nodes_and_links_that_reach_a_wheel_are_counted():
    whole = built("recurrent", lambda encoding: np.full(encoding.size, 0.5))
    assert (anatomy.hidden_nodes(whole), anatomy.recurrent_links(whole)) == (4, 16)
    unread = built("recurrent", lambda encoding: [0.5 * (g.source != 3) for g in encoding.genes])
    assert (anatomy.hidden_nodes(unread), anatomy.recurrent_links(unread)) == (3, 9)
    assert anatomy.largest_weight(whole) == 0.5


def test_a_collapsed_network_has_one_layer_and_drives_alike():
    deep = built("feedforward", lambda e: e.random(new_dice(0), 1)[0, : e.size] / 40)
    flat = anatomy.collapsed(deep)
    assert (anatomy.hidden_nodes(deep), anatomy.hidden_nodes(flat)) == (5, 0)
    one, other = Runner(deep), Runner(flat)
    speeds = [(one.step(each), other.step(each)) for each in random_stream(0, 200)]
    assert np.mean([a == b for a, b in speeds]) > 0.99
    assert len(set(speeds)) > 10
