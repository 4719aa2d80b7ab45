"""Writes a log so that a crash loses nothing: no chunks, and each sample goes out at once."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Self

import msgspec
from mcap.writer import IndexType, Writer

from hardware.logs.format import HEADER_NAME, TOPIC, Header, row_type
from hardware.loop import ControlLoop, Sample
from khepera.errors import KheperaError
from khepera.files import require_new
from khepera.models import robot_model


def header_for(loop: ControlLoop, command: str, controller: str = "") -> Header:
    robot = loop.robot
    return Header(
        command=command,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        model=robot.model.name,
        firmware=robot.firmware,
        port=_storable(robot.port_name),
        baud=robot.baud,
        period_s=loop.period_s,
        max_speed=robot.gate.limit,
        controller=controller,
        task=robot.arena.task.name if robot.arena else "",
        profile=robot.profile,
    )


def _from_log(name: str, log: Path) -> str:
    """A file by its way from the log's folder, so that the two can move together."""
    with suppress(ValueError):  # on Windows there is no way to another drive
        if (Path(name).suffix or Path(name).is_absolute()) and Path(name).exists():
            return Path(os.path.relpath(Path(name).resolve(), log.resolve().parent)).as_posix()
    return name


def _storable(path: str) -> str:
    return path.encode(errors="replace").decode()


class LogWriter:
    """A context manager. Give its `write` to a `ControlLoop` to observe with."""

    def __init__(self, path: Path | str, header: Header) -> None:
        self.path = Path(path)
        self.count, self._model = 0, robot_model(header.model)
        self._row = row_type(self._model)
        self._encode = msgspec.json.Encoder().encode
        self._epoch_ns = time.time_ns()
        require_new(self.path)
        header = msgspec.structs.replace(
            header,
            controller=_storable(_from_log(header.controller, self.path)),
            task=_storable(_from_log(header.task, self.path)),
        )
        with self._writing():
            self._file = self.path.open("xb")
            self._mcap = Writer(
                self._file,
                use_chunking=False,
                index_types=IndexType.METADATA,
                enable_data_crcs=True,
            )
            self._mcap.start(library="khepera")
            self._mcap.add_metadata(HEADER_NAME, {"header": self._encode(header).decode()})
            layout = msgspec.json.schema_components([self._row])[1]["Row"]
            schema = self._mcap.register_schema(
                "khepera.Sample", "jsonschema", self._encode(layout)
            )
            self._channel = self._mcap.register_channel(TOPIC, "json", schema)
            self._file.flush()

    def write(self, sample: Sample) -> None:
        times = round(sample.time_s, 6), round(sample.read_s, 6), round(sample.applied_s, 6)
        orders = self._model.by_output(sample.speeds or ())
        data = self._encode(self._row(*times, **sample.readings, **orders))
        moment_ns = self._epoch_ns + round(sample.time_s * 1e9)
        with self._writing():
            self._mcap.add_message(self._channel, moment_ns, data, moment_ns, self.count % 2**32)
            self._file.flush()
        self.count += 1

    def close(self) -> None:
        try:
            if not self._torn:
                with self._writing():
                    self._mcap.finish()
                    self._file.flush()
                    os.fsync(self._file.fileno())
        finally:
            with suppress(OSError):
                self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._torn = True  # stays so if a full disk or a signal cuts a record in two
        try:
            yield
        except OSError as error:
            kept = f" Its first {self.count:,} samples are kept." if self.count else ""
            raise KheperaError(
                f"Cannot write the log {self.path}: {error.strerror}.{kept} "
                "Choose a writable folder with free space."
            ) from None
        self._torn = False
