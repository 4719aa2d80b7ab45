"""The e-puck 1 and 2, which have one body and one set of sensors."""

from khepera.models.record import RobotModel
from khepera.models.responses import Floor, Light, ProximitySensor

EPUCK = RobotModel(
    name="epuck",
    layout="e-puck",
    radius_mm=35.0,  # this and the wheel base: ARGoS
    wheel_base_mm=53.0,
    speed_unit_mm_s=0.128,  # GCtronic: a motor step a second
    max_speed=1000,
    count_mm=0.128,
    full_scale=4095,
    very_near=1200,  # at 10 mm, where a Khepera II saturates. Full scale comes only at contact
    mounts_deg=(-17, -50, -90, -150, 150, 90, 50, 17),  # a recorded one's lobes are within 2
    # An add-on. Its spacing and levels are Webots'; how far ahead it sits is a guess.
    floor_sensors_mm=((30, 10), (30, 0), (30, -10)),
    floor=Floor(1000, 300),
    # A fit to Webots' table. It idles near 0 just after a reset, and a recorded one near 130.
    proximity=ProximitySensor(40, 1450, 6.0, 0, 0, 10),
    light=Light(4095, 0),  # its firmware takes a lower reading for more light
)
