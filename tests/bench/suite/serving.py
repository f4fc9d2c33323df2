"""Runs and reads on the server."""
import re
import statistics
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from harness import Bench, Row, World, duration, eventually, medians, output_of, ratio_row, seconds_of, steady_seconds
from servers import CAMPAIGN, SETTINGS, Crowdcal, Nginx, Service
from uploads import HEADER, Uploads, as_line_protocol, batches

RECORD = f"{CAMPAIGN}/sensors/node-00007/calibration"


def wrk(server: Service, path: str, token: str, connections: int, seconds: int) -> tuple[float, float]:
    """Requests a second, and the 99th percentile of their latency in seconds."""
    words = ["-t1", f"-c{connections}", f"-d{seconds}s", "--latency", "-H", f"Authorization: Bearer {token}"]
    report = output_of("wrk", *words, f"http://{server.address}{path}")
    figures = re.search(r" 99% +([\d.]+)(\w+).*Requests/sec: +([\d.]+)", report, re.DOTALL)
    if not figures or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"requests failed: {report}")
    return float(figures[3]), float(figures[1]) * {"us": 1e-6, "ms": 1e-3, "s": 1}[figures[2]]


def get(bench: Bench) -> Iterator[Row]:
    """GET of one calibration beside nginx, and its latency while ingest and runs go flat out."""
    live = batches(World(sensors=500, days=8, from_day=7, minutes=5).lines(), 6)
    uploads = Uploads.write(bench.folder / "lines", live, as_line_protocol)
    with Crowdcal(bench.folder / "ours") as server:
        server.load(World(sensors=500, days=8, to_day=bench.scaled(7)))
        server.run()
        token = server.json("POST", "sensors", [{"sensor": "node-00007"}])["sensors"][0]["token"]
        with Nginx(bench.folder / "peer", server.call("GET", RECORD, token=token)) as peer:
            rounds = [
                (wrk(server, RECORD, token, 64, 2)[0], wrk(peer, "/record.json", token, 64, 2)[0])
                for _ in range(bench.rounds)
            ]
        ours, theirs = medians(rounds)
        detail = f"{ours:,.0f} against {theirs:,.0f} a second"
        yield ratio_row("GET of one calibration beside nginx", ours / theirs, 0.7, detail)

        done = threading.Event()

        def until_done(work: Callable[[], float]) -> float:
            figures = [work()]
            while not done.is_set():
                figures.append(work())
            return statistics.harmonic_mean(figures)

        with ThreadPoolExecutor() as pool:
            ingest = pool.submit(until_done, lambda: uploads.send(server, 16))
            runs = pool.submit(until_done, lambda: seconds_of(server.run))
            try:
                rate, latency = wrk(server, RECORD, token, 16, 2 * bench.rounds)
            finally:
                done.set()
        runs.result()
        figure = f"{duration(latency)} ({rate:,.0f} a second, beside {ingest.result():,.0f} readings a second)"
        yield Row("Its 99th percentile during ingest and a run", figure, "under 10 ms", latency < 0.01)


def repeat(bench: Bench) -> Iterator[Row]:
    """A run after 1% of new readings, beside the first."""
    options = {"sensors": bench.scaled(1000), "days": 15}
    with Crowdcal(bench.folder) as server:
        earlier = server.load(World(**options, to_day=14))
        last_day = World(**options, from_day=14, order="time").lines()
        new = (earlier + len(last_day)) // 100
        server.call("POST", "readings", "\n".join([HEADER, *last_day[:-new]]))
        server.await_merge()
        first = seconds_of(server.run)
        server.call("POST", "readings", "\n".join([HEADER, *last_day[-new:]]))
        again = seconds_of(server.run)
    work = f"A repeat run after 1% more of {earlier + len(last_day):,} readings"
    yield ratio_row(work, first / again, 5, f"{duration(again)} against {duration(first)}")


def large(bench: Bench) -> Iterator[Row]:
    """10,000 sensors and 100 million readings through the server."""
    sensors = bench.scaled(10_000)
    days = 7 if bench.quick else 28
    world = World(sensors=sensors, days=days)
    with Crowdcal(bench.folder) as server:
        counts: list[int] = []
        seconds = seconds_of(lambda: counts.append(server.load(world)))
        readings = counts[0]
        server.await_merge()
        work = f"Simulating and posting {readings:,} readings of {sensors:,} sensors"
        yield Row(work, f"{duration(seconds)}, {server.peak_mb():,.0f} MB")

        server.restart()  # Each peak of memory is then of one task.
        seconds = seconds_of(server.run)
        peak_mb = server.peak_mb()
        sound, verdict = world.verdict(server.records())
        yield Row("A full run on them", f"{duration(seconds)} ({verdict})", "under 120 s", sound and seconds < 120)
        yield Row("Its peak memory", f"{peak_mb:,.0f} MB", "under 2,000 MB", peak_mb < 2000)
        new = World(sensors=sensors, days=days + 1, from_day=days, order="time").lines()[: readings // 100]
        for first in range(0, len(new), 100_000):
            readings += server.json("POST", "readings", "\n".join([HEADER, *new[first:][:100_000]]))["accepted"]
        again = seconds_of(server.run)
        detail = f"{duration(again)}, {server.peak_mb():,.0f} MB"
        yield ratio_row("A repeat run after 1% more", seconds / again, 5, detail)
        server.await_merge()

        server.restart()
        yield Row("Start-up with them", duration(server.start_s), "under 2 s", server.start_s < 2)
        part = server.count_lines("readings?to=2025-01-07") - 1
        part_mb = server.peak_mb()
        seconds = seconds_of(lambda: counts.append(server.count_lines("readings") - 1))
        yield Row(
            "Exporting them",
            f"{duration(seconds)}, {server.peak_mb():,.0f} MB ({part_mb:,.0f} MB for {part:,} readings)",
            "constant memory",
            counts[1] == readings and server.peak_mb() < 1.25 * part_mb,
        )
        seconds = seconds_of(lambda: server.count_lines("network"))
        yield Row("The first view of their network", f"{duration(seconds)}, {server.peak_mb():,.0f} MB")
    size = server.disk_bytes() / readings
    yield Row("Their disk", f"{size:.1f} bytes a reading", "at most 12", size <= 12)


def campaigns(bench: Bench) -> Iterator[Row]:
    """1,000 small campaigns on one server, beside 100."""
    world = World(shape="crowd", sensors=10, days=3, step_s=120)
    roster, readings = world.roster(), "\n".join([HEADER, *world.lines()])

    def measure(count: int) -> dict[str, float]:
        paths = [f"/v1/campaigns/school-{index}" for index in range(count)]

        def fill(path: str) -> None:
            server.call("PUT", path, SETTINGS)
            server.call("PATCH", f"{path}/sensors", roster)
            server.call("POST", f"{path}/readings", readings)

        def run_all() -> None:
            for path in paths:
                server.call("POST", f"{path}/runs")
            eventually(lambda: server.metric("unfinished_runs") == 0, count / 5000)

        with Crowdcal(bench.folder / str(count)) as server:
            times = {"creating and filling": sum(seconds_of(lambda: fill(path)) for path in paths)}
            times["a run of each"] = seconds_of(run_all)
            times["status"] = steady_seconds(lambda: server.command("status"))
            times["metrics"] = steady_seconds(lambda: server.call("GET", "/metrics"))
            server.restart()
            if any(server.json("GET", f"{path}/runs/1")["state"] != "done" for path in paths):
                raise RuntimeError("a run failed")
            return times | {"start-up": server.start_s}

    count = bench.scaled(1000)
    few, many = measure(count // 10), measure(count)
    for task, seconds in many.items():
        figure = f"{duration(seconds)}, or {seconds / few[task]:.1f} times that of {count // 10}"
        yield Row(f"{count:,} small campaigns: {task}", figure, "at most 15 times", seconds <= 15 * few[task])
