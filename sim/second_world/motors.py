"""Two speed loops: each holds a wheel to a lagging setpoint, with no more than a set torque."""

import math

import numpy as np

from sim.second_world.mjcf import GRAVITY_MM_S2, ROTOR_INERTIA
from sim.second_world.published import Body
from sim.second_world.shapes import Array

_SETPOINT, _INTEGRAL, _RESPONSE_S, _TOP_TORQUE, _INERTIA = range(5)
_INTEGRAL_TIME = 4  # in response times, which damps the loop critically


def new_motors(body: Body, response_s: float, strength: float) -> Array:
    """A row for each wheel, at rest. `strength` is the greatest push over the robot's weight."""
    load_g, radius_mm = body.mass_g / 2, body.wheel_radius_mm
    top_torque = strength * load_g * GRAVITY_MM_S2 * radius_mm
    inertia = (1 + ROTOR_INERTIA) * load_g * radius_mm**2
    return np.array([(0, 0, response_s, top_torque, inertia)] * 2, float)


def torque(motor: Array, order: float, speed: float, lag_s: float, dt_s: float) -> float:
    """For the next `dt_s`. Speeds are in radians a second."""
    top, inertia, response_s = motor[_TOP_TORQUE], motor[_INERTIA], motor[_RESPONSE_S]
    error = motor[_SETPOINT] - speed
    # Fed forward, so that softness shows under load and adds nothing to the robot's own lag.
    wanted = (order - motor[_SETPOINT]) / (lag_s + dt_s)
    acceleration = min(max(wanted, -top / inertia), top / inertia)
    motor[_SETPOINT] += acceleration * dt_s
    asked = inertia * (acceleration + (error + motor[_INTEGRAL]) / response_s)
    if abs(asked) < top or asked * error < 0:  # else the integral would wind up
        motor[_INTEGRAL] += error * dt_s / (_INTEGRAL_TIME * response_s)
    return math.copysign(min(abs(asked), top), asked)
