"""A POSIX shell at the other end of a serial console."""

import hashlib
import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

from hardware.onboard.terminal import Progress, Terminal
from khepera.errors import KheperaError

_PROMPT = rb"(?i)(login: ?|password: ?|[#$] )(?:\x1b\[[\d?;]*[a-z])*$"
_LOGINS = 3  # a late prompt, or a login that was left half done, can spoil two
_CHUNK_BYTES = 200  # written as up to four characters each; BusyBox takes lines of 1024
_PLAIN = frozenset(range(32, 127)) - set(b"'%\\!-")
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Result(NamedTuple):
    succeeded: bool
    output: str


class Shell:
    def __init__(self, terminal: Terminal) -> None:
        """Logs in as root with K-Team's empty password, unless someone already has."""
        self._terminal = terminal
        self._count = 0
        terminal.send(b"\x03\r")  # Ctrl-C ends whatever was left half typed
        answers = {b"l": [b"root\r"] * _LOGINS, b"p": [b"\r"] * _LOGINS}
        while (prompt := self._prompt())[:1] in answers:
            if not answers[prompt[:1]]:
                raise KheperaError(
                    f"The robot on {terminal.name} does not let root in with an empty password. "
                    "Log in with a serial terminal, and close it without logging out."
                )
            terminal.send(answers[prompt[:1]].pop())

    def _prompt(self) -> bytes:
        terminal = self._terminal
        for _ in range(2):
            found = terminal.expect(_PROMPT, 4)
            while found and (later := terminal.expect(_PROMPT, 0.2)):  # only the last one counts
                found = later
            if found:
                return found[1].lower()
            terminal.send(b"\r")
        raise KheperaError(
            f"No Linux login or prompt on {terminal.name}{terminal.last_words()}. Let the "
            "Khepera IV finish booting, and stop kh4server if it holds this port."
        )

    def run(self, command: str, timeout_s: float = 10) -> Result:
        # The quotes keep the echo of the command from looking like its output.
        self._count += 1
        self._terminal.send(f"echo '<'{self._count}; {command}; echo '>'$?\r".encode())
        pattern = rb"(?s)<%d\r?\n(.*?)>(\d+)\r?\n" % self._count
        if not (found := self._terminal.expect(pattern, timeout_s)):
            raise KheperaError(
                f"The shell on {self._terminal.name} stopped answering"
                f"{self._terminal.last_words()}. Check the cable."
            )
        return Result(found[2] == b"0", found[1].decode(errors="replace").strip())

    def require(self, command: str, failure: str, timeout_s: float = 10) -> str:
        succeeded, output = self.run(command, timeout_s)
        if not succeeded:
            raise KheperaError(failure.format(output=repr(output[-300:])))
        return output

    def upload(self, name: str, data: bytes, progress: Progress) -> None:
        """Write a file with nothing but `printf`, and verify its checksum."""
        failure = f"The robot cannot write {name}: {{output}}. Free some space on it."
        self.require(f"printf '' > {name}", failure)
        for start in progress(range(0, len(data), _CHUNK_BYTES)):
            chunk = data[start : start + _CHUNK_BYTES]
            text = "".join(chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in chunk)
            self.require(f"printf '{text}' >> {name}", failure)
        for tool, checksum in _CHECKSUMS.items():
            succeeded, output = self.run(f"{tool} < {name}")
            if succeeded and re.match(rf"{checksum(data)}\b", output):
                return
            if succeeded:
                raise KheperaError(f"The file {name} reached the robot damaged. Check the cable.")
        raise KheperaError(
            f"The robot has none of {', '.join(_CHECKSUMS)}, so the upload cannot be verified. "
            "Install one of them on it."
        )


def posix_cksum(data: bytes) -> int:
    """POSIX's CRC is zlib's with every bit order reversed, over the data and then its length."""
    data += len(data).to_bytes((len(data).bit_length() + 7) // 8, "little")
    crc = zlib.crc32(data.translate(_BITS_REVERSED), 0xFFFFFFFF)
    return int.from_bytes(crc.to_bytes(4, "little").translate(_BITS_REVERSED))


_CHECKSUMS: dict[str, Callable[[bytes], object]] = {
    "cksum": posix_cksum,
    "md5sum": lambda data: hashlib.md5(data, usedforsecurity=False).hexdigest(),  # BusyBox's
}
