"""Genomes, search algorithms, runs, and the experiments of the two papers."""
