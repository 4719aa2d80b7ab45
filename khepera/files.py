"""Reading users' files within limits, and writing files so that nothing is lost."""

import os
import re
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import msgspec.inspect

from khepera.errors import KheperaError, suggest

MAX_TOML_BYTES = 1 << 20
UPDATE = "Update your checkout of khepera, and run `pip install .` in it."

_stand_in_folders: list[Path] = []


@contextmanager
def stand_ins(folder: Path) -> Iterator[None]:
    """Inside the block, a file in this folder is read in place of its namesake outside."""
    _stand_in_folders.append(folder.resolve())
    try:
        yield
    finally:
        _stand_in_folders.pop()


def text_name(path: Path | str) -> str:
    """A file's own name, as text that can be stored even if the name is not UTF-8."""
    return os.fsencode(Path(path).name).decode(errors="replace")


def read_bytes(path: Path, what: str, limit: int) -> bytes:
    for folder in _stand_in_folders:
        if not path.resolve().is_relative_to(folder) and (folder / path.name).is_file():
            path = folder / path.name
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise KheperaError(
            f"Cannot read the {what} {path}: {error.strerror}. Check the path."
        ) from None
    if len(data) > limit:
        raise KheperaError(
            f"{path} is larger than a {what} can be ({limit:,} bytes). Check that it is one."
        )
    return data


def read_text(path: Path, what: str, limit: int) -> str:
    try:
        return read_bytes(path, what, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise KheperaError(
            f"{path} is not UTF-8 text. Check that it is a {what}, and save it as UTF-8."
        ) from None


def read_toml[T](path: Path, what: str, schema: type[T]) -> T:
    text = read_text(path, what, MAX_TOML_BYTES)
    try:
        return msgspec.convert(tomllib.loads(text), schema)
    except msgspec.ValidationError as error:
        advice = _advice(str(error), schema)
        raise KheperaError(f"{path} is not a valid {what}: {error}. {advice}") from None
    except ValueError as error:
        at = re.search(r"at line (\d+)", str(error))
        line = ascii(text.split("\n")[int(at[1]) - 1][:80]) if at else "it"  # shows hidden marks
        raise KheperaError(f"{path} is not valid TOML: {error}. Correct {line}.") from None
    except RecursionError:
        raise KheperaError(f"{path} nests its brackets too deeply to be a {what}.") from None


def _advice(problem: str, schema: type) -> str:
    wrong = re.fullmatch(
        r"(?:.* unknown field `(.*?)`|Invalid enum value '?(.*?)'?)(?: - at `\$(.*)`)?", problem
    )
    if not wrong:
        return "Add it." if "missing required field" in problem else "Correct that value."
    if wrong[3] == ".version":
        return f"It may be from a newer khepera. {UPDATE}"
    choices = _choices(msgspec.inspect.type_info(schema))
    for key in re.findall(r"\.(\w+)", wrong[3] or ""):
        choices = _choices(choices[key])
    return suggest(wrong[1] or wrong[2] or "", choices)


def _choices(info: Any) -> dict[str, Any]:
    """The keys of a table, with their types, or a value's fixed words; also inside a list."""
    if isinstance(info, msgspec.inspect.UnionType):
        return {key: kind for each in info.types for key, kind in _choices(each).items()}
    if isinstance(info, msgspec.inspect.CollectionType):
        return _choices(info.item_type)
    if isinstance(info, msgspec.inspect.StructType):
        return {field.encode_name: field.type for field in info.fields}
    return dict.fromkeys(map(str, getattr(info, "values", ())))


def require_new(path: Path) -> None:
    """Refuse, before any work is done, an output that exists or has no folder."""
    if path.exists():
        raise KheperaError(f"{path} already exists. Choose another name, or delete it first.")
    if not path.parent.is_dir():
        raise KheperaError(f"There is no folder {path.parent}. Create it, or choose another.")


def unused_name(path: Path) -> Path:
    """This path or, if it is taken, the first free one of name-2, name-3 and so on."""
    names = (path.with_stem(f"{path.stem}{f'-{n}' * (n > 1)}") for n in count(1))
    return next(name for name in names if not name.exists())


def write_new(path: Path, data: bytes) -> None:
    require_new(path)
    write_atomically(path, data)


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` whole: a crash leaves the old content or the new, never a mix."""
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path)
    except OSError as error:
        if draft.exists():
            draft.unlink()
        raise KheperaError(
            f"Cannot write {path}: {error.strerror}. Choose a writable folder with free space."
        ) from None


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses for as long as a reader, such as a virus scanner, has the file open."""
    for _ in range(20):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.05)
    draft.replace(path)
