"""The server and its peers, each on loopback and in a folder of its own."""
import http.client
import json
import os
import re
import socket
import subprocess
import time
import urllib.parse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from harness import PATIENCE_S, PROGRAM, World, eventually, output_of

TOKEN = "admin-token-for-the-benchmarks"
CAMPAIGN = "/v1/campaigns/town"
# Runs start only when they are asked for.
SETTINGS = {"every_s": 86400, "quantities": {"pm25": {}}}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


class Service:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        folder.mkdir(exist_ok=True)

    def start(self, words: list[str], variables: dict[str, str], ready_path: str) -> None:
        began = time.perf_counter()
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(words, env=os.environ | variables, stdout=log, stderr=log)

        def is_ready() -> bool:
            if self.process.poll() is not None:
                raise RuntimeError(f"{words[0]} stopped: {(self.folder / 'log').read_text()[-500:]}")
            try:
                self.call("GET", ready_path)
            except ConnectionError:
                return False
            return True

        try:
            eventually(is_ready, 0.002)
        except BaseException:
            self.stop()
            raise
        self.start_s = time.perf_counter() - began

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stream(self, method: str, path: str, body: bytes | None = None, token: str = TOKEN) -> Iterator[bytes]:
        """A path that does not start with a slash is under the campaign. It tries again after a 503."""
        path = path if path.startswith("/") else f"{CAMPAIGN}/{path}".rstrip("/")
        for _ in range(600):
            with closing(http.client.HTTPConnection(self.address, timeout=PATIENCE_S)) as link:
                link.request(method, path, body, {"Authorization": f"Bearer {token}"})
                answer = link.getresponse()
                if answer.status < 300:
                    yield from iter(lambda: answer.read(1 << 20), b"")
                    return
                fault = f"{method} {path} answered {answer.status}: {answer.read()[:500]!r}"
            if answer.status != 503:
                break
            time.sleep(0.1)
        raise RuntimeError(fault)

    def call(self, method: str, path: str, body: object = None, token: str = TOKEN) -> bytes:
        text = body if isinstance(body, (str, bytes)) or body is None else json.dumps(body)
        return b"".join(self.stream(method, path, text.encode() if isinstance(text, str) else text, token))

    def json(self, method: str, path: str, body: object = None) -> Any:
        return json.loads(self.call(method, path, body))

    def count_lines(self, path: str) -> int:
        return sum(piece.count(b"\n") for piece in self.stream("GET", path))


class Crowdcal(Service):
    def __init__(self, folder: Path, settings: object = SETTINGS) -> None:
        super().__init__(folder)
        self.data = folder / "data"
        self.variables = {"CROWDCAL_ADMIN_TOKEN": TOKEN, "CROWDCAL_SERVER": f"http://{self.address}"}
        self.serve()
        self.call("PUT", "", settings)

    def serve(self) -> None:
        self.start([PROGRAM, "serve", "--data", str(self.data), "--listen", self.address], self.variables, "/ready")

    def restart(self) -> None:
        self.stop()
        self.serve()

    def command(self, *words: object) -> str:
        return output_of(PROGRAM, *words, env=os.environ | self.variables)

    def load(self, world: World) -> int:
        """Enrols its sensors and posts its readings as they are made. Returns how many were taken."""
        self.call("PATCH", "sensors", world.roster())
        accepted = 0
        with subprocess.Popen(world.command(), stdout=subprocess.PIPE) as source:
            assert source.stdout
            header = source.stdout.readline()
            while rows := source.stdout.read(8 << 20):
                accepted += self.json("POST", "readings", header + rows + source.stdout.readline())["accepted"]
        return accepted

    def metric(self, name: str) -> float:
        """Summed over the campaigns."""
        text = self.call("GET", "/metrics").decode()
        return sum(float(value) for value in re.findall(rf"^crowdcal_{name}\b\S* (\S+)$", text, re.MULTILINE))

    def await_merge(self) -> None:
        eventually(lambda: self.metric("unmerged_bytes") == 0, 0.25)

    def run(self) -> None:
        path = f"runs/{self.json('POST', 'runs')['run']}"
        eventually(lambda: self.json("GET", path)["finished_at"])
        if (run := self.json("GET", path))["state"] != "done":
            raise RuntimeError(f"the run failed: {run['error']}")

    def records(self) -> Any:
        return self.json("GET", "calibrations")["calibrations"]

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def disk_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.data.iterdir())


class Influx(Service):
    """With its default of a sync before each answer."""

    def __init__(self, folder: Path, more_settings: str = "") -> None:
        super().__init__(folder)
        (folder / "influxdb.conf").write_text(f"""
            reporting-disabled = true
            reporting-enabled = false  # Debian's name for the same switch.
            bind-address = "127.0.0.1:{free_port()}"
            [meta]
            dir = "{folder}/meta"
            [monitor]
            store-enabled = false
            [http]
            bind-address = "{self.address}"
            log-enabled = false
            [data]
            dir = "{folder}/data"
            wal-dir = "{folder}/wal"
            {more_settings}
        """)
        self.start(["influxd", "run", "-config", f"{folder}/influxdb.conf"], {}, "/ping")
        self.query("CREATE DATABASE town")

    def query(self, text: str) -> Any:
        return self.json("POST", "/query?" + urllib.parse.urlencode({"db": "town", "q": text}))["results"][0]

    def count(self) -> int:
        return int(self.query("SELECT count(pm25) FROM air")["series"][0]["values"][0][1])


class Nginx(Service):
    """Serves /record.json, tuned for it."""

    def __init__(self, folder: Path, record: bytes) -> None:
        super().__init__(folder)
        (folder / "record.json").write_bytes(record)
        scratch = "".join(f"{use}_temp_path {folder}/{use};" for use in "client_body proxy fastcgi uwsgi scgi".split())
        (folder / "nginx.conf").write_text(f"""
            {"user root;" if os.geteuid() == 0 else ""}
            daemon off; worker_processes auto; pid {folder}/pid;
            events {{}}
            http {{
                {scratch}
                access_log off; open_file_cache max=10; keepalive_requests 100000000; default_type application/json;
                server {{ listen {self.address} reuseport; root {folder}; }}
            }}
        """)
        self.start(["/usr/sbin/nginx", "-e", "stderr", "-c", f"{folder}/nginx.conf"], {}, "/record.json")
