"""Taking readings in, and keeping them."""
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass

from harness import Bench, Row, World, eventually, medians, ratio_row
from servers import Crowdcal, Influx
from uploads import Reading, Uploads, as_csv, as_json, as_line_protocol, batches


@dataclass
class Traffic:
    size: int
    requests: int
    connections: int
    world: World

    def __str__(self) -> str:
        return f"{self.size:,} a request"

    def parts(self, bench: Bench) -> list[list[Reading]]:
        return batches(self.world.lines(), self.size)[: bench.scaled(self.requests)]


HUGE = Traffic(50_000, 20, 2, World(sensors=20, days=2, minutes=240, step_s=1))
LARGE = Traffic(600, 1500, 8, World(sensors=750, days=4, minutes=25))
SMALL = Traffic(6, 25_000, 64, World(sensors=2000, days=1, minutes=7))
SINGLE = Traffic(1, 30_000, 64, World(sensors=2000, days=1, minutes=2))


def rate_into(kind: type[Crowdcal] | type[Influx], uploads: Uploads, traffic: Traffic, bench: Bench) -> float:
    """Into an empty server, which must then hold every reading."""
    with kind(bench.folder / "server") as server:
        rate = uploads.send(server, traffic.connections)
        held = server.count() if isinstance(server, Influx) else server.count_lines("readings") - 1
    shutil.rmtree(server.folder)
    if held != uploads.readings:
        raise RuntimeError(f"{kind.__name__} holds {held} readings of {uploads.readings}")
    return rate


def ingest(bench: Bench) -> Iterator[Row]:
    """Durable ingest beside InfluxDB, and the JSON and CSV routes beside the line protocol."""
    for traffic, least in (LARGE, 3), (SMALL, 2), (SINGLE, 2), (HUGE, None):
        parts = traffic.parts(bench)
        lines = Uploads.write(bench.folder / "lines", parts, as_line_protocol)
        entries: dict[str, tuple[type[Crowdcal] | type[Influx], Uploads]] = {
            "lines": (Crowdcal, lines),
            "JSON": (Crowdcal, Uploads.write(bench.folder / "json", parts, as_json)),
            "CSV": (Crowdcal, Uploads.write(bench.folder / "csv", parts, as_csv)),
        }
        if least:
            entries["InfluxDB"] = Influx, lines
        rounds = [[rate_into(*entry, traffic, bench) for entry in entries.values()] for _ in range(bench.rounds)]
        rate = dict(zip(entries, medians(rounds)))
        if least:
            detail = f"{rate['lines']:,.0f} against {rate['InfluxDB']:,.0f} readings a second"
            yield ratio_row(f"Ingest beside InfluxDB, {traffic}", rate["lines"] / rate["InfluxDB"], least, detail)
        for name in "JSON", "CSV":
            detail = f"{rate[name]:,.0f} readings a second"
            yield ratio_row(f"{name} beside line protocol, {traffic}", rate[name] / rate["lines"], 0.5, detail)


def disk(bench: Bench) -> Iterator[Row]:
    """The whole data folder after merging, beside InfluxDB's data files alone after its full compaction."""
    rides = batches(World(sensors=bench.scaled(200), days=14).lines(), 180)
    uploads = Uploads.write(bench.folder / "lines", rides, as_line_protocol)
    hurry = 'cache-snapshot-write-cold-duration = "2s"\ncompact-full-write-cold-duration = "5s"'
    with Crowdcal(bench.folder / "ours") as server, Influx(bench.folder / "peer", hurry) as peer:
        uploads.send(server, 8)
        uploads.send(peer, 8)
        server.await_merge()
        time.sleep(6)  # Free pages are given back every five seconds.
        shards = list(peer.folder.glob("data/town/autogen/*"))
        eventually(lambda: not any(log.stat().st_size for log in peer.folder.glob("wal/**/*.wal")), 0.25)
        eventually(lambda: all(len(list(shard.glob("*.tsm*"))) == 1 for shard in shards), 0.25)
    ours = server.disk_bytes() / uploads.readings
    theirs = sum(file.stat().st_size for file in peer.folder.glob("data/**/*.tsm")) / uploads.readings
    yield Row(
        f"Disk for time, position and one value, {uploads.readings:,} readings",
        f"{ours:.1f} bytes a reading (InfluxDB {theirs:.1f})",
        "at most 12, and less than InfluxDB",
        ours <= 12 and ours < theirs,
    )
