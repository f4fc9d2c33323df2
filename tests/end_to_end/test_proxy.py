"""The server behind a real Caddy with deploy/Caddyfile, on loopback, with a certificate from Caddy's own authority."""
import csv
import gzip
import http.client
import json
import os
import random
import re
import shutil
import socket
import sqlite3
import ssl
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from harness import ADMIN, PROGRAM, ROOT, START, ServerTest, eventually, output_of

AUTHORITY = "caddy/pki/authorities/local/root.crt"
TOWN = "/v1/campaigns/town"


def find_caddy():
    """Debian's package is only unpacked, since installing it would start a web server on this machine."""
    folder = Path(PROGRAM).resolve().parent / "caddy"
    program = shutil.which("caddy") or folder / "usr/bin/caddy"
    if not os.path.exists(program):
        with tempfile.TemporaryDirectory() as scratch:
            output_of("apt-get", "download", "caddy", cwd=scratch)
            output_of("dpkg-deb", "--extract", *Path(scratch).glob("*.deb"), folder)
    return program


def free_ports(count):
    links = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [link.getsockname()[1] for link in links]
    for link in links:
        link.close()
    return ports


def many_rows(sensor, count):
    return "sensor,time,pm25\n" + "".join(f"{sensor},{START - k},{k * 7919 % 10007}\n" for k in range(count))


class BehindCaddy(ServerTest):
    def start_caddy(self):
        """All that changes in the file is where it listens."""
        caddy = find_caddy()
        self.port, self.plain_port = free_ports(2)
        listening = f"{{\ndefault_bind 127.0.0.1\nhttps_port {self.port}\nhttp_port {self.plain_port}\n"
        (self.folder / "Caddyfile").write_text((ROOT / "deploy/Caddyfile").read_text().replace("{\n", listening, 1))
        variables = {"PATH": os.environ["PATH"], "CROWDCAL_UPSTREAM": f"127.0.0.1:{self.server.port}"}
        variables |= dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(self.folder))
        apps = json.loads(adapted := output_of(caddy, "adapt", cwd=self.folder, env=variables))["apps"]
        self.assertTrue(json.loads(adapted)["admin"]["disabled"])
        self.assertFalse(apps["pki"]["certificate_authorities"]["local"]["install_trust"])
        self.assertEqual([one["listen"] for one in apps["http"]["servers"].values()], [[f"127.0.0.1:{self.port}"]])

        with (self.folder / "caddy.log").open("w") as log:
            self.caddy = subprocess.Popen([caddy, "run"], cwd=self.folder, env=variables, stdout=log, stderr=log)
        self.addCleanup(self.caddy.wait)
        self.addCleanup(self.caddy.kill)
        eventually(self.is_caddy_ready)

    def is_caddy_ready(self):
        self.assertIsNone(self.caddy.poll(), self.caddy_log())
        try:
            return self.request("GET", "/health").status == 200
        except OSError:
            return False

    def caddy_log(self):
        return (self.folder / "caddy.log").read_text()

    def request(self, method, path, body=None, token=ADMIN, **headers):
        trust = ssl.create_default_context(cafile=self.folder / AUTHORITY)
        link = http.client.HTTPSConnection("localhost", self.port, context=trust, timeout=60)
        self.addCleanup(link.close)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        link.request(method, path, body, headers | ({"Authorization": f"Bearer {token}"} if token else {}))
        return link.getresponse()

    def curl(self, path, *words):
        authority = self.folder / AUTHORITY
        return subprocess.run(["curl", "-sS", "--cacert", authority, "-H", f"Authorization: Bearer {ADMIN}", *words,
                               f"https://localhost:{self.port}{path}"], capture_output=True, text=True, timeout=60)

    def test_uploads_and_exports_pass_plain_chunked_and_gzipped(self):
        self.start_caddy()
        full = many_rows("a", 1000).encode().ljust(32 << 20, b"\n")
        for body, headers in ((full, {}), (iter([full[:99], full[99:30_000]]), {}),
                              (gzip.compress(many_rows("b", 1000).encode()), {"Content_Encoding": "gzip"})):
            self.assertEqual(json.load(self.request("POST", f"{TOWN}/readings", body, **headers))["accepted"], 1000)
        direct = self.server.ok("GET", "readings")
        self.assertEqual(direct.count("\n"), 2001)
        answer = self.request("GET", f"{TOWN}/readings", Accept_Encoding="gzip")
        self.assertEqual(gzip.decompress(answer.read()).decode(), direct)
        self.assertEqual(self.curl(f"{TOWN}/readings", "--http2", "--compressed").stdout, direct)

        self.server.enrol("a/b ?#")
        path = f"{TOWN}/sensors/a%2Fb%20%3F%23/calibration"
        etag = self.request("GET", path, Accept_Encoding="gzip").headers["ETag"]
        self.assertEqual(self.request("GET", path, Accept_Encoding="gzip", If_None_Match=etag).status, 304)

    def start_export(self):
        variables = {"CROWDCAL_TOKEN": ADMIN, "CURL_CA_BUNDLE": self.folder / AUTHORITY}
        return subprocess.Popen([PROGRAM, "export", "town", "--server", f"https://localhost:{self.port}"], text=True,
                                env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def test_an_export_streams_and_the_command_knows_when_it_was_cut_off(self):
        self.start_caddy()
        self.server.ok("POST", "readings", many_rows("a", 10))
        with self.start_export() as export:
            self.assertEqual(export.communicate(timeout=60)[0], self.server.ok("GET", "readings"))
            self.assertEqual(export.returncode, 0)
        # Random numbers make it far more than the buffers on its way can hold, compressed or not.
        draw = random.Random(1)
        body = "time,pm25,a,b\n" + "".join(f"{START - k}{f',{draw.random()}' * 3}\n" for k in range(400_000))
        for sensor in "bcd":
            self.server.ok("POST", f"readings?sensor={sensor}", body)
        with self.start_export() as export:
            self.assertTrue(export.stdout.readline().startswith("sensor,time"))
            self.server.process.kill()
            self.assertIn("cut short", export.communicate(timeout=60)[1])
            self.assertEqual(export.returncode, 1)

    def test_an_export_that_lacks_a_damaged_block_does_not_pass_for_whole(self):
        self.server.ok("POST", "readings", many_rows("a", 100))
        self.server.ok("POST", "readings", many_rows("b", 100))
        self.server.stop()
        with closing(sqlite3.connect(self.folder / "data/crowdcal.db")) as db:
            db.executescript("UPDATE upload SET data = zeroblob(50) WHERE id = 1")
        self.start()
        self.start_caddy()
        # Caddy 2.6 ends the answer as if all were well.
        for words in (["--http1.1"], ["--http2"], ["--http2", "--compressed"]):
            done = self.curl(f"{TOWN}/readings", *words)
            if done.returncode == 0:
                self.assertRegex(done.stdout, "\nb,.*\n.*incomplete.*\n$")
                self.assertRaises(csv.Error, list, csv.reader(done.stdout.splitlines(), strict=True))
        with self.start_export() as export:
            export.communicate(timeout=60)
            self.assertEqual(export.returncode, 1)

    def test_a_join_code_leads_to_the_public_address(self):
        self.start_caddy()
        origin = f"https://localhost:{self.port}"
        link = output_of("node", ROOT / "tests/end_to_end/browser/join-code.mjs", origin)
        self.assertTrue(link.startswith(f"{origin}/volunteer#"), link)
        self.assertEqual(self.request("POST", f"{TOWN}/join", "{}", token=re.search(r"cc_[\w-]+", link)[0]).status, 201)

    def test_no_token_reaches_its_log_even_when_the_server_is_down(self):
        self.start_caddy()
        token = self.server.enrol("private-name")
        paths = (f"/write?db=town&p={token}", f"{TOWN}/airrohr?token={token}", f"{TOWN}/sensors/private-name/token")
        self.assertEqual(self.request("POST", paths[0], "air pm25=1", token="").status, 204)
        with closing(http.client.HTTPConnection("127.0.0.1", self.plain_port, timeout=60)) as plain:
            plain.request("POST", paths[0], headers={"Host": "localhost"})
            self.assertEqual(plain.getresponse().status, 308)
        self.server.stop()
        for path in paths:
            self.assertEqual(self.request("POST", path, "air pm25=1", X_Token=token).status, 502)
        eventually(lambda: self.caddy_log().count('"status":502') == len(paths))
        self.assertNotRegex(self.caddy_log(), f"{token}|{ADMIN}|private-name")
