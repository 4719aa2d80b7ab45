"""Hand-wired controllers whose behaviour is plain to see."""

from khepera.controller import Controller, Input, Kind, Link, Node, Origin
from khepera.models import KHEPERA2
from khepera.robot import Sense

INPUT_SENSES = "proximity", "light", "floor"


def cruiser(model=KHEPERA2, *, task="box-pushing", period_s=0.0625, senses=(Sense.PROXIMITY,)):
    """Goes straight ahead at 80 mm/s, whatever it senses."""
    inputs = tuple(Input(sense, 0, 0, 1 / model.full_scale) for sense in senses)
    ahead = Node(Kind.LINEAR, tuple(Link(i, 0.001) for i in range(len(inputs))), bias=1.0)
    top_speed = round(80 / model.speed_unit_mm_s)
    wheels = len(inputs), len(inputs)
    return Controller(model, period_s, top_speed, inputs, (ahead,), wheels, Origin(task=task))
