"""Fits the proximity model to real recordings, and tests it on ones that it was not fitted to.

    python -m benchmarks.studies.sensor_model DATA

DATA holds khepera1-ir/ and khepera2-ir/. The medians that it prints are the typical sensors of
khepera/models/, and the spans are behind the ranges of sim/conditions.py.
"""

import argparse
from pathlib import Path

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray
from scipy.optimize import least_squares, minimize_scalar

from benchmarks.studies.recordings import CYLINDER_MM, KHEPERA2_GAPS_MM, SMALL_MM, khepera2_days
from hardware.calibration.sam import Table, read_sam
from hardware.calibration.sensors import FLAT_MM, Sweep, error, fit_sensor, predicted
from khepera.compute.lanes import LANES
from khepera.models import KHEPERA1, KHEPERA2
from khepera.profile import ProximitySensor, nominal_profile
from sim import Disc, Task, World
from sim.simulation import Simulation


def _all_predicted(sensors: list[ProximitySensor], sweep: Sweep, *surface: float) -> NDArray:
    each = (predicted(KHEPERA1, i, s, *sweep[:2], *surface) for i, s in enumerate(sensors))
    return np.column_stack(list(each))


def _half_scale_gain(sensor: ProximitySensor) -> float:
    """The factor on a typical Khepera I's gain that reads half of full scale at the same gap."""
    own, typical = (
        100 * each.gain / (512 - each.offset + each.threshold) - each.falloff_mm**2
        for each in (sensor, nominal_profile(KHEPERA1).proximity[0])
    )
    return own / typical


def _inside_the_draws(table: Table) -> tuple[float, float]:
    """The gap up to which the median sensor's peak is inside, and the share of all readings."""
    world = World(1000, 1000, discs=(Disc(800, 500, SMALL_MM),))
    simulation = Simulation(Task(world=world, starts=[{"heading_deg": 0}], steps=1, model=KHEPERA1))
    apart_mm = table.gaps_mm[:, None] + KHEPERA1.radius_mm + SMALL_MM
    places, draws = 500 + 500j + apart_mm * np.exp(1j * np.radians(table.directions_deg)), []
    for seed in range(8):
        simulation.begin(seed, range(LANES))
        for place in places.ravel():
            simulation.block.set(disc_x=[place.real], disc_y=[place.imag])
            simulation.sense()
            draws.append(simulation.fields["proximity"].copy())
    drawn = np.concatenate(np.reshape(draws, (8, *table.readings.shape, LANES)), axis=-1)

    def inside(recorded: NDArray, simulated: NDArray) -> NDArray:
        return (simulated.min(axis=-1) <= recorded) & (recorded <= simulated.max(axis=-1))

    peaks = inside(np.median(table.readings.max(axis=1), axis=1), drawn.max(axis=1)[:, 2])
    reach_mm = table.gaps_mm[np.logical_and.accumulate(peaks)].max(initial=0)
    return float(reach_mm), float(inside(table.readings, drawn)[table.readings > 20].mean())


def khepera1(data: Path) -> dict[str, object]:
    """Fitted to the wall; tested on the cylinder, with one reflectance for all eight sensors."""
    wall, cylinder = (
        Sweep.of(read_sam(data / "khepera1-ir" / name)) for name in ("wall.sam", "round.sam")
    )
    sensors = [fit_sensor(KHEPERA1, i, wall) for i in range(KHEPERA1.ring_size)]

    def on_cylinder(reflectance: float) -> NDArray:
        return _all_predicted(sensors, cylinder, CYLINDER_MM, reflectance)

    reflectance = minimize_scalar(
        lambda r: np.mean((on_cylinder(r) - cylinder.readings) ** 2), bounds=(0.5, 2)
    ).x
    columns = zip(cylinder.readings.T, on_cylinder(reflectance).T, strict=True)
    small = Sweep.of(table := read_sam(data / "khepera1-ir" / "small.sam"))
    brighter = minimize_scalar(
        lambda r: np.mean((_all_predicted(sensors, small, SMALL_MM, r) - small.readings) ** 2),
        bounds=(0.5, 3),
    ).x
    typical = list(nominal_profile(KHEPERA1).proximity)
    return {
        "wall error": error(KHEPERA1, wall.readings, _all_predicted(sensors, wall, FLAT_MM)),
        "cylinder error": error(KHEPERA1, cylinder.readings, on_cylinder(reflectance)),
        "cylinder error by sensor": [error(KHEPERA1, *pair) for pair in columns],
        "reflectance": reflectance,
        "cylinder error at reflectance 1": error(KHEPERA1, cylinder.readings, on_cylinder(1)),
        "small cylinder's reflectance": brighter,
        "small cylinder error": error(
            KHEPERA1, small.readings, _all_predicted(sensors, small, SMALL_MM, brighter)
        ),
        "small cylinder inside the draws: up to mm, and share": _inside_the_draws(table),
        "wall error, typical robot": error(KHEPERA1, wall.readings, _all_predicted(typical, wall)),
        "median sensor": np.median([astuple(each) for each in sensors], axis=0),
        "bearings": [each.bearing_deg for each in sensors],
        "gain factors": [_half_scale_gain(each) for each in sensors],
    }


def _head_on(numbers: NDArray, first_gap_mm: float) -> NDArray:
    bearing_deg = KHEPERA2.mounts_deg[0]
    sensor = ProximitySensor(*numbers, threshold=0, bearing_deg=bearing_deg, noise=0)
    gaps_mm = KHEPERA2_GAPS_MM - KHEPERA2_GAPS_MM[0] + first_gap_mm
    return predicted(KHEPERA2, 0, sensor, gaps_mm, bearing_deg)


def _fit_head_on(curves: NDArray, first_gap_mm: float) -> NDArray:
    """Offset, gain and falloff."""
    return least_squares(
        lambda numbers: (_head_on(numbers, first_gap_mm) - curves).ravel(),
        [40, 500, 6],
        bounds=([0, 0, 1], [1020, 1e6, 1000]),
        x_scale=[10, 100, 1],
    ).x


def khepera2(data: Path, first_gap_mm: float = KHEPERA2_GAPS_MM[0]) -> dict[str, object]:
    """Fitted to two days, and tested on the third, for each choice of the third."""
    days, errors = khepera2_days(data), []
    for held_out, day in enumerate(days):
        others = np.delete(days, held_out, axis=0).swapaxes(0, 1)
        fitted = [_head_on(_fit_head_on(curves, first_gap_mm), first_gap_mm) for curves in others]
        errors.append(error(KHEPERA2, day, fitted))
    fits = np.array([[_fit_head_on(curve, first_gap_mm) for curve in day] for day in days])
    offsets, gains = fits[..., 0], fits[..., 1]
    drift = gains / gains.mean(axis=0), offsets - offsets.mean(axis=0)
    return {
        "error by day held out": errors,
        "median offset, gain and falloff": np.median(fits, axis=(0, 1)),
        "span of offsets": [offsets.min(), offsets.max()],
        "span of gain factors": np.array([gains.min(), gains.max()]) / np.median(gains),
        "day to day, span of gain factors": [drift[0].min(), drift[0].max()],
        "day to day, span of offsets": [drift[1].min(), drift[1].max()],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    results = {
        "Khepera I": khepera1(data),
        "Khepera II": khepera2(data),
        "Khepera II, if its first gap was 0": khepera2(data, 0),
    }
    for title, figures in results.items():
        print(title)
        for name, value in figures.items():
            print(f"  {name}:", *(f"{each:.4g}" for each in np.ravel(value)))


if __name__ == "__main__":
    main()
