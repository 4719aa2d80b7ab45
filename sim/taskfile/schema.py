"""The keys of a TOML task file. docs/tasks.md explains them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, defstruct

from sim.task import MAX_STARTS, Sensors, Task
from sim.taskfile.terms import TERMS
from sim.world import MAX_REFLECTANCE, MAX_SIDE_MM, MIN_BOX_SIDE_MM, MIN_DISC_RADIUS_MM

Place = Annotated[float, Meta(ge=-MAX_SIDE_MM, le=2 * MAX_SIDE_MM)]
Size = Annotated[float, Meta(ge=0, le=2 * MAX_SIDE_MM)]
Side = Annotated[float, Meta(ge=50, le=MAX_SIDE_MM)]
Radius = Annotated[float, Meta(ge=MIN_DISC_RADIUS_MM, le=MAX_SIDE_MM)]
BoxSide = Annotated[float, Meta(ge=MIN_BOX_SIDE_MM, le=MAX_SIDE_MM)]
Reflectance = Annotated[float, Meta(ge=0, le=MAX_REFLECTANCE)]
Drawn = float | tuple[float, float] | None  # no limits here: in such a union they crash msgspec
Weight = Annotated[float, Meta(ge=-1e9, le=1e9)]
Text = Annotated[str, Meta(max_length=1000, pattern=r"\A[^\x00-\x1f\x7f-\x9f]*\Z")]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class WallTable(Table, frozen=True):
    points: Annotated[tuple[tuple[Place, Place], ...], Meta(min_length=2)]
    thickness_mm: Size = 0
    reflectance: Reflectance = 1.0


class PolygonTable(Table, frozen=True):
    points: Annotated[tuple[tuple[Place, Place], ...], Meta(min_length=3)]
    reflectance: Reflectance = 1.0


class CylinderTable(Table, frozen=True):
    x: Place
    y: Place
    radius_mm: Radius
    reflectance: Reflectance = 1.0


class BoxTable(Table, frozen=True):
    x: Place
    y: Place
    radius_mm: Radius | None = None
    width_mm: BoxSide | None = None
    height_mm: BoxSide | None = None
    heading_deg: Annotated[float, Meta(ge=-360, le=360)] | None = None
    reflectance: Reflectance = 1.0

    def __post_init__(self) -> None:
        if self.radius_mm and (self.width_mm or self.height_mm or self.heading_deg is not None):
            raise ValueError(
                "a box with a radius_mm is round, and takes no width_mm, height_mm or heading_deg"
            )
        if not (self.radius_mm or (self.width_mm and self.height_mm)):
            raise ValueError("a box needs a radius_mm, or a width_mm and a height_mm")


class LampTable(Table, frozen=True):
    x: Place
    y: Place
    reach_mm: Size = 110
    length_mm: Size = 0
    raised: bool = False


class PatchTable(Table, frozen=True):
    x: Place
    y: Place
    width_mm: Size = 0
    height_mm: Size = 0
    radius_mm: Size = 0

    def __post_init__(self) -> None:
        if not (self.radius_mm or (self.width_mm and self.height_mm)):
            raise ValueError("a patch needs a radius_mm, or a width_mm and a height_mm")


class WorldTable(Table, frozen=True):
    width_mm: Side | None = None
    height_mm: Side | None = None
    plan: Text | None = None
    friction: Annotated[float, Meta(ge=0, le=100)] = 0.3
    reflectance: Reflectance = 1.0
    start_in: tuple[tuple[Place, Place], ...] = ()
    walls: tuple[WallTable, ...] = ()
    polygons: tuple[PolygonTable, ...] = ()
    cylinders: tuple[CylinderTable, ...] = ()
    boxes: tuple[BoxTable, ...] = ()
    lamps: tuple[LampTable, ...] = ()
    patches: tuple[PatchTable, ...] = ()


class StartTable(Table, frozen=True):
    """Each of the three is a number, a range to draw from, or left out for anywhere."""

    x: Drawn = None
    y: Drawn = None
    heading_deg: Drawn = None
    repeat: Annotated[int, Meta(ge=1, le=MAX_STARTS)] = 1


class SearchTable(Table, frozen=True):
    network: Text = Task.network
    algorithm: Text = Task.algorithm
    behaviour: tuple[Text, ...] = ()
    population: Annotated[int, Meta(ge=4)] | None = None
    generations: Annotated[int, Meta(ge=1)] | None = None


FitnessTable = defstruct(
    "FitnessTable", [(name, Weight | None, None) for name in TERMS], bases=(Table,), frozen=True
)


class TaskFile(Table, frozen=True, kw_only=True):
    version: Literal[1] = 1
    summary: Text = ""
    model: Text = "khepera2"
    duration_s: Annotated[float, Meta(gt=0, le=1e6)]
    period_s: Annotated[float, Meta(ge=0.005, le=2)] = 0.1
    top_speed_mm_s: Annotated[float, Meta(gt=0, le=10_000)] = 80
    end_on: frozenset[Literal["bump", "patch"]] = frozenset()
    sensors: Sensors = Sensors()
    world: WorldTable
    starts: Annotated[tuple[StartTable, ...], Meta(min_length=1)] = (StartTable(repeat=8),)
    fitness: FitnessTable  # type: ignore[valid-type]
    search: SearchTable = SearchTable()
