"""Mock robots on a virtual clock, and ways to watch and disturb them."""

from contextlib import contextmanager

from hardware.connection import connect


@contextmanager
def mock_robot(options="", **arguments):
    """The robot also has `sent`, every line that has gone down the wire."""
    sent = []

    def trace(text):
        _, arrow, data = text.lstrip().split(" ", 2)
        if arrow == ">":
            sent.append(data.removesuffix("\\n").removeprefix("\\x00"))

    with connect(f"mock://?clock=virtual&{options}", trace=trace, **arguments) as robot:
        robot.sent, robot.mock = sent, robot.link.port.device
        yield robot


def wait(robot, seconds):
    robot.clock.sleep_until(robot.clock.now() + seconds)


def ordered_speeds(robot):
    """What the mock's motors have been told, once all that is on the wire has arrived."""
    wait(robot, 0.1)
    robot.link.read(wait=False)
    return robot.mock.motors.ordered


def substitute(robot, letter, *replies):
    """Have the next commands with this letter carried out, but answered with these bytes."""
    firmware, replies = robot.mock.firmware, list(replies)
    answer = firmware.answer

    def answer_instead(line):
        true_reply = answer(line)
        return replies.pop(0) if replies and line.startswith(letter) else true_reply

    firmware.answer = answer_instead
