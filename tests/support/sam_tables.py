"""Small .sam tables of an invented robot, whose sensors follow no formula of the simulator's."""

import numpy as np

from khepera.models import KHEPERA1

OFFSETS = (20, 180, 60, 35, 100, 45, 140, 80)
RANGES_MM = (30, 44, 36, 28, 40, 46, 33, 38)
GAPS_MM, ANGLES = np.arange(2, 50, 3), 72


def invented_readings(width_deg=38, seed=0):
    """By gap, clockwise angle and sensor: a bell across, and a parabola away."""
    directions = -np.linspace(0, 360, ANGLES, endpoint=False)[:, None]
    off_axis = (directions - KHEPERA1.mounts_deg + 180) % 360 - 180
    nearness = np.maximum(1 - GAPS_MM[:, None, None] / np.array(RANGES_MM), 0)
    signal = 2000 * nearness**2 * np.exp(-((off_axis / width_deg) ** 2))
    noise = np.random.default_rng(seed).normal(0, 3, signal.shape)
    return np.clip(OFFSETS + signal + noise, 0, 1023).round().astype(int)


def sam_text(readings, first_mm=GAPS_MM[0], step_mm=GAPS_MM[1] - GAPS_MM[0]):
    lines = [f"8 {readings.shape[1]} {len(readings)} {first_mm} {step_mm}"]
    for turn, rows in enumerate(readings):
        lines += [f"TURN {turn}", *(" ".join(map(str, row)) for row in rows)]
    return "\n".join([*lines, "END\n"])


def write_table(path, readings=None, *scale):
    path.write_text(sam_text(invented_readings() if readings is None else readings, *scale))
    return path
