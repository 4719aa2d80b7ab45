"""The four Kheperas.

The I's and II's proximity sensors are medians of fits to real recordings (docs/transfer.md gives
the method and credit). The III's and IV's are fits to published response tables.
"""

from dataclasses import replace

from khepera.models.record import RobotModel
from khepera.models.responses import Floor, Light, ProximitySensor

# Units: K-Team's toolbox and several clients. Mounts: the Player driver's sensor positions.
KHEPERA1 = RobotModel(
    name="khepera1",
    layout="Khepera I/II",
    radius_mm=27.5,
    wheel_base_mm=52.5,
    speed_unit_mm_s=8.0,
    max_speed=127,
    count_mm=0.08,
    full_scale=1023,
    mounts_deg=(67, 42, 13, -13, -42, -67, -157, 157),
    bearings_deg=(74, 44, 11, -11, -44, -74, -171, 171),  # a recorded one's, made symmetric
    proximity=ProximitySensor(3, 5500, 1.0, 375, 0, 3),
    light=Light(500, 50),
    floor=Floor(900, 100),  # an add-on, read through an analog channel
    fitted_at_a_wall=True,
    # It saturates twice as far from a wall as a II, so it must halve them to show the last 20 mm.
    distance_scales=(("khepera2", 0.5),),
    loader="s-records",
    loader_confirmed=False,
)

# A real Khepera II's recorded readings are all multiples of 4.
KHEPERA2 = replace(
    KHEPERA1,
    name="khepera2",
    radius_mm=35.0,
    full_scale=1020,
    reading_step=4,
    mounts_deg=(59, 45, 17, -17, -45, -59, -159, 159),
    proximity=ProximitySensor(40, 960, 1.0, 0, 0, 5),
    distance_scales=(("khepera1", 1.4),),  # the best in simulation: at 2 it comes too near walls
    loader_confirmed=True,
    stores_programs=True,
)

# Units: the manual, for firmware 3.0 and later. Body and sensor places: simulators' models.
KHEPERA3 = RobotModel(
    name="khepera3",
    layout="Khepera III",
    radius_mm=64.0,
    wheel_base_mm=88.41,
    speed_unit_mm_s=1 / 218.72,
    max_speed=43000,
    count_mm=0.031,
    full_scale=4095,
    mounts_deg=(128, 75, 43, 13, -13, -43, -75, -128, 180),
    floor_sensors_mm=((60, -10), (60, 10)),
    proximity=ProximitySensor(15, 13600, 13.6, 94, 0, 10),
    light=Light(4095, 0),  # taken to run as the IV's does, over its 12 bits
    floor=Floor(3600, 400),
)

# Units and the ring: the manual. Ground sensor places: a simulator's model.
KHEPERA4 = RobotModel(
    name="khepera4",
    layout="Khepera IV",
    radius_mm=70.4,
    wheel_base_mm=105.4,
    speed_unit_mm_s=0.678181,
    max_speed=1200,
    count_mm=1 / 147.453,
    full_scale=1023,
    mounts_deg=(135, 90, 45, 0, -45, -90, -135, 180),
    floor_sensors_mm=((20, 58.5), (62, 10), (62, -10), (20, -58.5)),
    proximity=ProximitySensor(112, 10700, 1.0, 0, 0, 10),
    light=Light(1023, 0),  # K-Team's test program
    floor=Floor(900, 100),
    loader="console",
)
