"""How much of a proximity sensor's own light comes back.

Plain arithmetic, so that the simulator's lanes and calibration's arrays share one formula.
"""

from typing import Any


def echo(distance_mm: Any, facing: Any, falloff_mm: Any) -> Any:
    """The echo of a flat white wall, 1 at 10 mm head-on when there is no falloff.

    `distance_mm` runs from the sensor to the nearest point of the surface, and `facing` is the
    cosine, at least 0, between that direction and the sensor's axis.
    """
    return 100 * facing * facing / (distance_mm * distance_mm + falloff_mm * falloff_mm)


def curvature_loss(distance_mm: Any, radius_mm: Any) -> Any:
    """The share of a wall's echo that a cylinder returns: it fills less of the view."""
    return cylinder_share(radius_mm / (radius_mm + distance_mm))


def cylinder_share(sine: Any) -> Any:
    """The mean of (distance / range)^2 over all directions, as a share of a flat wall's.

    `sine` is that of half the angle that the cylinder fills. This is within 2% of the integral.
    """
    return sine + 0.29 * sine * ((1 - sine) * (1 - sine))


def place_deg(mount_deg: Any, bearing_deg: Any) -> Any:
    """Where on the rim a sensor acts from. One that looks off its mount is half moved there."""
    return (mount_deg + bearing_deg) / 2
