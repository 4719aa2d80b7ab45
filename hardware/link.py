"""One command at a time over a port, and the only place that retries."""

import math
import re
from collections import deque
from collections.abc import Callable, Sequence

import serial

from hardware.protocol.codec import Command, Lines, wire_time_s
from hardware.protocol.dialect import ANY_PROXIMITY, Dialect
from hardware.safety.sharing import other_users
from khepera.clock import Clock, RealClock
from khepera.errors import KheperaError

MAX_FAILURES = 8  # for one command
MAX_SILENCES = 5  # failures in a row that bring no line at all
BOOT_S = 5.0  # from its banner until a rebooted robot must answer again
_GRACE_S = 0.02  # after a bad line, the right one may be just behind
_MAX_STALE_BYTES = 1 << 16
_ANY_ENDING = rb"\r?\n"  # the Khepera III manual gives CR LF, LF CR and a bare LF
_ROBBED = "readiness to read but returned no data"  # pyserial's words

Trace = Callable[[str], None]


class LinkError(KheperaError):
    """The robot gave no usable reply."""


class PortLostError(LinkError):
    """The port itself has gone, as when its adapter is unplugged."""


class PortSharedError(LinkError):
    """Another program takes the replies."""


class Link:
    """Replies carry no sequence number, only their command's letter, but they come in order.

    So the link remembers which commands are still unanswered. It never asks a question whose
    reply could be confused with one of theirs: it first sends its `sync` command, and once that
    reply has come, all before it have come too or never will.
    """

    def __init__(self, port: serial.Serial, trace: Trace | None = None) -> None:
        self.port = port
        self.clock: Clock = getattr(port, "clock", None) or RealClock()
        self.retries = self.reboots = 0
        self.latency_s = math.inf  # the least that a reply has taken, beyond its time on the wire
        self.last_heard = b""
        self._trace = trace
        self._opened_s = self.clock.now()
        # A reply that is sixteen timeouts late is no longer expected.
        self._unanswered: deque[Command] = deque(maxlen=2 * MAX_FAILURES)
        self._booting = True  # until its first good reply
        self._awake_by_s = -math.inf
        self._line_count = 0
        self._lines = Lines(_ANY_ENDING)
        self.preamble = b""
        self._robbed = False  # bytes that had come were gone before we could read them
        self.sync, self.patience_s, self._banner = ANY_PROXIMITY, 0.3, rb"(?!)"

    def settle_on(self, dialect: Dialect) -> None:
        """Hold the robot to the line ending, and about the pace, that it has shown."""
        endings = set(re.findall(rb"\r\n|\n\r|\n", self.last_heard.lstrip(b"\r\n")))
        if endings in ({b"\r\n"}, {b"\n\r"}):  # then noise cannot cut a number short
            self._lines = Lines(endings.pop())
        self.preamble = dialect.preamble
        self.patience_s = max(dialect.patience_s, 3 * self.latency_s)
        self.sync, self.retries, self._banner = dialect[dialect.sync], 0, dialect.banner

    @property
    def in_step(self) -> bool:
        return not self._unanswered

    def ask(
        self, command: Command, arguments: Sequence[object] = (), silences: int = MAX_SILENCES
    ) -> tuple:
        """Send a command and return its reply's values, checked for form, count and range."""
        line = command.encode(arguments)
        failures = silent = 0
        last_chance_s = self.clock.now() + BOOT_S
        while failures < MAX_FAILURES and silent < silences:
            self._drain()
            lines_before = self._line_count
            if self._unanswered and self._could_confuse(command):
                if self._exchange(self.sync, self.sync.encode()) is not None:
                    silent = 0
                    continue
            elif (values := self._exchange(command, line)) is not None:
                return values
            elif not command.repeatable:
                break
            self.retries += 1
            if self._booting and self.clock.now() < min(self._awake_by_s, last_chance_s):
                continue  # a reset has stopped the wheels, so it is safe to wait
            failures += 1
            silent = silent + 1 if self._line_count == lines_before else 0
        self.require_sole_reader()
        raise LinkError(self._complaint(line, silent))

    def require_sole_reader(self) -> None:
        """Call when replies have gone missing, so that the cable is not blamed for nothing."""
        users = other_users(str(self.port.port))
        if users or self._robbed:
            named = f" ({'; '.join(users)})" if users else ""
            raise PortSharedError(
                f"Another program{named} is reading {self.port.port} too, and takes the robot's "
                "replies. Close it."
            )

    def text_of(self, command: Command, arguments: Sequence[object] = ()) -> str:
        """For someone else to send."""
        return (self.preamble + command.encode(arguments)).decode()

    def try_once(self, command: Command) -> tuple | None:
        """Ask a question whose answer never changes, and which the robot may not know."""
        self._drain()
        return self._exchange(command, command.encode())

    def tell(self, command: Command, arguments: Sequence[object] = ()) -> None:
        """Send a command without waiting. Its reply will be passed over."""
        self._send(command, command.encode(arguments))

    def wait_for_quiet(self, quiet_s: float = 0.05, longest_s: float = 1.0) -> None:
        """Discard a banner, or whatever else is on its way."""
        start_s = heard_s = self.clock.now()
        while self.clock.now() < min(heard_s + quiet_s, start_s + longest_s):
            if self.read(wait=True):
                heard_s = self.clock.now()
        self._unanswered.clear()

    def _could_confuse(self, command: Command) -> bool:
        letters = command.reply_letters
        return command is not self.sync and any(c.reply_letters & letters for c in self._unanswered)

    def _exchange(self, command: Command, line: bytes) -> tuple | None:
        clock, baud = self.clock, self.port.baudrate
        sent_s = clock.now()
        self._send(command, line)
        longest_s = wire_time_s(len(line) + command.longest_reply_bytes, baud)
        deadline_s = sent_s + longest_s + self.patience_s
        while True:
            # Judged before reading, so that a pause in this process is not taken for silence.
            expired = clock.now() >= deadline_s
            found = None
            for reply in self._lines.feed(self.read(wait=not expired)):
                answered, values = self._account(reply)
                if answered is command:
                    found = values
                    waited_s = clock.now() - sent_s - wire_time_s(len(line + reply) + 2, baud)
                    self.latency_s = min(self.latency_s, max(waited_s, 0))
                elif answered is None and not self._booting:
                    deadline_s = min(deadline_s, clock.now() + longest_s + _GRACE_S)
            if found is not None or expired:
                return found

    def _account(self, reply: bytes) -> tuple[Command | None, tuple | None]:
        """Match a line to the oldest command that it can answer, and forget those before it."""
        self._line_count += 1
        for place, command in enumerate(self._unanswered):
            if (values := command.decode_reply(reply)) is not None:
                for _ in range(place + 1):
                    self._unanswered.popleft()
                self._booting = False
                return command, values
        if re.search(self._banner, reply) and not self._booting:
            self.reboots += 1
            self._booting, self._awake_by_s = True, self.clock.now() + BOOT_S
        return None, None

    def _drain(self) -> None:
        budget = _MAX_STALE_BYTES
        while budget > 0 and (data := self.read(wait=False)):
            budget -= len(data)
            for reply in self._lines.feed(data):
                self._account(reply)
        self._lines.unfinished = b""

    def _send(self, command: Command, line: bytes) -> None:
        self._unanswered.append(command)
        self.write(self.preamble + line)

    def write(self, data: bytes) -> None:
        """Raw bytes, for a dialogue outside the protocol."""
        try:
            self.port.write(data)
        except OSError as error:
            raise self._lost(error) from None
        self._show(">", data)

    def read(self, wait: bool) -> bytes:
        """The raw bytes that have come. With `wait`, gives the first a moment to come."""
        try:
            count = self.port.in_waiting or int(wait)
            data = self.port.read(count) if count else b""
            if len(data) == 1 and (count := self.port.in_waiting):
                data += self.port.read(count)
        except OSError as error:
            if _ROBBED not in str(error) or not self._is_there():
                raise self._lost(error) from None
            self._robbed, data = True, b""
        if data:
            self.last_heard = (self.last_heard + data)[-60:]
            self._show("<", data)
        return data

    def _is_there(self) -> bool:
        """A device that has been unplugged reads as empty too, but fails any other call."""
        try:
            return self.port.in_waiting >= 0
        except OSError:
            return False

    def _show(self, arrow: str, data: bytes) -> None:
        if self._trace:
            self._trace(f"{self.clock.now() - self._opened_s:9.4f} {arrow} {printable(data)}")

    def _lost(self, error: OSError) -> PortLostError:
        return PortLostError(
            f"Lost the port {self.port.port} ({error.strerror or error}). Check the cable."
        )

    def _complaint(self, line: bytes, silent: int) -> str:
        asked = line.decode().strip()
        if silent:
            return (
                f"The robot on {self.port.port} has gone quiet: no reply to {asked}. "
                "Check its cable and its battery."
            )
        return (
            f"The robot on {self.port.port} gave no valid reply to {asked}. Its last words were "
            f"'{printable(self.last_heard)}'. Check the cable with `khepera doctor`."
        )


def printable(data: bytes) -> str:
    return data.decode("latin-1").encode("unicode_escape").decode()
