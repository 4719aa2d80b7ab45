"""Slow experiments over many seeds, whose results the docs quote."""
