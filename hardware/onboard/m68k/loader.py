"""The host's side of the dialogue with a Khepera I or II's S-record loader."""

from collections.abc import Sequence

from hardware.link import printable
from hardware.onboard.m68k.messages import LOADER_DONE, LOADER_READY, Message
from hardware.onboard.terminal import Progress, Terminal, on_failure
from hardware.protocol.codec import wire_time_s
from khepera.errors import KheperaError

_LOADER_SPEAKS = rb"\bS: [^\r\n]*[\r\n]|Command not found|ROM of minirobot"
_START_S = 5  # for the proofs
_START_S_A_RECORD = 0.001  # for the image's checksum
_FLASH_MEMORY_S = 60  # no source says how long erasing and writing take

_RECOVER = "Press the robot's reset button, or switch it off and on, and flash again."
_NOT_STARTED = f"The program was not started. {_RECOVER}"
_MAY_START = f"A damaged program never moves, but a sound one will, so hold the robot. {_RECOVER}"
_NOT_STORED = (
    "The robot's flash memory may now hold no program. Press its reset button, and flash again, "
    "without --store if this keeps happening."
)


def load(terminal: Terminal, records: Sequence[bytes], progress: Progress = iter) -> Message:
    """Send a program to RAM, where it starts by itself. Returns its first message."""
    with on_failure(_NOT_STARTED):
        _send_all_but_last(terminal, b"run sloader", records, progress)
    with on_failure(_MAY_START):
        _end_upload(terminal, records)
        return _await_start(terminal, records)


def store(terminal: Terminal, records: Sequence[bytes], progress: Progress = iter) -> Message:
    """Write a program to flash memory, and start it from there."""
    with on_failure(_NOT_STARTED):
        _send_all_but_last(terminal, b"sfill", records, progress)
        _end_upload(terminal, records)
    with on_failure(_NOT_STORED):
        _work_flash_memory(terminal, "flash E")
        _work_flash_memory(terminal, "flash W")
    with on_failure(_MAY_START):
        terminal.send(b"run user-flash\n")
        return _await_start(terminal, records)


def _send_all_but_last(
    terminal: Terminal, command: bytes, records: Sequence[bytes], progress: Progress
) -> None:
    terminal.send(command + b"\n")
    if not terminal.expect(b"(?i)" + LOADER_READY, 2):
        raise KheperaError(
            f"The robot did not start its loader on `{command.decode()}`{terminal.last_words()}."
        )
    clock, baud = terminal.clock, terminal.link.port.baudrate
    free_s = clock.now()
    for record in progress(records[:-1]):
        # Keeping to the wire's pace leaves nothing queued when an upload is interrupted.
        clock.sleep_until(free_s - 0.005)
        free_s = max(free_s, clock.now()) + wire_time_s(len(record), baud)
        terminal.send(record)
        _raise_complaint(terminal, 0)
    _raise_complaint(terminal, free_s - clock.now() + 0.1)


def _end_upload(terminal: Terminal, records: Sequence[bytes]) -> None:
    terminal.send(records[-1])
    # One source alone has the closing line, so silence is not held against the upload.
    if (words := _loader_words(terminal, 0.5)) and LOADER_DONE.lower() not in words.lower():
        raise KheperaError(f"The loader ended with '{printable(words)}'.")


def _loader_words(terminal: Terminal, timeout_s: float) -> bytes:
    found = terminal.expect(_LOADER_SPEAKS, timeout_s)
    return found[0].strip() if found else b""


def _raise_complaint(terminal: Terminal, timeout_s: float) -> None:
    if words := _loader_words(terminal, timeout_s):
        raise KheperaError(f"The loader broke off with '{printable(words)}'.")


def _work_flash_memory(terminal: Terminal, command: str) -> None:
    """Its replies are unknown, so wait until the robot gives its version again."""
    terminal.send(f"{command}\n".encode())
    for _ in range(_FLASH_MEMORY_S // 2):
        terminal.send(b"B\n")
        if found := terminal.expect(rb"\bb,\d|Command not found", 2):
            break
    if not found or found[0].startswith(b"Command"):
        raise KheperaError(f"The robot did not carry out `{command}`{terminal.last_words()}.")
    terminal.link.wait_for_quiet()


def _await_start(terminal: Terminal, records: Sequence[bytes]) -> Message:
    timeout_s = _START_S + _START_S_A_RECORD * len(records)
    if not (found := terminal.expect(f"({'|'.join(Message)})\r\n".encode(), timeout_s)):
        raise KheperaError(f"The program has not reported that it is ready{terminal.last_words()}.")
    return Message(found[1].decode())
