"""Names for pictures that the user did not name."""

from itertools import count
from pathlib import Path


def unused_name(path: Path) -> Path:
    """This path or, if it is taken, the first free one of name-2, name-3 and so on."""
    names = (path.with_stem(f"{path.stem}{f'-{n}' * (n > 1)}") for n in count(1))
    return next(name for name in names if not name.exists())
