"""`python -m benchmarks [NAME ...]` runs every benchmark, or the named ones."""

import argparse
import os
from importlib import import_module
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would count as our time


def main() -> None:
    from llvmlite.binding import get_host_cpu_name

    from benchmarks.timing import yardstick

    files = sorted(Path(__file__).parent.glob("[!_]*.py"))
    known = [each.stem for each in files if "\ndef measure(" in each.read_text("utf-8")]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"there is no benchmark {unknown.pop()}; choose from {', '.join(known)}")
    processor = os.environ.get("NUMBA_CPU_NAME", get_host_cpu_name())
    print(f"{processor}: the yardstick does {yardstick() / 1e6:.2f} million steps a second")
    for name in names:
        module = import_module(f"benchmarks.{name}")
        print(f"\n{name}: {(module.__doc__ or '').splitlines()[0]}", flush=True)
        for label, figure in module.measure().items():
            print(f"{figure:12.4g}  {label}", flush=True)


if __name__ == "__main__":
    main()
