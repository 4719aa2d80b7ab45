import os

from serial.tools.list_ports import comports

from khepera.terminal import Json, report


def ports(*, json: Json = False) -> None:
    """List this computer's serial ports, USB adapters first. Nothing is sent to them."""
    found = [
        {
            "port": each.device,
            "description": "" if each.description == "n/a" else each.description,
            "usb": each.vid is not None,
            "permitted": os.name != "posix" or os.access(each.device, os.R_OK | os.W_OK),
        }
        for each in sorted(comports(), key=lambda each: (each.vid is None, each))
    ]
    lines = [
        f"{each['port']:<20} {each['description']}{'' if each['permitted'] else ' (no permission)'}"
        for each in found
    ]
    advice = (
        "`khepera doctor --port PORT` checks for a robot on one."
        if found
        else "No serial ports. Plug the adapter in, or try the simulated robot: --port mock://"
    )
    report({"ports": found}, "\n".join([*lines, advice]), json)
