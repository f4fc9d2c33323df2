"""Measures the speed of every feature, beside a peer where there is one, and prints a Markdown table."""
import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from growth import features, locate, methods
from harness import BUILD, CORES, Bench, Row, output_of
from ingest import disk, ingest
from serving import campaigns, get, large, repeat
from solving import ceres, file, shapes

PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    part.__name__: part
    for part in (ingest, ceres, file, get, repeat, disk, large, shapes, campaigns, methods, features, locate)
}


def machine() -> str:
    facts = dict(line.split(":", 1) for line in output_of("lscpu", env={"PATH": os.defpath}).splitlines())
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{CORES} cores of {facts['Model name'].strip()}, {memory_gb:.0f} GiB of memory"


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:10} {part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="all, if none is named")
    parser.add_argument("--quick", action="store_true", help="try the benchmarks themselves, at about a tenth the size")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; the parts are {', '.join(PARTS)}")

    # Every client here talks to loopback only.
    os.environ["no_proxy"] = "*"
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped too.
    print(f"{machine()}{', at a reduced size' * arguments.quick}.\n")
    print("| Work | Measured | Target | Holds |\n|---|---|---|---|", flush=True)
    status = 0
    for name in arguments.parts or PARTS:
        start = time.monotonic()
        # Not under /tmp, which may be in memory, where a sync costs nothing.
        with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as folder:
            try:
                for row in PARTS[name](Bench(Path(folder), arguments.quick)):
                    verdict = {True: "yes", False: "**no**", None: ""}[row.holds]
                    print(f"| {row.work} | {row.figure} | {row.target} | {verdict} |", flush=True)
            except (RuntimeError, OSError, subprocess.SubprocessError) as error:
                print(f"{name} could not be measured: {error}", file=sys.stderr)
                status = 1
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    return status


sys.exit(main())
