"""Measures a robot into a profile, and measures how far a log is from the simulator."""
