"""How sensors respond: a model gives a typical robot's, and a profile one robot's own."""

from typing import Annotated

from msgspec import Meta, Struct

Counts = Annotated[float, Meta(ge=0, le=4095)]
Reading = Annotated[int, Meta(ge=0, le=4095)]


class ProximitySensor(Struct, frozen=True, forbid_unknown_fields=True):
    """reading = offset + max(0, gain * echo - threshold), with the echo of `khepera.infrared`."""

    offset: Counts
    gain: Annotated[float, Meta(ge=0, le=1e6)]  # 0 is a dead sensor
    falloff_mm: Annotated[float, Meta(ge=0.1, le=1000)]
    threshold: Counts
    bearing_deg: Annotated[float, Meta(ge=-360, le=360)]
    noise: Counts  # standard deviation with nothing in view


class Light(Struct, frozen=True, forbid_unknown_fields=True):
    """Ambient readings facing away from a lamp and facing it."""

    dark: Reading = 500
    bright: Reading = 50

    def __post_init__(self) -> None:
        if self.dark == self.bright:
            raise ValueError("dark and bright must differ")


class Floor(Struct, frozen=True, forbid_unknown_fields=True):
    """Floor readings over white and over black, which set both polarity and threshold."""

    white: Reading = 900
    black: Reading = 100
    channel: Annotated[int, Meta(ge=0, le=5)] = 3  # the analog input, on a Khepera I or II

    def __post_init__(self) -> None:
        if self.white == self.black:
            raise ValueError("white and black must differ")
