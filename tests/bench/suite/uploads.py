"""Readings as devices send them: whole HTTP requests, each with consecutive readings of one sensor."""
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from harness import BUILD, output_of
from servers import CAMPAIGN, TOKEN, Service

HEADER = "sensor,time,lat,lon,pm25"
Reading = list[str]  # In the header's order.


def as_line_protocol(readings: list[Reading]) -> tuple[str, str]:
    return "/write?db=town&precision=s", "".join(
        f"air,sensor={sensor} lat={lat},lon={lon},pm25={pm25} {datetime.fromisoformat(time).timestamp():.0f}\n"
        for sensor, time, lat, lon, pm25 in readings
    )


def as_csv(readings: list[Reading]) -> tuple[str, str]:
    return f"{CAMPAIGN}/readings", "\n".join([HEADER, *map(",".join, readings)])


def as_json(readings: list[Reading]) -> tuple[str, str]:
    objects = (f'{{"sensor":"{r[0]}","time":"{r[1]}","lat":{r[2]},"lon":{r[3]},"pm25":{r[4]}}}' for r in readings)
    return f"{CAMPAIGN}/readings", f"[{','.join(objects)}]"


def batches(lines: list[str], size: int) -> list[list[Reading]]:
    """Each sensor's readings in whole batches, in the order in which they fill up."""
    by_sensor = itertools.groupby((line.split(",") for line in sorted(lines)), key=lambda reading: reading[0])
    series = (list(readings) for _, readings in by_sensor)
    cut = [one[first : first + size] for one in series for first in range(0, len(one) - size + 1, size)]
    return sorted(cut, key=lambda batch: batch[-1][1])


@dataclass
class Uploads:
    file: Path
    readings: int

    @classmethod
    def write(
        cls, file: Path, parts: list[list[Reading]], encode: Callable[[list[Reading]], tuple[str, str]]
    ) -> "Uploads":
        with file.open("w") as out:
            for path, body in map(encode, parts):
                out.write(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Token {TOKEN}\r\n")
                out.write(f"Content-Length: {len(body)}\r\n\r\n{body}\0")
        return cls(file, sum(map(len, parts)))

    def send(self, server: Service, connections: int) -> float:
        """Returns readings a second."""
        return self.readings / float(output_of(BUILD / "bench_load", server.port, connections, self.file))
