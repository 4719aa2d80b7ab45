"""Reads logs into NumPy arrays, including logs that a crash has cut short."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from mcap.exceptions import EndOfFile, InvalidMagic, McapError
from mcap.records import Channel, Chunk, Footer, Message, Metadata
from mcap.stream_reader import StreamReader
from numpy.typing import NDArray

from hardware.logs.format import GROUPS, HEADER_NAME, TIMES, TOPIC, VERSION, Header, Row, widths
from khepera.errors import KheperaError
from khepera.models import robot_model

_BATCH = 1024
_MAX_RECORD_BYTES = 1 << 20  # ours are under 4 KiB


@dataclass(frozen=True)
class Log:
    """One row for each step. A group that was not logged has no columns."""

    header: Header
    time_s: NDArray[np.float64]  # when the step's first sensor was asked for
    read_s: NDArray[np.float64]  # when its last reading, the counters if any, had arrived
    applied_s: NDArray[np.float64]  # when the robot had confirmed its speeds
    proximity: NDArray[np.int64]
    light: NDArray[np.int64]
    floor: NDArray[np.int64]
    counters: NDArray[np.int64]
    speeds: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.time_s)


def read_log(path: Path | str) -> Log:
    """The whole log. `LogReader` goes through one in constant memory."""
    reader = LogReader(path)
    parts = list(reader)
    columns = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in Row.__struct_fields__
    }
    return Log(reader.header, **columns)


class LogReader:
    """Iterate over it, once, for the log in parts. There is always at least one."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.complete = False  # known once all is read: whether the writer closed the file
        self._records = self._read_records()
        self.header = self._read_header()

    def __iter__(self) -> Iterator[Log]:
        rows = self._rows()
        batch = list(islice(rows, _BATCH))
        allowed = widths(robot_model(self.header.model))
        logged = {name: allowed[name] * bool(batch and getattr(batch[0], name)) for name in GROUPS}
        while True:
            yield self._arrays(batch, logged)
            if not (batch := list(islice(rows, _BATCH))):
                return

    def _read_records(self) -> Iterator[Any]:
        try:
            with self.path.open("rb") as file:
                for record in StreamReader(
                    file, emit_chunks=True, record_size_limit=_MAX_RECORD_BYTES
                ).records:
                    yield record
                    if type(record) is Footer:
                        self.complete = True
                        return
        except (EndOfFile, struct.error):
            return
        except InvalidMagic:
            raise self._foreign() from None
        except (McapError, ValueError, OverflowError, MemoryError) as error:
            raise self._damaged(str(error)) from None
        except OSError as error:
            raise KheperaError(
                f"Cannot read the log {self.path}: {error.strerror}. Check the path."
            ) from None

    def _read_header(self) -> Header:
        for record in islice(self._records, 100):
            if type(record) is Metadata and record.name == HEADER_NAME:
                try:
                    fields = msgspec.json.decode(record.metadata.get("header", ""), type=dict)
                    if fields.get("version") not in range(1, VERSION + 1):
                        raise KheperaError(
                            f"{self.path} is a log of version {fields.get('version')}, and this "
                            f"release reads up to {VERSION}. Upgrade khepera."
                        )
                    return msgspec.convert(fields, Header)
                except (msgspec.DecodeError, RecursionError) as error:
                    raise self._damaged(str(error)) from None
        raise self._foreign()

    def _rows(self) -> Iterator[Row]:
        decode, channel = msgspec.json.Decoder(Row).decode, None
        for record in self._records:
            if type(record) is Message and record.channel_id == channel:
                try:
                    yield decode(record.data)
                except (ValueError, RecursionError) as error:
                    if next(self._records, None):  # only the very last may be cut
                        raise self._damaged(f"sample {record.sequence}: {error}") from None
            elif type(record) is Channel and record.topic == TOPIC:
                channel = record.id
            elif type(record) is Chunk:
                raise KheperaError(
                    f"Another tool has packed {self.path} into chunks. Use the original log."
                )

    def _arrays(self, rows: list[Row], logged: dict[str, int]) -> Log:
        columns: dict[str, Any] = {
            name: np.fromiter(map(attrgetter(name), rows), float) for name in TIMES
        }
        for name, width in logged.items():
            groups = list(map(attrgetter(name), rows))
            if set(map(len, groups)) - {width}:
                raise self._damaged(f"its samples do not all have {width} {name} values")
            values = np.fromiter(chain.from_iterable(groups), np.int64, len(rows) * width)
            columns[name] = values.reshape(len(rows), width)
        return Log(self.header, **columns)

    def _foreign(self) -> KheperaError:
        return KheperaError(
            f"{self.path} is not a khepera log. Give a file that --log wrote, in `khepera run`, "
            "`teleop` or `record`."
        )

    def _damaged(self, cause: str) -> KheperaError:
        return KheperaError(f"The log {self.path} is damaged ({cause}). Use another copy.")
