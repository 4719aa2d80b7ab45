"""The recordings of two real robots, as the studies use them. docs/transfer.md gives the credit."""

import json
import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from khepera.models import KHEPERA2

KHEPERA2_GAPS_MM = np.arange(10.0, 101, 10)  # as the recording's own program reads them
CYLINDER_MM, SMALL_MM = 27, 12.5

_BEARINGS_DEG = (85, 45, 10, -10, -45, -85, 180, 180)  # the manual's, not the simulator's
_RAYS_DEG = np.linspace(-25, 25, 11)
_TABLE_GAPS_MM = np.arange(0.0, 82, 2)
_ANGLES = 180
_NOISE = 5  # counts; about the scatter of the recording's furthest readings


def khepera2_days(data: Path) -> NDArray[np.float64]:
    """Head-on readings by day, sensor and gap."""
    lines = (data / "khepera2-ir" / "distance.jsonl").read_text().splitlines()
    return np.array([[json.loads(day)[f"sensor{i}"] for i in range(8)] for day in lines], float)


def write_khepera2_tables(data: Path, day: int, folder: Path) -> Path:
    """Tables for the mock from one day's curves, with the Khepera I's table for light.

    Nobody recorded a II at an angle, so each sensor is a fan of rays that each follow its curve.
    """
    folder.mkdir()
    curves, random = khepera2_days(data)[day], np.random.default_rng(day)
    for name, radius_mm in (("wall", 1e6), ("round", CYLINDER_MM)):
        sensors = [_fan(curve, index, radius_mm) for index, curve in enumerate(curves)]
        readings = np.stack(sensors, axis=-1)
        readings += random.normal(0, _NOISE, readings.shape)
        (folder / f"{name}.sam").write_text(_as_sam(np.clip(4 * np.rint(readings / 4), 0, 1020)))
    shutil.copyfile(data / "khepera1-ir" / "light.sam", folder / "light.sam")
    return folder


def _fan(curve: NDArray, index: int, radius_mm: float) -> NDArray[np.float64]:
    idle = curve[-3:].mean()
    place = KHEPERA2.radius_mm * np.exp(1j * np.radians(KHEPERA2.mounts_deg[index]))
    clockwise = np.exp(-2j * np.pi * np.arange(_ANGLES) / _ANGLES)
    centres = np.outer(_TABLE_GAPS_MM + KHEPERA2.radius_mm + radius_mm, clockwise) - place
    seen = centres[..., None] / np.exp(1j * np.radians(_BEARINGS_DEG[index] + _RAYS_DEG))
    hit = (seen.real > 0) & (np.abs(seen.imag) < radius_mm)
    range_mm = seen.real - np.sqrt(np.where(hit, radius_mm**2 - seen.imag**2, 0))
    # Head-on the slanting rays travel further, which the recorded curve already includes.
    range_mm = np.maximum(range_mm * np.cos(np.radians(_RAYS_DEG)), 0.1)
    # A power law joins the recorded points, and goes on from the first two towards contact.
    logs = np.log(np.maximum(curve - idle, 0.1))
    gaps, logs = (
        np.log([1, *KHEPERA2_GAPS_MM]),
        [logs[0] + (logs[0] - logs[1]) / np.log10(2), *logs],
    )
    signal = np.exp(np.interp(np.log(range_mm), gaps, logs, right=-np.inf))
    return idle + (hit * signal).mean(axis=-1)


def _as_sam(readings: NDArray) -> str:
    lines = [f"8 {_ANGLES} {len(_TABLE_GAPS_MM)} 0 2"]
    for turn, rows in enumerate(readings.astype(int).tolist()):
        lines += [f"TURN {turn}", *(" ".join(map(str, row)) for row in rows)]
    return "\n".join([*lines, "END\n"])
