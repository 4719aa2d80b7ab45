"""Moves the robot and what it pushes in MuJoCo, and keeps the episode's fields in step with it."""

import math
from typing import NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray

from khepera.compute.block import State, block_at, one_lane
from khepera.compute.jit import Kernel
from khepera.errors import KheperaError
from sim.engine.state import SIM
from sim.second_world.mjcf import GRAVITY_MM_S2, ROTOR_INERTIA, STAND_INS, gyration_mm, model_xml
from sim.second_world.motors import new_motors, torque
from sim.second_world.published import body_of
from sim.second_world.shapes import (
    RADIUS,
    X0,
    X1,
    Y0,
    Y1,
    Array,
    Shapes,
    arrange,
    gap_between,
    is_outside,
)
from sim.task import Task

# The speed loops act once a tick. A tick is one step of MuJoCo while the wheels grip and nothing
# is near, and is otherwise cut into short steps.
TICK_S = 0.0125
SHORT_STEP_S = 0.0025
_SHORT_STEP_MM = 0.5  # at high speeds they are shorter still
_NEAR_MM = 0.5  # beyond a tick's travel
_SLIP_MM_S = 5.0
_TOUCH_MM = 0.05  # a sliding contact in MuJoCo skips along by about this much
_AWAY_MM = -1e4  # below the floor, where unused stand-ins wait
_FURTHEST_MM = 1e9  # beyond about this, MuJoCo would silently reset itself

_AXLES = (4, 6)  # the wheels' places among the joints
_ROBOT_JOINTS, _BOX_JOINTS = 7, 4


class Mechanics(NamedTuple):
    """What nobody has measured on a Khepera."""

    rim_friction: float  # between the robot, walls and boxes
    wheel_friction: float
    box_friction: float  # on the floor
    response_s: float  # of the speed loops to a load
    strength: float  # the motors' greatest push, over the robot's weight


# Guesses, from smooth plastic to rubber, and from motors that stall to wheels that spin.
LEAST = Mechanics(0.15, 0.5, 0.2, 0.02, 0.5)
MOST = Mechanics(0.8, 1.2, 0.6, 0.06, 3.0)


def draw_mechanics(random: np.random.Generator) -> Mechanics:
    return Mechanics(*np.exp(random.uniform(np.log(LEAST), np.log(MOST))).tolist())


class Physics:
    def __init__(self, task: Task, shapes: Shapes, address: int) -> None:
        self.model = model = mujoco.MjModel.from_xml_string(model_xml(task.model, task.world))
        self.data = data = mujoco.MjData(model)
        self._address, self._options, self._body = address, model.opt, body_of(task.model)
        self._boxes = [task.world.discs[k] for k in shapes.pushable]
        self._motors = np.zeros_like(new_motors(self._body, 0, 0))
        self._published = np.zeros((1 + len(self._boxes), 4), np.float32)
        rims = np.array([model.geom(f"rim{i}").id for i in range(shapes.moving)])
        wheels = np.array([(model.body(n).id, model.geom(n).id) for n in ("left", "right")])
        # Views into MuJoCo's own memory. They are fetched once, as that is slower than a kernel.
        self._state = address, shapes.pushable, self._published, data.qpos, data.qvel
        self._sizes = rims, wheels, model.body_pos, model.geom_size, model.geom_rbound
        self._scene = shapes.parts, shapes.capsules, np.empty((shapes.moving, STAND_INS))
        self._stand_ins = model.geom_pos, model.geom_quat, model.geom_size, model.geom_rbound
        self._drive = self._motors, data.qfrc_applied, self._body.wheel_radius_mm

    def begin(self, mechanics: Mechanics) -> None:
        model, data, self.mechanics = self.model, self.data, mechanics
        mujoco.mj_resetData(model, data)
        self._published[:] = np.nan
        self._motors[:] = new_motors(self._body, mechanics.response_s, mechanics.strength)
        model.pair_friction[:, :2] = mechanics.rim_friction
        feet = {"left": (mechanics.wheel_friction, 1.0), "right": (mechanics.wheel_friction, 1.0)}
        for n, box in enumerate(self._boxes, 1):
            feet[f"foot{n}"] = mechanics.box_friction, gyration_mm(box)
        for name, (friction, lever_mm) in feet.items():
            model.pair(name).friction[:3] = friction, friction, friction * lever_mm
            # A foot's spring has its load for inertia, and the load's weight presses on it.
            data.joint(name).qfrc_applied = -model.joint(name).armature * GRAVITY_MM_S2

    def advance(self, seconds: float, left: float, right: float) -> None:
        """Run with these orders, which are in the robot's own units."""
        if not _follow(*self._state, *self._scene[:2], *self._sizes, self._body.wheel_radius_mm):
            raise KheperaError(
                "The place of the robot or of a box is NaN or far outside the room. Look in the "
                "task's hooks for what sets it."
            )
        ticks = math.ceil(seconds / TICK_S - 1e-3) or 1
        tick_s, grip = seconds / ticks, self.mechanics.wheel_friction
        arguments = *self._state, *self._scene, *self._stand_ins, *self._drive, grip, left, right
        prepare = _prepare.compiled
        for _ in range(ticks):
            steps = prepare(*arguments, tick_s)
            self._options.timestep = tick_s / steps
            mujoco.mj_step(self.model, self.data, steps)
        prepare(*arguments, 0.0)

    @property
    def rolled_mm(self) -> tuple[float, float]:
        """What the wheels' counters have seen, which know nothing of slip or of worn tyres."""
        left, right = (self.data.qpos[j] * self._body.wheel_radius_mm for j in _AXLES)
        return float(left), float(right)


def _first_joint(body: int) -> int:
    return _ROBOT_JOINTS + _BOX_JOINTS * (body - 1) if body else 0


def _pose(e: State, pushable: NDArray, body: int) -> tuple[float, float, float, float]:
    if not body:
        return e.x, e.y, e.cos, e.sin
    k = pushable[body - 1]
    return e.disc_x[k], e.disc_y[k], e.disc_cos[k], e.disc_sin[k]


@Kernel
def _follow(
    address: int,
    pushable: NDArray,
    published: NDArray,
    qpos: Array,
    qvel: Array,
    parts: Array,
    capsules: Array,
    rims: NDArray,
    wheels: NDArray,
    body_pos: Array,
    geom_size: Array,
    geom_rbound: Array,
    wheel_mm: float,
) -> bool:
    """Take over whatever a start, a hook or a mock has changed. Returns whether it is sane."""
    e = one_lane(block_at(address, SIM), 0)
    for body in range(len(published)):
        x, y, cos, sin = _pose(e, pushable, body)
        was, j = published[body], _first_joint(body)
        if x != was[0] or y != was[1] or cos != was[2] or sin != was[3]:
            if not abs(x) + abs(y) + abs(cos) + abs(sin) < _FURTHEST_MM:
                return False
            heading = math.atan2(sin, cos)
            velocity = complex(qvel[j], qvel[j + 1]) * np.exp(1j * (heading - qpos[j + 2]))
            qpos[j], qpos[j + 1], qpos[j + 2] = x, y, heading
            qvel[j], qvel[j + 1] = velocity.real, velocity.imag
    arrange(e, parts, capsules)
    for i in range(len(rims)):
        geom_size[rims[i], 0] = capsules[i, RADIUS]
        geom_rbound[rims[i]] = capsules[i, RADIUS] + geom_size[rims[i], 1]
    for side, gain in enumerate((e.left_gain, e.right_gain)):  # a wheel's gain is in its size
        body, geom = wheels[side, 0], wheels[side, 1]
        body_pos[body, 1] = e.wheel_base * (0.5 - side)
        body_pos[body, 2] = geom_size[geom, 0] = geom_rbound[geom] = wheel_mm * gain
    return True


@Kernel
def _prepare(
    address: int,
    pushable: NDArray,
    published: NDArray,
    qpos: Array,
    qvel: Array,
    parts: Array,
    capsules: Array,
    gaps: Array,
    geom_pos: Array,
    geom_quat: Array,
    geom_size: Array,
    geom_rbound: Array,
    motors: Array,
    forces: Array,
    wheel_mm: float,
    grip: float,
    left: float,
    right: float,
    tick_s: float,
) -> int:
    """Report on the last tick, and set up the next. Returns how many steps it needs."""
    e = one_lane(block_at(address, SIM), 0)
    _publish(e, pushable, published, qpos)
    arrange(e, parts, capsules)
    unit = e.speed_unit / wheel_mm  # in radians a second
    e.left_speed, e.right_speed = qvel[_AXLES[0]] / unit, qvel[_AXLES[1]] / unit
    fastest = e.speed_unit * max(abs(left), abs(right), abs(e.left_speed), abs(e.right_speed))
    near_mm = _NEAR_MM + 1.5 * fastest * tick_s  # with room for a large wheel or a box's corner
    for rim in range(len(gaps)):
        _place_stand_ins(capsules, rim, near_mm, gaps, geom_pos, geom_quat, geom_size, geom_rbound)
    if gaps[0].min() < _TOUCH_MM:
        e.bumped = 1
    if not tick_s:
        return 0
    eventful = gaps[0].min() < near_mm or _is_slipping(e, qvel)
    for rim in range(1, len(gaps)):
        eventful |= gap_between(capsules, 0, rim) < near_mm
    for j in range(_ROBOT_JOINTS, len(qvel), _BOX_JOINTS):
        eventful |= math.hypot(qvel[j], qvel[j + 1]) > _SLIP_MM_S
    for side, order in enumerate((left, right)):
        j = _AXLES[side]
        forces[j] = torque(motors[side], order * unit, qvel[j], e.motor_lag, tick_s)
        load = -forces[j - 1]
        eventful |= abs(forces[j]) / wheel_mm / (1 + ROTOR_INERTIA) > 0.7 * grip * load
    steps = max(tick_s / SHORT_STEP_S, fastest * tick_s / _SHORT_STEP_MM)
    return max(math.ceil(steps - 1e-3), 1) if eventful else 1


def _publish(e: State, pushable: NDArray, published: NDArray, qpos: Array) -> None:
    for body in range(len(published)):
        j, pose = _first_joint(body), published[body]
        pose[0], pose[1] = qpos[j], qpos[j + 1]
        pose[2], pose[3] = math.cos(qpos[j + 2]), math.sin(qpos[j + 2])
        if body:
            k = pushable[body - 1]
            e.disc_x[k], e.disc_y[k] = pose[0], pose[1]
            e.disc_cos[k], e.disc_sin[k] = pose[2], pose[3]
        else:
            e.x, e.y, e.cos, e.sin = pose[0], pose[1], pose[2], pose[3]


def _is_slipping(e: State, qvel: Array) -> bool:
    forward, turning = qvel[0] * e.cos + qvel[1] * e.sin, qvel[2] * e.wheel_base / 2
    left = e.left_speed * e.speed_unit * e.left_gain - (forward - turning)
    right = e.right_speed * e.speed_unit * e.right_gain - (forward + turning)
    return bool(max(abs(left), abs(right)) > _SLIP_MM_S)


def _place_stand_ins(
    c: Array,
    rim: int,
    near_mm: float,
    gaps: Array,
    geom_pos: Array,
    geom_quat: Array,
    geom_size: Array,
    geom_rbound: Array,
) -> None:
    """Give a rim's stand-ins the shapes of the fixed things nearest to it, and note their gaps."""
    for n in range(STAND_INS):
        gaps[rim, n], geom_pos[rim * STAND_INS + n, 2] = near_mm, _AWAY_MM
    margin = c[rim, RADIUS] + near_mm
    left, right = min(c[rim, X0], c[rim, X1]) - margin, max(c[rim, X0], c[rim, X1]) + margin
    bottom, top = min(c[rim, Y0], c[rim, Y1]) - margin, max(c[rim, Y0], c[rim, Y1]) + margin
    for j in range(len(gaps), len(c)):
        if is_outside(c, j, left, bottom, right, top):
            continue
        gap, n = gap_between(c, rim, j), gaps[rim].argmax()
        if gap < gaps[rim, n]:
            gaps[rim, n], geom = gap, rim * STAND_INS + n
            run_x, run_y = c[j, X1] - c[j, X0], c[j, Y1] - c[j, Y0]
            geom_pos[geom] = c[j, X0] + run_x / 2, c[j, Y0] + run_y / 2, 0.0
            # A quarter turn lays a capsule's own axis, which is z, along the wall.
            angle, root = math.atan2(run_y, run_x), math.sqrt(0.5)
            geom_quat[geom] = root, -root * math.sin(angle), root * math.cos(angle), 0.0
            half_mm = max(math.hypot(run_x, run_y) / 2, 1e-3)
            geom_size[geom, 0], geom_size[geom, 1] = c[j, RADIUS], half_mm
            geom_rbound[geom] = c[j, RADIUS] + half_mm
