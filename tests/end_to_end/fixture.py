"""Has the real program make tests/fixtures/schema-N: a database with every kind of stored thing, and what it served."""
import json
import math
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from harness import ROOT, START, Server, eventually, side_by_side
from test_array import ANCHORS, claps, named
from test_public import CROWD, HIGH_STREET, ride

FIXTURES = ROOT / "tests/fixtures"
ROOM = "/v1/campaigns/room"
SETTINGS = {
    "every_s": 86400,
    "aliases": {"humidity": ["rh"]},
    "quantities": {
        "pm25": {"unit": "µg/m³", "covariates": ["humidity"], "valid_range": [0, 999], "aliases": ["SDS_P2"]},
        "noise": {"response": "offset", "scale": "decibel", "datasheet": {"offset": 1, "gain": 1}},
    },
}
ROSTER = [
    {"sensor": "station", "role": "reference", "quantities": ["pm25"], "lat": 50.95, "lon": 1.86},
    {"sensor": "hourly", "lat": 50.99, "lon": 1.9, "averaging_s": 3600, "stamp": "end"},
    {"sensor": "ann", "model": "SDS011"},
    {"sensor": "ann", "model": "SPS30", "event": "swap", "from": "2026-03-03"},
    *({"sensor": name} for name in ("bo", "cy", "stuck", "gone", "Zoë, \"the\" bike")),
]


def humid(sensor, gain):
    rows = side_by_side(sensor, gain=gain)[::3]
    return [row | {"rh": (rh := 40 + k * 13 % 50), "pm25": round(row["pm25"] * (1 + (rh - 40) / 100), 2)}
            for k, row in enumerate(rows)]


def merge(folder, server):
    """What waits is merged at a start."""
    server.stop()
    server = Server(folder)
    eventually(lambda: 'unmerged_bytes{campaign="town"} 0' in server.ok("GET", "/metrics"))
    return server


def fill(folder):
    """Returns the server, still running, and tokens by name."""
    server = Server(folder)
    server.ok("PUT", "", SETTINGS)
    tokens = {one["sensor"]: one["token"] for one in server.ok("POST", "sensors", ROSTER)["sensors"]}
    gateway = {"kind": "gateway", "label": "bridge", "references": ["station"]}
    tokens["gateway"] = server.ok("POST", "tokens", gateway)["token"]
    code = {"kind": "join", "uses": 2, "expires_at": "2200-01-01T00:00:00Z"}
    tokens["code"] = server.ok("POST", "tokens", code)["token"]
    tokens["joined"] = server.ok("POST", "join", {}, token=tokens["code"])["token"]
    server.ok("DELETE", "sensors/gone/token")
    server.ok("PUT", "sensors/station/shown-alone")
    server.ok("PUT", "retention", {"days": 36500})
    server.ok("PUT", "quantities/pm25/dictionary", "lat,lon,flat,road\n50.95,1.86,1,0.8\n50.951,1.87,1,0.1\n")

    readings = side_by_side("station")[::3] + side_by_side("stuck", offset=7, gain=0)[::3] + side_by_side("gone")[:9]
    for sensor, gain in CROWD.items():
        readings += humid(sensor, gain) + ride(sensor, HIGH_STREET, gain)[:30]
    readings += [{"sensor": "hourly", "time": START + k, "noise": 40 + k % 7} for k in range(150)]
    server.ok("POST", "readings", readings)
    odd = [{"time": START + k / 1000, "odd": value} for k, value in enumerate((math.pi, -0.0, 1e300, -2.5, 5e-324))]
    server.ok("POST", "readings", odd + [{"time": "never"}], token=tokens["Zoë, \"the\" bike"])
    server = merge(folder, server)
    server.ok("POST", "readings", {"sensor": "hourly", "time": START, "noise": 99})  # A day's second block.
    server = merge(folder, server)

    server.ok("PUT", f"runs/{server.run()['run']}/pin")
    server.ok("DELETE", "readings?sensor=gone")
    server.ok("PUT", "publication", {})
    eventually(lambda: server.ok("GET", "public/cells").count("\n") > 1)

    server.ok("PUT", ROOM, {"every_s": 86400, "array": {"clocks": "free", "anchors": ANCHORS}})
    server.ok("POST", f"{ROOM}/arrivals", named(claps(clock_step_ns=123_456_789)))
    run = server.ok("DELETE", f"{ROOM}/readings?sensor=h&from={START + 37}")["run"]
    eventually(lambda: server.ok("GET", f"{ROOM}/runs/{run}")["finished_at"])

    # These stay unmerged. The last run has seen them, so no later version starts one of its own.
    server.ok("POST", "readings", {"time": START + 1800, "pm25": 33.3}, token=tokens["bo"])
    late = [{"sensor": name, "time": START - 86400, "pm25": 5} for name in ("station", "by-gateway")]
    server.ok("POST", "readings", late, token=tokens["gateway"])
    server.run()
    return server, tokens


def served(server):
    """The answer of every route that gives back what is stored, rather than working something out."""
    town = ["", "sensors", "tokens", "retention", "readings", "readings?run=1&sensor=ann", "runs", "runs/1",
            "calibrations", "calibrations?run=1", "sensors/ann/calibration/history", "sensors/station/participation",
            "quantities/pm25/dictionary", "publication", "public", "public/cells"]
    room = [ROOM + path for path in ("", "/arrivals", "/runs", "/geometry", "/sensors/e/position")]
    answers = {path: server.ok("GET", path) for path in ["/v1/campaigns", *town, *room]}
    return {path: answer.splitlines() if isinstance(answer, str) else answer for path, answer in answers.items()}


def make():
    with tempfile.TemporaryDirectory() as folder:
        server, tokens = fill(folder)
        try:
            record = {"tokens": tokens, "served": served(server)}
        finally:
            server.stop()
        database = Path(folder) / "data/crowdcal.db"
        with closing(sqlite3.connect(database)) as db:
            target = FIXTURES / f"schema-{db.execute('PRAGMA user_version').fetchone()[0]}"
        target.mkdir(parents=True)  # It fails if there is one, since a fixture is never made again.
        shutil.copyfile(database, target / "crowdcal.db")
        (target / "served.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
        print("Made", target)


if __name__ == "__main__":
    make()
