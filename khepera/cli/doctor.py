from shlex import quote

from hardware.doctor import examine
from khepera.cli.cable import Amount, Cable
from khepera.terminal import Json, report, say


def doctor(*, cable: Cable, sweep: Amount = None, json: Json = False) -> None:
    """Find a robot's baud rate, model, latency and dead sensors. It does not move.

    Args:
        sweep: Give yourself this many seconds to pass a finger close by every sensor. Only that
            finds a dead sensor that still flickers.
    """
    with cable.connect(clock="virtual") as robot:
        if sweep:
            say(f"For {sweep:g} s, pass a finger slowly round the robot, close by every sensor.")
        found = examine(robot, sweep)
    sensors = (
        "  {:>6}  {mount_deg:>5g}  {low:>5} - {high:<5} {light:>5}  {verdict}".format(i, **each)
        for i, each in enumerate(found["sensors"])
    )
    floor_source = ""
    if robot.dialect.source("floor")[0] == "analog":
        floor_source = f" (analog channel {robot.profile.floor.channel}, if a sensor is fitted)"
    lines = [
        "The {layout} answers on {port} at {baud} baud, with firmware {firmware}.".format(**found),
        "Model: {model} ({model_evidence}).".format(**found),
        "Round trip: {round_trip_ms:.1f} ms, of which {latency_ms:.1f} ms is latency.".format(
            **found
        ),
        "\n  sensor  angle    proximity   light",
        *sensors,
        f"  floor: {', '.join(map(str, found['floor']))}{floor_source}\n",
        *(
            found["problems"]
            or [f"No problems found. Next: khepera teleop --port {quote(cable.port)}"]
        ),
    ]
    report(found, "\n".join(lines), json)
