"""Genomes, search algorithms, runs, and the experiments of the two papers.

The names below are the Python API. See docs/python.md.
"""

from evolve.api import Problem, evolve
from evolve.evolution import Outcome

__all__ = ["Outcome", "Problem", "evolve"]
