"""A simulated robot that speaks real bytes. `device` explains how the parts fit."""
