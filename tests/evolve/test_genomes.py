import numpy as np
import pytest
from hypothesis import given
from random_controllers import random_stream, seeds

from evolve.dice import new_dice
from evolve.genomes import tagged
from evolve.genomes.networks import NETWORKS, network
from khepera.network import Runner
from khepera.robot import Readings
from sim.tasks import load_task

BOX, LANDMARK = load_task("box-pushing"), load_task("landmark")
TAGGED = network("tagged", LANDMARK)


def controller_of(encoding, genome):
    return encoding.shape.with_parameters(encoding.decode(genome[None])[0])


# 8 sensors, 6 edge detectors and a bias feed each node that has inputs.
@pytest.mark.parametrize(
    ("name", "genes", "size"), [("feedforward", 6 * 15 + 15, 25), ("recurrent", 4 * 19 + 5, 1)]
)
def test_the_papers_networks_start_as_printed(name, genes, size):
    encoding = network(name, BOX)
    weights, bits = np.hsplit(encoding.random(new_dice(0), 200), 2)
    assert encoding.size == genes
    assert sum(gene.delayed for gene in encoding.genes) == 16 * (name == "recurrent")
    assert bits.mean() == pytest.approx(0.5, abs=0.02)
    assert (weights.min(), weights.max()) == pytest.approx((-size, size), rel=0.01)


@pytest.mark.parametrize(
    "name", ["recurrent", "recurrent-sigmoid", "mirrored", "feedforward-small"]
)
def test_a_mirrored_view_swaps_the_wheels(name):
    encoding = network(name, BOX)
    turned = False
    for genome in encoding.random(new_dice(1), 5):
        one, other = (Runner(controller_of(encoding, genome)) for _ in range(2))
        for readings in random_stream(0, 30):
            mirrored = Readings(
                proximity=tuple(readings.proximity[i] for i in (5, 4, 3, 2, 1, 0, 7, 6))
            )
            left, right = one.step(readings)
            assert other.step(mirrored) == (right, left)
            turned |= left != right
    assert turned


def test_an_absent_connection_keeps_its_weight_but_has_no_effect():
    encoding = network("layered:0", BOX)
    genome = encoding.random(new_dice(0), 1)[0]
    weights, bits = np.hsplit(genome, 2)
    assert sorted(filter(None, encoding.decode(genome[None])[0])) == sorted(weights[bits > 0])


def test_the_four_mutations_come_at_their_odds_and_do_what_is_printed():
    encoding = network("recurrent", BOX)
    targets = np.array([gene.target for gene in encoding.genes])
    touches = [np.array([node in gene[:2] for gene in encoding.genes]) for node in range(4)]
    before = encoding.random(new_dice(0), 4000)
    after = before.copy()
    encoding.mutate(new_dice(1), after)
    (steps, flips), bits = np.hsplit(after - before, 2), np.hsplit(after, 2)[1]
    moved, flipped = steps != 0, flips != 0
    assert not (moved.any(axis=1) & flipped.any(axis=1)).any()
    assert np.abs(steps).max() == pytest.approx(0.3, rel=0.01)
    of_node = np.any([(moved == (targets == node)).all(axis=1) for node in range(5)], axis=0)
    removed, added = (
        np.any([(bits[:, own] == bit).all(axis=1) for own in touches], axis=0) for bit in (0, 1)
    )
    of_weights, of_links = moved.any(axis=1) & ~of_node, flipped.any(axis=1) & ~removed & ~added
    shares = [each.mean() for each in (of_weights, of_node, removed | added, of_links)]
    assert shares == pytest.approx([0.4, 0.2, 0.2, 0.2], abs=0.025)
    assert added.sum() / (added | removed).sum() == pytest.approx(0.05, abs=0.02)
    assert [moved[of_weights].mean(), flipped[of_links].mean()] == pytest.approx(
        [0.1] * 2, abs=0.01
    )


def test_the_two_crossovers_come_at_their_odds_and_lose_nothing():
    encoding = network("feedforward", BOX)
    targets = np.array([gene.target for gene in encoding.genes])
    pairs = np.tile(np.float32([[0], [1]]), (1500, 2 * encoding.size))
    encoding.cross(new_dice(0), pairs)
    assert (pairs[0::2] + pairs[1::2] == 1).all()
    weights, bits = np.hsplit(pairs[0::2], 2)
    assert (weights == bits).all()
    shares = np.transpose([weights[:, targets == node].mean(axis=1) for node in range(6)])
    by_nodes = (shares % 1 == 0).all(axis=1)
    assert by_nodes.mean() == pytest.approx(1 / 3, abs=0.04)
    assert (shares[by_nodes].sum(axis=1) == 3).all()


def genes_of(genome):
    return genome[1:].reshape(-1, tagged.GENE)[: int(genome[0])]


def gene(tag, numbers, inputs, outputs):
    row = np.zeros(tagged.GENE, np.float32)
    row[:4] = tag, *numbers
    for at, links in (tagged.INPUTS, inputs), (tagged.OUTPUTS, outputs):
        row[at : at + 1 + 2 * len(links)] = len(links), *np.ravel(links)
    return row


def test_a_tagged_genome_decodes_by_its_tags():
    genome = np.zeros(1 + 12 * tagged.GENE, np.float32)
    genome[0] = 2
    genes_of(genome)[:] = [
        gene(5000, (0.5, 0.25, 0.75), [(3, 1), (3, 2), (6000, 4), (7777, 9)], [(6000, 5), (0, 6)]),
        gene(6000, (-1, 0, 0), [(6000, 7)], [(3, 8)]),
    ]
    nodes = controller_of(TAGGED, genome).nodes
    wires = [{k.source: k.weight for k in node.links if k.weight} for node in nodes]
    assert nodes[0][2:] == (0, 0.5, 0.25, 0.75)
    assert wires[:2] == [{3: 3, 11: 4}, {10: 5, 11: 7}]  # duplicates add, and 7777 is gone
    assert wires[12:16] == [{10: 6}, {}, {}, {11: 8}]


def test_tagged_genomes_start_and_mutate_as_printed():
    before = TAGGED.random(new_dice(0), 20_000)
    first = np.array([genes_of(each) for each in before[:500]])
    assert first.shape[1] == 3
    assert set(first[..., tagged.INPUTS].flat) == set(range(8))
    assert set(first[..., tagged.OUTPUTS].flat) == set(range(1, 8))
    after = before.copy()
    TAGGED.mutate(new_dice(1), after)
    assert (after[:, 0] == 4).mean() == pytest.approx(0.005, abs=0.002)
    assert (after[:, 0] == 2).mean() == pytest.approx(0.02, abs=0.004)
    # A Poisson number of micro-mutations, mean 0.75, and none of the five structural ones.
    untouched = np.exp(-0.75) * 0.995 * 0.98 * 0.95**3
    assert (after == before).all(axis=1).mean() == pytest.approx(untouched, abs=0.015)


def test_recombination_swaps_only_genes_of_the_same_tag():
    one = TAGGED.random(new_dice(0), 1)[0]
    other = one.copy()
    genes_of(other)[:] = genes_of(one)[::-1]
    genes_of(other)[:, tagged.THRESHOLD] = 99
    genes_of(other)[1, tagged.TAG] += 1
    pairs = np.tile([one, other], (200, 1))
    TAGGED.cross(new_dice(1), pairs)
    children = np.array([genes_of(each) for each in pairs[0::2]])
    assert (children[..., tagged.TAG] == genes_of(one)[:, tagged.TAG]).all()
    swapped = (children[..., tagged.THRESHOLD] == 99).mean(axis=0)
    assert swapped == pytest.approx([0.5, 0, 0.5], abs=0.1)


@given(seeds)
def test_tagged_genomes_stay_well_formed(seed):
    dice, small = new_dice(seed), network("tagged:4", LANDMARK)
    genomes = small.random(dice, 8)
    for _ in range(300):
        small.cross(dice, genomes), small.mutate(dice, genomes)
    for genes in map(genes_of, genomes):
        assert 1 <= len(genes) <= 4
        assert ((genes[:, 2:4] >= 0) & (genes[:, 2:4] <= 1)).all()
        assert genes[:, [tagged.INPUTS, tagged.OUTPUTS]].max() <= tagged.LIST_ROOM


@pytest.mark.parametrize("name", NETWORKS)
def test_every_network_fits_every_kind_of_input(name):
    encoding = network(name, LANDMARK)
    genomes = encoding.random(new_dice(0), 20)
    runners = [Runner(controller_of(encoding, genome)) for genome in genomes]
    speeds = {runner.step(readings) for runner in runners for readings in random_stream(1, 10)}
    assert len(speeds) > 2
