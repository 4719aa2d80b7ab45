"""Reads logs into NumPy arrays, including logs that a crash has cut short."""

import io
import os
import struct
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from mcap.exceptions import EndOfFile, InvalidMagic, McapError
from mcap.records import Channel, Chunk, DataEnd, Message, Metadata
from mcap.stream_reader import CRCValidationError, StreamReader
from mcap.writer import MCAP0_MAGIC

from hardware.logs.format import HEADER_NAME, TIMES, TOPIC, VERSION, Header, Log, channels, row_type
from khepera.errors import KheperaError
from khepera.models import robot_model

_BATCH = 1024
MAX_RECORD_BYTES = 1 << 20  # ours are under 4 KiB
MAX_WHOLE_BYTES = 400 << 20  # 1.7 million samples of every sense; in parts there is no limit


def read_log(path: Path | str) -> Log:
    """The whole log. `LogReader` goes through one in constant memory."""
    reader = LogReader(path)
    if reader.path.stat().st_size > MAX_WHOLE_BYTES:
        raise KheperaError(
            f"{path} is over {MAX_WHOLE_BYTES >> 20} MiB, too long to load whole. `khepera export` "
            "and `khepera inspect` take a log of any length."
        )
    parts = [part.columns for part in reader]
    return Log(reader.header, {n: np.concatenate([p.pop(n) for p in parts]) for n in [*parts[0]]})


class _LeashedFile(io.FileIO):
    """Refuses to be read far with no sample found: MCAP lets a reader skip anything for ever."""

    idle_bytes = 0

    def readinto(self, buffer: Any, /) -> int:
        if self.idle_bytes > MAX_RECORD_BYTES:
            raise ValueError(f"no sample in {MAX_RECORD_BYTES >> 20} MiB of it")
        count = super().readinto(memoryview(buffer)[:MAX_RECORD_BYTES]) or 0
        self.idle_bytes += count
        return count


class LogReader:
    """Iterate over it, once, for the log in parts. There is always at least one."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.complete = False  # known once all is read: whether the writer closed the file
        self._records = self._read_records()
        with ExitStack() as on_failure:
            on_failure.callback(self._records.close)
            self.header = self._read_header()
            on_failure.pop_all()

    def __iter__(self) -> Iterator[Log]:
        with closing(self._records):  # on Windows, an open file cannot be deleted
            yield from self._parts()

    def _parts(self) -> Iterator[Log]:
        rows = self._rows()
        batch = list(islice(rows, _BATCH))
        known = channels(robot_model(self.header.model)).values()
        logged = {c.name: c.count * bool(batch and getattr(batch[0], c.name)) for c in known}
        while True:
            yield self._arrays(batch, logged)
            if not (batch := list(islice(rows, _BATCH))):
                return

    def _read_records(self) -> Generator[Any]:
        try:
            with _LeashedFile(self.path) as self._file:
                yield from self._records_up_to_any_cut()
        except CRCValidationError:
            raise self._damaged("its checksum does not match") from None
        except InvalidMagic:
            raise self._foreign() from None
        except OverflowError, MemoryError:
            raise self._damaged("it states an impossible length") from None
        except (McapError, ValueError) as error:
            raise self._damaged(str(error)) from None
        except OSError as error:
            raise KheperaError(
                f"Cannot read the log {self.path}: {error.strerror}. Check the path."
            ) from None

    def _records_up_to_any_cut(self) -> Iterator[Any]:
        buffered = io.BufferedReader(self._file, 1 << 16)
        reader = StreamReader(
            buffered, emit_chunks=True, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES
        )
        with suppress(EndOfFile, struct.error):
            for record in reader.records:
                yield record
                if type(record) is DataEnd:
                    self.complete = True
                    return
        size = self._file.seek(0, io.SEEK_END)
        self._file.seek(max(size - len(MCAP0_MAGIC), 1))
        if self._file.read(len(MCAP0_MAGIC)) == MCAP0_MAGIC:  # it was closed, so this is no cut
            raise ValueError("its records stop short of its end")

    def _read_header(self) -> Header:
        for record in islice(self._records, 100):
            if type(record) is Metadata and record.name == HEADER_NAME:
                try:
                    fields = msgspec.json.decode(record.metadata.get("header", ""), type=dict)
                    if fields.get("version") not in range(1, VERSION + 1):
                        raise KheperaError(
                            f"{self.path} is a log of version {fields.get('version')}, and this "
                            f"release reads up to {VERSION}. Update your checkout, and run "
                            "`pip install .` in it."
                        )
                    header = msgspec.convert(fields, Header)
                    task = self.path.parent / header.task
                    found = task.suffix and os.path.isfile(task)  # noqa: PTH113
                    return msgspec.structs.replace(header, task=str(task)) if found else header
                except (msgspec.DecodeError, RecursionError) as error:
                    raise self._damaged(str(error)) from None
        raise self._foreign()

    def _rows(self) -> Iterator[Any]:
        decode, channel = (
            msgspec.json.Decoder(row_type(robot_model(self.header.model))).decode,
            None,
        )
        for record in self._records:
            if type(record) is Message and record.channel_id == channel:
                try:
                    yield decode(record.data)
                    self._file.idle_bytes = 0
                except (ValueError, RecursionError) as error:
                    if next(self._records, None):  # only the very last may be cut
                        raise self._damaged(f"sample {record.sequence}: {error}") from None
            elif type(record) is Channel and record.topic == TOPIC:
                channel = record.id
            elif type(record) is Chunk:
                raise KheperaError(
                    f"Another tool has packed {self.path} into chunks. Use the original log."
                )

    def _arrays(self, rows: list[Any], logged: dict[str, int]) -> Log:
        columns: dict[str, Any] = {
            name: np.fromiter(map(attrgetter(name), rows), float) for name in TIMES
        }
        for name, width in logged.items():
            groups = list(map(attrgetter(name), rows))
            if set(map(len, groups)) - {width}:
                raise self._damaged(f"its samples do not all have {width} {name} values")
            values = np.fromiter(chain.from_iterable(groups), np.int64, len(rows) * width)
            columns[name] = values.reshape(len(rows), width)
        return Log(self.header, columns)

    def _foreign(self) -> KheperaError:
        return KheperaError(
            f"{self.path} is not a khepera log. Give a file that --log wrote, in `khepera run`, "
            "`teleop` or `record`."
        )

    def _damaged(self, cause: str) -> KheperaError:
        return KheperaError(f"The log {self.path} is damaged ({cause}). Use another copy.")
