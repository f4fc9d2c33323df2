"""Calibrating, through the library and the command line."""
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, CORES, Bench, Row, World, duration, medians, output_of, ratio_row, seconds_of


def ceres(bench: Bench) -> Iterator[Row]:
    """The engine beside Ceres's best Schur solver."""

    def race(sensors: int, threads: int, solvers: list[str]) -> tuple[Row, list[str]]:
        """No solvers means all. It gives back those that reached the engine's minimum, fastest first."""
        variables = os.environ | {"OPENBLAS_NUM_THREADS": str(threads)}
        text = output_of(BUILD / "bench_ceres", sensors, threads, *solvers, env=variables)
        engine, *peers = map(json.loads, text.splitlines())
        ranked = sorted((peer for peer in peers if peer["same_minimum"]), key=lambda peer: float(peer["seconds"]))
        if not engine["same_minimum"] or not ranked:
            raise RuntimeError(f"the engine and Ceres found different minima: {text}")
        work = f"Engine beside Ceres, {sensors:,} sensors, {threads} thread{'s' * (threads > 1)}"
        detail = f"{duration(engine['seconds'])} against {duration(ranked[0]['seconds'])} by {ranked[0]['solver']}"
        row = ratio_row(work, ranked[0]["seconds"] / engine["seconds"], 20, detail)
        return row, [peer["solver"] for peer in ranked]

    # Ceres is slow enough on the larger problems that only its best so far go on.
    ranked: list[str] = []
    for sensors, on_one, on_all in [(200, 0, 8), (2000, 0, 2), (10_000, 2, 1)][: 1 if bench.quick else None]:
        row, ranked = race(sensors, 1, ranked[:on_one])
        yield row
        if CORES > 1:
            yield race(sensors, CORES, ranked[:on_all])[0]


def file(bench: Bench) -> Iterator[Row]:
    """From a file to a full calibration, beside pandas only reading and binning it; and one thread against all."""
    worlds = {
        "many short rides": World(sensors=bench.scaled(2000), minutes=16),
        "long rides, by time": World(sensors=150, days=bench.scaled(10), minutes=60, step_s=4, order="time", seed=2),
    }
    for name, world in worlds.items():
        files = world.write(bench.folder)
        sound, verdict = world.verdict(json.loads(files.calibrate())["calibrations"])
        peer = [sys.executable, Path(__file__).with_name("pandas_peer.py"), files.readings]
        rounds = [
            (
                seconds_of(files.calibrate),
                seconds_of(lambda: files.calibrate("--threads", 1)),
                float(output_of(*peer)),
            )
            for _ in range(bench.rounds)
        ]
        ours, alone, theirs = medians(rounds)
        yield Row(
            f"File to calibration beside pandas, {name}, {files.count():,} readings",
            f"{theirs / ours:.2f} times ({duration(ours)} against {duration(theirs)}; {verdict})",
            "2 times",
            sound and theirs >= 2 * ours,
        )
        yield ratio_row(f"The same on {CORES} threads beside one", alone / ours, 0.7 * CORES, duration(alone))


def shapes(bench: Bench) -> Iterator[Row]:
    """Awkward campaigns, beside an ordinary town."""

    def measure(world: World) -> tuple[float, int, bool, str]:
        files = world.write(bench.folder)
        answers: list[str] = []
        seconds = seconds_of(lambda: answers.append(files.calibrate()))
        return seconds, files.count(), *world.verdict(json.loads(answers[0])["calibrations"])

    worlds = {
        "500 sensors in one cell": World(shape="crowd", sensors=500, days=bench.scaled(10), step_s=20),
        "A chain 200 hops long": World(shape="chain", sensors=200, days=bench.scaled(100), step_s=60),
        "A year of drift": World(sensors=100, days=bench.scaled(365), step_s=30, drifts=1),
    }
    town_s, town_readings, _, _ = measure(World(sensors=bench.scaled(1000)))
    for name, world in worlds.items():
        seconds, readings, _, verdict = measure(world)
        cost = seconds / readings / (town_s / town_readings)
        figure = f"{duration(seconds)}, or {cost:.1f} times a town's cost a reading ({verdict})"
        yield Row(f"{name}, {readings:,} readings", figure, "at most 10 times", cost <= 10)
