"""The life of the server's process."""
import http.client
import json
import socket
import subprocess
import threading

from harness import ADMIN, PROGRAM, START, ServerTest, eventually


class Serve(ServerTest):
    def refusal(self, *words):
        done = subprocess.run([PROGRAM, "serve", *words], capture_output=True, text=True, timeout=30)
        self.assertEqual(done.returncode, 1)
        return done.stderr

    def test_sigterm_lets_an_upload_in_flight_finish(self):
        body = json.dumps({"sensor": "a", "time": START, "pm25": 7}).encode()
        with socket.create_connection(("127.0.0.1", self.server.port), timeout=30) as link, link.makefile(
            "rb"
        ) as lines:
            link.sendall(
                f"POST /v1/campaigns/town/readings HTTP/1.1\r\nAuthorization: Bearer {ADMIN}\r\n"
                f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            )
            self.assertIn(b" 100 ", lines.readline() + lines.readline())
            self.server.process.terminate()
            eventually(lambda: "stopping" in self.server.log())
            link.sendall(body)
            self.assertIn(b" 200 ", lines.readline())
        self.assertEqual(self.server.process.wait(30), 0)
        self.assertFalse((self.folder / "data/crowdcal.db-wal").exists())
        self.start()
        self.assertEqual(self.server.export("pm25"), [("7",)])
        self.assertEqual(self.server.ok("GET", "sensors/a")["accepted"], 1)

    def test_a_kill_loses_nothing_that_was_acknowledged(self):
        acknowledged = set()

        def phone(server, name):
            for k in range(100_000):
                try:
                    server.ok("POST", "readings", {"sensor": name, "time": START + k, "pm25": k})
                except (OSError, http.client.HTTPException):
                    return
                acknowledged.add((name, str(k)))

        for life in range(3):
            phones = [threading.Thread(target=phone, args=(self.server, f"{life}-{k}")) for k in range(4)]
            enough = len(acknowledged) + 100
            for thread in phones:
                thread.start()
            eventually(lambda: len(acknowledged) > enough)
            self.server.process.kill()
            self.server.process.wait()
            for thread in phones:
                thread.join()
            self.start()
        kept = self.server.export("sensor", "pm25")
        self.assertEqual(acknowledged - set(kept), set())
        self.assertEqual(len(kept), len(set(kept)))

    def test_the_first_start_makes_an_admin_token_that_lasts(self):
        self.server.stop()
        self.start(admin_token="")
        file = self.folder / "data/admin-token"
        token = file.read_text().strip()
        self.assertEqual(file.stat().st_mode & 0o777, 0o600)
        self.assertEqual(file.parent.stat().st_mode & 0o777, 0o700)
        self.assertNotIn(token, self.server.log())
        self.server.stop()
        self.start(admin_token="")
        self.assertEqual([self.server.call("GET", "", token=t).status for t in (token, ADMIN, "")], [200, 401, 401])

    def test_says_why_it_cannot_start(self):
        used, fresh = self.folder / "data", self.folder / "fresh"
        self.assertIn("another server", self.refusal("--data", used, "--listen", "127.0.0.1:0"))
        self.assertIn("cannot listen", self.refusal("--data", fresh, "--listen", f"127.0.0.1:{self.server.port}"))
        for address in ("8080", "127.0.0.1", "127.0.0.1:70000", "127.0.0.1:"):
            self.assertIn("HOST:PORT", self.refusal("--data", fresh, "--listen", address))
        (fresh / "crowdcal.db").write_text("Some other file that happens to have this name.\n" * 20)
        self.assertIn("not a database", self.refusal("--data", fresh, "--listen", "127.0.0.1:0"))

    def test_the_log_holds_no_token_or_position(self):
        token = self.server.enrol("a")
        for line in ("air lat=50.987654,lon=1.8,pm25=1", "air lat=50.987654,lon=999,pm25=1"):
            self.server.call("POST", f"/write?db=town&p={token}", line, token="")
        self.server.run()
        self.server.stop()
        self.assertIn("run 1 done", self.server.log())
        self.assertNotRegex(self.server.log(), f"{token}|{ADMIN}|987654")
