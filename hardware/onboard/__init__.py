"""Puts a controller on the robot itself. docs/flashing.md describes each target."""
