"""The lines that a robot prints while it takes and runs a program."""

from enum import StrEnum

LOADER_READY = b"S format Motorola loader mode"
LOADER_DONE = b"S: download terminated"


class Message(StrEnum):
    """The program's own."""

    READY = "khepera: ready"
    READY_WITHOUT_CLOCK = "khepera: ready, timing by estimate"
    LIGHT_DISAGREES = "khepera: unexpected light readings, staying still"
    FLOOR_DISAGREES = "khepera: unexpected floor reading, staying still"
    FINISHED = "khepera: time is up"
