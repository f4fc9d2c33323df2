"""What ten times the readings, the sensors or the days cost, for every method and feature."""
import json
import math
import random
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from harness import PROGRAM, Bench, Files, Row, World, duration, eventually, output_of, seconds_of, steady_seconds
from servers import Crowdcal

METHODS = "auto", "in-cal", "acin-cal", "spin-cal", "spain-cal", "multi-hop", "completion"
MOST_GROWTH = 15
METHOD_PATIENCE_S = 60
Times = dict[str, float]  # By task.


def growth_rows(by_size: dict[str, Times]) -> Iterator[Row]:
    """The first size is the base, and each of the others has ten times as much of what it is named for."""
    (_, base), *grown = by_size.items()
    for task, seconds in base.items():
        ratios = {name: times[task] / seconds for name, times in grown}
        figure = ", ".join(f"{ratio:.1f} for {name}" for name, ratio in ratios.items())
        figure = figure.replace("inf for", f"unknown (stopped at {METHOD_PATIENCE_S} s) for")
        holds = all(ratio <= MOST_GROWTH for ratio in ratios.values())
        yield Row(f"Tenfold: {task}", f"{duration(seconds)}, times {figure}", f"at most {MOST_GROWTH} times", holds)


def towns(bench: Bench) -> dict[str, Files]:
    """About 120,000 readings, and ten times as many in three ways."""
    base = {"sensors": 100, "days": 3, "step_s": 10, "minutes": 10 if bench.quick else 30}
    grown = {"readings": base | {"step_s": 1}, "sensors": base | {"sensors": 1000}, "days": base | {"days": 30}}
    return {name: World(**options).write(bench.folder / name) for name, options in ({"base": base} | grown).items()}


def methods(bench: Bench) -> Iterator[Row]:
    """Every method, and every output of the calibrate command."""
    settings = bench.folder / "settings.json"
    settings.write_text(json.dumps({"quantities": {"pm25": {"datasheet": {"offset": 3, "gain": 1.4}}}}))
    tasks = [["--method", method] for method in METHODS] + [["--calibrated", "-"], ["--field", "-"], ["--report", "-"]]

    def seconds(files: Files, words: list[str]) -> float:
        try:
            return steady_seconds(lambda: files.calibrate("--settings", settings, *words, patience_s=METHOD_PATIENCE_S))
        except subprocess.TimeoutExpired:
            return math.inf

    sizes = towns(bench)
    for words in tasks:
        task = f"`calibrate {' '.join(words)}`"
        yield from growth_rows({name: {task: seconds(files, words)} for name, files in sizes.items()})


def time_features(server: Crowdcal) -> Times:
    def get(path: str) -> Callable[[], object]:
        return lambda: server.count_lines(path)

    def command(*words: object) -> Callable[[], object]:
        return lambda: server.command(*words)

    # These do work that the server then keeps, so only their first time counts.
    times = {"`POST runs`": seconds_of(server.run), "`GET network`": seconds_of(get("network"))}
    days = server.call("GET", "readings?sensor=station-0").count(b"T00:00:00Z")

    def publish() -> None:
        server.call("PUT", "publication", {})
        eventually(lambda: len(server.json("GET", "public")["quantities"][0]["days"]) == days)

    times["publishing every day"] = seconds_of(publish)
    eventually(lambda: server.metric("unfinished_runs") == 0)

    paths = "readings readings?format=geojson readings?sensor=node-00007 calibrations sensors sensors/node-00007/peers"
    paths += " sensors/node-00007/calibration/history map runs/1/report field field?format=geojson public/cells"
    times |= {f"`GET {path}`": steady_seconds(get(path)) for path in paths.split()}
    times["`status`"] = steady_seconds(command("status", "town"))
    times["`export`"] = steady_seconds(command("export", "town", "--output", server.folder / "export.csv"))
    times["`check`"] = steady_seconds(command("check", "--data", server.data))
    backup = server.folder / "backup.db"
    times["`backup`"] = seconds_of(command("backup", "--data", server.data, backup))
    times["`restore`"] = seconds_of(command("restore", "--data", server.folder / "restored", backup))
    times["erasing a sensor's readings"] = seconds_of(lambda: server.call("DELETE", "readings?sensor=node-00007"))
    server.restart()
    return times | {"start-up": server.start_s}


def features(bench: Bench) -> Iterator[Row]:
    """Every route that reads, and the operator's commands."""
    with ExitStack() as stack:
        servers, times = {}, {}
        for name, files in towns(bench).items():
            server = servers[name] = stack.enter_context(Crowdcal(files.folder))
            times[name] = {
                "`enrol`": seconds_of(lambda: server.command("enrol", "town", files.roster)),
                "`import`": seconds_of(lambda: server.command("import", "town", files.readings)),
            }
        for server in servers.values():
            server.await_merge()
        yield from growth_rows({name: times[name] | time_features(server) for name, server in servers.items()})


def arrivals(microphones: int, events: int) -> str:
    """Claps all over a room, each heard by nine microphones in ten."""
    draw = random.Random(1)
    places = [[draw.uniform(-1, 1) for _ in range(3)] for _ in range(microphones)]
    lines = ["event,microphone,time"]
    for event in range(events):
        source = [draw.uniform(-4, 4) for _ in range(3)]
        for index, place in enumerate(places):
            if draw.random() < 0.9:
                lines.append(f"{event},m{index},{event + draw.gauss(math.dist(source, place), 0.003) / 343:.7f}")
    return "\n".join(lines)


def locate(bench: Bench) -> Iterator[Row]:
    """Locating microphones."""

    def measure(name: str, text: str) -> Times:
        with Crowdcal(bench.folder / name, {"every_s": 86400, "array": {"dimensions": 3}}) as server:
            times = {"`POST arrivals`": seconds_of(lambda: server.call("POST", "arrivals", text))}
            times["a run of an array"] = seconds_of(server.run)
            if not all(one["position"] for one in server.json("GET", "geometry")["microphones"]):
                raise RuntimeError("a microphone was not placed")
        command = [PROGRAM, "locate", "-", "--dimensions", "3"]
        return times | {"`locate`": steady_seconds(lambda: output_of(*command, input=text))}

    sizes = {"base": (12, 100), "microphones": (120, 100), "sounds": (12, 1000)}
    yield from growth_rows({name: measure(name, arrivals(*size)) for name, size in sizes.items()})
