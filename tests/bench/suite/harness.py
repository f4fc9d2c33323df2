"""What every part needs: the programs, simulated campaigns, a stopwatch and the rows of the table."""
import csv
import io
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[3] / "build"
PROGRAM = os.environ.get("CROWDCAL", str(BUILD / "crowdcal"))
CORES = len(os.sched_getaffinity(0))
PATIENCE_S = 900


@dataclass
class Row:
    work: str
    figure: str
    target: str = ""
    holds: bool | None = None  # None where there is no target.


@dataclass
class Bench:
    folder: Path  # Empty, and removed when the part is done.
    quick: bool

    def scaled(self, size: int) -> int:
        return max(1, size // 10) if self.quick else size

    @property
    def rounds(self) -> int:
        return 1 if self.quick else 3


def output_of(*words: object, patience_s: float = PATIENCE_S, **options: Any) -> str:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, timeout=patience_s, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{words[0]} exited with {done.returncode}: {done.stderr[-500:]}")
    return str(done.stdout)


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def steady_seconds(work: Callable[[], object]) -> float:
    """The median of up to five times, as many as begin within half a second."""
    times = [seconds_of(work)]
    while len(times) < 5 and sum(times) < 0.5:
        times.append(seconds_of(work))
    return statistics.median(times)


def medians(rounds: Iterable[Iterable[float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*rounds)]


def eventually(has_happened: Callable[[], object], every_s: float = 0.01) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not has_happened():
        if time.monotonic() > deadline:
            raise RuntimeError(f"nothing happened for {PATIENCE_S} s")
        time.sleep(every_s)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def ratio_row(work: str, ratio: float, least: float, detail: str) -> Row:
    return Row(work, f"{ratio:.2f} times ({detail})", f"{least:g} times", ratio >= least)


class World:
    """A campaign of tests/bench/world, whose options it takes."""

    def __init__(self, **options: object) -> None:
        self.options = options

    def command(self, **more: object) -> list[str]:
        return [str(BUILD / "bench_world"), *(f"{name}={value}" for name, value in (self.options | more).items())]

    def lines(self) -> list[str]:
        """Without the header."""
        return output_of(*self.command()).splitlines()[1:]

    def roster(self) -> str:
        return output_of(*self.command(print="roster"))

    def write(self, folder: Path) -> "Files":
        files = Files(folder)
        folder.mkdir(exist_ok=True)
        files.roster.write_text(self.roster())
        with files.readings.open("wb") as out:
            subprocess.run(self.command(), stdout=out, check=True, timeout=PATIENCE_S)
        return files

    def verdict(self, records: Iterable[dict[str, Any]]) -> tuple[bool, str]:
        """A fast answer counts only if it is a sound one."""
        truth = csv.DictReader(io.StringIO(output_of(*self.command(print="truth"))))
        gains = {row["sensor"]: float(row["last_gain"]) for row in truth}
        ours = [record for record in records if record["sensor"] in gains]
        error = statistics.median(abs(record["gain"] / gains[record["sensor"]] - 1) for record in ours)
        sure = sum(record["status"] == "absolute" and bool(record["gain_sd"]) for record in ours) / len(gains)
        return error < 0.05 and sure > 0.9, f"{sure:.0%} absolute with error bars, median gain error {error:.1%}"


@dataclass
class Files:
    folder: Path

    @property
    def readings(self) -> Path:
        return self.folder / "readings.csv"

    @property
    def roster(self) -> Path:
        return self.folder / "roster.csv"

    def count(self) -> int:
        return self.readings.read_bytes().count(b"\n") - 1

    def calibrate(self, *words: object, patience_s: float = PATIENCE_S) -> str:
        command = [PROGRAM, "calibrate", self.readings, "--sensors", self.roster, "--format", "json"]
        return output_of(*command, *words, patience_s=patience_s)
