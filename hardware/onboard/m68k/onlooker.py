"""Watches a flashed robot drive by itself, where its arena can be seen."""

from hardware.onboard.m68k.messages import Message
from hardware.onboard.schedule import Schedule
from hardware.onboard.terminal import Terminal
from hardware.serial_robot import SerialRobot


def watch(robot: SerialRobot, schedule: Schedule, one_episode: bool) -> list[str]:
    """Gives a table of how it went. Nothing is sent to it."""
    body = robot.arena
    assert body
    terminal, clock, rows = Terminal(robot.link), robot.clock, []
    start_s = clock.now() + schedule.delay_s
    limit_s = schedule.seconds or body.task.steps * body.task.period_s
    clock.sleep_until(start_s)
    over = False
    while not over:
        over = bool(terminal.expect(Message.FINISHED.encode(), 0))
        over |= (one_episode and body.finished) or clock.now() > start_s + limit_s + 1
        figures = {name: v for name, v in body.outcome.items() if not isinstance(v, list)}
        rows.append({"time_s": clock.now() - start_s, **body.pose._asdict(), **figures})
        clock.sleep_until(clock.now() + body.task.period_s)
    shown = [rows[i] for i in sorted({round(fifth * (len(rows) - 1) / 5) for fifth in range(6)})]
    return [
        "".join(f"{name:>13}" for name in rows[0]),
        *("".join(f"{value:13.1f}" for value in row.values()) for row in shown),
    ]
