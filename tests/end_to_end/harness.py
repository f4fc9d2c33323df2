"""Runs the real program as a user would. CROWDCAL names it."""
import csv
import http.client
import io
import json
import os
import re
import subprocess
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("CROWDCAL", str(ROOT / "build/test/crowdcal"))
ADMIN = "admin-token-for-the-tests"
START = 1772438400  # 2026-03-02T08:00:00Z

# Every client here talks to loopback only.
for variable in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[variable]


def eventually(attempt):
    deadline = time.monotonic() + 60
    while not (result := attempt()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def output_of(*words, timeout=120, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, f"{words[0]} exited with {done.returncode}: {done.stdout}{done.stderr}"
    return done.stdout


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self):
        return json.loads(self.text)


class Server:
    def __init__(self, folder, admin_token=ADMIN, launcher=(), **variables):
        self.log_file = Path(folder) / "log"
        self.admin_token = admin_token
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                [*launcher, PROGRAM, "serve", "--data", f"{folder}/data", "--listen", "127.0.0.1:0"],
                env=os.environ | {"CROWDCAL_ADMIN_TOKEN": admin_token} | variables,
                stderr=log,
            )

        def port():
            assert self.process.poll() is None, self.log()
            return re.search(r"serving http://127\.0\.0\.1:(\d+) ", self.log())

        self.port = int(eventually(port)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def log(self):
        return self.log_file.read_text()

    def memory(self, name):
        """In bytes, by its name in /proc/PID/status."""
        return 1024 * int(re.search(rf"{name}:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def call(self, method, path, body=None, token=None, headers=None):
        """A path that does not start with a slash is under the campaign "town". The token "" sends none."""
        token = self.admin_token if token is None else token
        path = path if path.startswith("/") else f"/v1/campaigns/town/{path}".rstrip("/")
        body = json.dumps(body) if isinstance(body, (dict, list)) else body
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(
                method,
                path,
                body.encode() if isinstance(body, str) else body,
                ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {}),
            )
            answer = connection.getresponse()
            return Answer(answer.status, answer.headers, answer.read().decode())
        finally:
            connection.close()

    def ok(self, *words, **options):
        answer = self.call(*words, **options)
        assert answer.status < 300, f"{words[:2]} answered {answer.status}: {answer.text}"
        return answer.json() if "json" in answer.headers.get("Content-Type", "") else answer.text

    def enrol(self, sensor, **facts):
        return self.ok("POST", "sensors", [{"sensor": sensor} | facts])["sensors"][0]["token"]

    def export(self, *columns):
        return [tuple(row[name] for name in columns) for row in csv.DictReader(io.StringIO(self.ok("GET", "readings")))]

    def run(self):
        path = f"runs/{self.ok('POST', 'runs')['run']}"
        eventually(lambda: self.ok("GET", path)["finished_at"])
        return self.ok("GET", path)

    def calibrations(self):
        return {record["sensor"]: record for record in self.ok("GET", "calibrations")["calibrations"]}


def side_by_side(sensor, offset=0, gain=1, **values):
    """Two days of readings at one place, of air that is the same for every sensor."""
    return [
        {
            "sensor": sensor,
            "time": START + 600 * k,
            "lat": 50.95,
            "lon": 1.86,
            "pm25": offset + gain * (10 + k * 37 % 41),
        }
        | values
        for k in range(288)
    ]


class ServerTest(unittest.TestCase):
    settings = {"quantities": {"pm25": {}}}

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.start()
        self.server.ok("PUT", "", self.settings)

    def start(self, **options):
        self.server = Server(self.folder, **options)
        self.addCleanup(self.server.stop)
