"""The host's side of the dialogue with a Khepera I or II's S-record loader."""

from collections.abc import Sequence

from hardware.link import printable
from hardware.onboard.m68k.messages import LOADER_DONE, LOADER_READY, Message
from hardware.onboard.terminal import Progress, Terminal
from hardware.protocol.codec import wire_time_s
from khepera.errors import KheperaError

_LOADER_SPEAKS = rb"\bS: [^\r\n]*[\r\n]|Command not found|ROM of minirobot"
_RECOVER = "Press the robot's reset button, or switch it off and on, and flash again."
_START_S = 5  # for the checksum of the largest image, and the proofs
_FLASH_MEMORY_S = 60  # no source says how long erasing and writing take


def load(terminal: Terminal, records: Sequence[bytes], progress: Progress = iter) -> Message:
    """Send a program to RAM, where it starts by itself. Returns its first message."""
    _upload(terminal, b"run sloader", records, progress)
    return _await_start(terminal)


def store(terminal: Terminal, records: Sequence[bytes], progress: Progress = iter) -> Message:
    """Write a program to flash memory, and start it from there."""
    _upload(terminal, b"sfill", records, progress)
    for command in (b"flash E", b"flash W"):
        _work_flash_memory(terminal, command)
    terminal.send(b"run user-flash\n")
    return _await_start(terminal)


def _upload(
    terminal: Terminal, command: bytes, records: Sequence[bytes], progress: Progress
) -> None:
    *body, end = records
    try:
        terminal.send(command + b"\n")
        if not terminal.expect(b"(?i)" + LOADER_READY, 2):
            raise KheperaError(
                f"The robot did not start its loader on `{command.decode()}`"
                f"{terminal.last_words()}."
            )
        clock = terminal.clock
        free_s = clock.now()
        for record in progress(body):
            # Keeping to the wire's pace leaves nothing queued when an upload is interrupted.
            clock.sleep_until(free_s - 0.005)
            free_s = max(free_s, clock.now()) + wire_time_s(len(record), terminal.link.port.baudrate)
            terminal.send(record)
            _raise_complaint(terminal, 0)
        _raise_complaint(terminal, free_s - clock.now() + 0.1)
    except (KheperaError, KeyboardInterrupt) as error:
        cause = error if isinstance(error, KheperaError) else "The upload was interrupted."
        raise KheperaError(f"{cause} The program was not started. {_RECOVER}") from None
    terminal.send(end)  # this alone starts it
    # One source alone has the closing line, so silence is not held against the upload.
    if (words := _loader_words(terminal, 0.5)) and LOADER_DONE.lower() not in words.lower():
        raise KheperaError(f"The loader ended with '{printable(words)}'. {_RECOVER}")


def _loader_words(terminal: Terminal, timeout_s: float) -> bytes:
    found = terminal.expect(_LOADER_SPEAKS, timeout_s)
    return found[0].strip() if found else b""


def _raise_complaint(terminal: Terminal, timeout_s: float) -> None:
    if words := _loader_words(terminal, timeout_s):
        raise KheperaError(f"The loader broke off with '{printable(words)}'.")


def _work_flash_memory(terminal: Terminal, command: bytes) -> None:
    """Its replies are unknown, so wait until the robot gives its version again."""
    terminal.send(command + b"\n")
    for _ in range(_FLASH_MEMORY_S // 2):
        terminal.send(b"B\n")
        if found := terminal.expect(rb"\bb,\d|Command not found", 2):
            break
    if not found or found[0].startswith(b"Command"):
        raise KheperaError(
            f"The robot did not carry out `{command.decode()}`{terminal.last_words()}, so its "
            "flash memory may hold no program. Reset it, and flash again without --store."
        )
    terminal.link.wait_for_quiet()


def _await_start(terminal: Terminal) -> Message:
    found = terminal.expect(f"({'|'.join(Message)})\r\n".encode(), _START_S)
    if not found:
        raise KheperaError(
            f"The program has not reported that it is ready{terminal.last_words()}. A damaged one "
            "never moves, but a sound one whose report was lost will, so hold the robot. "
            + _RECOVER
        )
    return Message(found[1].decode())
