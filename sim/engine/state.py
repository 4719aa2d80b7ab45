"""Everything that a block of simulated robots holds."""

from enum import IntEnum

from khepera.compute.block import (
    INTEGER,
    LANE,
    LANE_BITS,
    NUMBER,
    ROWS_ELSEWHERE,
    Field,
    rows,
    table,
)
from khepera.models.record import MAX_FLOOR_SENSORS, MAX_RING_SENSORS
from khepera.network import BRAIN
from sim.world import MAX_DISCS, MAX_LAMPS, MAX_PATCHES

RING = MAX_RING_SENSORS + 1  # fields that lie a multiple of 4 KiB apart slow each other

NOISES = "proximity_noise light_noise floor_noise wheel_noise travel_noise turn_noise".split()  # noqa: SIM905


class Fault(IntEnum):
    """What went wrong in `fault_lane`: one of the hooks raised, or the start is bad."""

    NONE, START, STEP, FINISH, OVERLAP = range(5)


# The inner walls, as `rays` needs them.
RAY_FIELDS = {
    "ray_walls": table("f8"),
    **dict.fromkeys(("ray_firsts", "ray_listed"), table("i4")),
    "ray_leaps": table("f4"),
    "ray_cell": NUMBER,
    **dict.fromkeys(("ray_rows", "ray_columns"), INTEGER),
}

SIM = BRAIN.extended(
    # The episode. `key` and `episode` choose its noise; `start` indexes the task's starts.
    **dict.fromkeys(("key", "episode", "random", "stream"), LANE_BITS),
    **dict.fromkeys(("start", "fitness", "steps", "done", "scratch"), LANE),
    seed=INTEGER,
    max_steps=NUMBER,
    stepped=LANE,  # whether the step hook has got through this lane
    ended=INTEGER,  # a bit for each lane whose episode has just ended
    fault=INTEGER,
    fault_lane=INTEGER,
    # The robot. Speeds are in its own units.
    left=BRAIN.part("channels", 0, 0),
    right=BRAIN.part("channels", 1, 0),
    **dict.fromkeys(("x", "y", "cos", "sin", "bumped"), LANE),
    **dict.fromkeys(("from_x", "from_y"), LANE),  # where this step began
    **dict.fromkeys(("least_x", "most_x", "least_y", "most_y", "path_span"), LANE),
    spans_path=INTEGER,  # only if a search asks
    patch_reached=LANE,
    sweeps_patches=INTEGER,  # only if a hook asks
    **dict.fromkeys(("left_speed", "right_speed"), LANE),  # over the last move
    **dict.fromkeys(("left_motor", "right_motor"), LANE),  # at its end
    earlier_orders=ROWS_ELSEWHERE,  # left and right by turns, the newest first
    earlier_count=INTEGER,
    # What follows from the length of a move and each episode's own motors.
    **dict.fromkeys(("delay_at_end", "delay_on_average", "risen_at_end", "risen_on_average"), LANE),
    **dict.fromkeys(("left_mm", "right_mm", "per_base"), LANE),
    **dict.fromkeys(("radius", "speed_unit", "top_speed", "full_scale", "reading_step"), NUMBER),
    dt=NUMBER,
    **dict.fromkeys(("substeps", "ring_size", "proximity_row", "light_row", "floor_row"), INTEGER),
    # The world. With inner walls the room is part of the distance field, and its size is fixed.
    **dict.fromkeys(("width", "height"), LANE),
    **dict.fromkeys(("disc_x", "disc_y", "disc_radius"), rows(MAX_DISCS)),
    **dict.fromkeys(("lamp_x", "lamp_y", "lamp_reach", "lamp_length"), rows(MAX_LAMPS)),
    **dict.fromkeys(("patch_x", "patch_y", "patch_width", "patch_height"), rows(MAX_PATCHES)),
    **dict.fromkeys(("disc_cos", "disc_sin"), rows(MAX_DISCS)),
    # Of a rectangular box; 0 for a disc.
    **dict.fromkeys(("half_width", "half_height", "own_reflectance"), table("f4", MAX_DISCS)),
    # Within a move: where each began, how far it has turned, and its place in a chain of pushes.
    **dict.fromkeys(("old_x", "old_y", "old_cos", "old_sin", "turn", "rank"), rows(MAX_DISCS)),
    patch_radius=rows(MAX_PATCHES),
    disc_movable=table("i4", MAX_DISCS),
    **dict.fromkeys(("disc_count", "lamp_count", "patch_count", "field_columns"), INTEGER),
    field=table("u4"),
    **dict.fromkeys(("cell", "field_unit", "field_width", "field_height"), NUMBER),
    **dict.fromkeys(("room_reflectance", "contact_lever"), NUMBER),
    contact_tries=INTEGER,
    # What can be seen past the inner walls: tables on one grid, and exact rays for the rest.
    **dict.fromkeys(("echo_table", "near_directions", "shade_table"), table("u4")),
    **dict.fromkeys(("grid_cell", "grid_per_mm", "grid_columns"), NUMBER),
    **dict.fromkeys(("lamp_home_x", "lamp_home_y", "lamp_home_length"), table("f4", MAX_LAMPS)),
    grid_last=INTEGER,
    lamp_raised=table("i4", MAX_LAMPS),
    **RAY_FIELDS,
    sight_line=rows(4),
    sight=LANE,
    # Where `scatter` may put the robot, if not everywhere, and its last rectangle.
    start_floor_sums=table("i4"),
    start_floor_known=INTEGER,
    scatter_bounds=rows(4),
    # The sensors that are read, and the profile.
    **dict.fromkeys(("proximity_used", "light_used"), table("i4", RING)),
    **dict.fromkeys(("proximity_count", "light_count", "floor_count"), INTEGER),
    **dict.fromkeys(("place_x", "place_y", "own_cos", "own_sin"), table("f4", RING)),
    **dict.fromkeys(("own_gain", "own_offset", "falloff", "own_threshold"), table("f4", RING)),
    **dict.fromkeys(("idle_noise", "own_index"), table("f4", RING)),
    # Passed from one stage of sensing to the next.
    **dict.fromkeys(("ray_x", "ray_y", "ray_cos", "ray_sin", "echo"), rows(RING)),
    **dict.fromkeys(("wall_x", "wall_y", "wall_distance", "axis_index"), rows(RING)),
    ray_plane=Field("u4", True, RING),
    **dict.fromkeys(("floor_x", "floor_y"), table("f4", MAX_FLOOR_SENSORS)),
    **dict.fromkeys(("dark", "bright", "white", "black", "own_left", "own_right"), NUMBER),
    # The conditions, and what each episode drew from them.
    **dict.fromkeys(NOISES, NUMBER),
    **dict.fromkeys(
        (
            *("vary_gain", "vary_offset", "vary_bearing_deg", "vary_reflectance"),
            *("vary_light_gain", "vary_wheel_gain", "vary_wheel_base"),
            *("vary_motor_lag_s", "vary_latency_s", "vary_friction"),
            *(
                "vary_disc_reflectance",
                "vary_bounced_light",
                "vary_dead_zone",
                "vary_narrowing",
                "vary_stall",
            ),
        ),
        table("f4", 2),
    ),
    **dict.fromkeys(
        ("gain", "offset", "threshold", "axis_cos", "axis_sin", "light_gain"), rows(RING)
    ),
    **dict.fromkeys(("wall_reflectance", "disc_reflectance", "left_gain", "right_gain"), LANE),
    **dict.fromkeys(
        ("wheel_base", "motor_lag", "latency", "friction", "bounced_light", "narrowing", "stall"),
        LANE,
    ),
    # Fields to set at each start, and to report at each end, as places in `numbers`.
    own_address=INTEGER,
    numbers=table("f4"),  # the block itself
    **dict.fromkeys(("start_places", "report_places"), table("i4")),
    start_values=table("f4"),
    **dict.fromkeys(("start_count", "start_size", "report_size"), INTEGER),
    # Addresses of phases.
    **dict.fromkeys(("begin", "sense", "think", "move", "judge", "hooks"), INTEGER),
    **dict.fromkeys(("see_light", "see_box", "trace", "measure_box"), INTEGER),  # if needed
)
