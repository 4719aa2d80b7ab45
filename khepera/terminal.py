"""What commands share: results go to stdout, and all else to stderr."""

import json
import sys
from collections.abc import Mapping
from typing import Annotated, Any

from cyclopts import Parameter, validators

Json = Annotated[bool, Parameter(help="Print one JSON object on stdout, and nothing else there.")]
Positive = Parameter(validator=validators.Number(gt=0, lt=2**31))
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**63))]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def report(result: Mapping[str, Any], text: str, as_json: bool) -> None:
    print(json.dumps(result) if as_json else text, flush=True)
