"""The limits in docs/api.md at their real size, against a server whose memory and processor time are capped."""
import gzip
import json
import os
import resource
import selectors
import socket
import sqlite3
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from harness import ADMIN, START, ServerTest, eventually

MIB = 1 << 20
READINGS = "POST /v1/campaigns/town/readings HTTP/1.1\r\n"


def rows(count, names=("pm25",)):
    return f"time,{','.join(names)}\n" + "".join(f"{START - k}{',1' * len(names)}\n" for k in range(count))


def names(count, prefix="v"):
    return [f"{prefix}{k}" for k in range(count)]


def announcing(token, length):
    return f"{READINGS}Authorization: Bearer {token}\r\nContent-Length: {length}\r\n\r\n".encode()


def status_on(link):
    return int(link.recv(12, socket.MSG_WAITALL)[9:] or 0)


class Capped(ServerTest):
    def setUp(self):
        super().setUp()
        self.phone = self.server.enrol("phone")

    def cap(self, mebibytes):
        """Beside what it has at rest, most of which is its threads' stacks. No single allocation may fail under it."""
        if self.server.memory("VmSize") < 1 << 40:  # A sanitizer takes terabytes of addresses.
            most = self.server.memory("VmData") + mebibytes * MIB
            resource.prlimit(self.server.process.pid, resource.RLIMIT_DATA, (most, most))
            resource.prlimit(self.server.process.pid, resource.RLIMIT_CPU, (60, 60))

    def tearDown(self):
        self.assert_the_phone_can_post()
        self.assertNotRegex(self.server.log(), "memory|bad_alloc")

    def assert_the_phone_can_post(self):
        self.assertEqual(self.server.ok("POST", "readings", rows(1), token=self.phone)["accepted"], 1)

    def connect(self, sending=b"", deaf=False):
        link = socket.socket()
        self.addCleanup(link.close)
        link.settimeout(30)
        if deaf:
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # It keeps the sender's buffer small too.
        link.connect(("127.0.0.1", self.server.port))
        link.sendall(sending)
        return link

    def allow_files(self, count):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        self.assertGreater(hard, count + 100, "raise the limit on open files")
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))

    def assert_refused(self, status, cause, *words, **options):
        answer = self.server.call(*words, **options)
        self.assertEqual(answer.status, status, answer.text)
        self.assertIn(cause, answer.text)


class Sizes(Capped):
    def test_bodies_as_sent_and_inflated(self):
        self.cap(256)
        full = rows(1).encode().ljust(32 * MIB, b"\n")
        for body in (full, gzip.compress(full, 1)):
            self.server.ok("POST", "readings", body, token=self.phone)
        self.assertEqual(status_on(self.connect(announcing(ADMIN, 32 * MIB + 1))), 413)
        self.assert_refused(413, "33554432", "POST", "readings", iter([full, b"\n"]))
        self.assert_refused(413, "33554432", "POST", "readings", gzip.compress(full + b"\n", 1))
        self.assert_refused(413, "33554432", "POST", "readings", gzip.compress(bytes(16 * MIB)) * 1000)
        settings = json.dumps(self.settings).ljust(256 << 10)
        self.server.ok("PUT", "", settings)
        self.assert_refused(413, "262144", "PUT", "", settings + " ")
        self.assert_refused(413, "262144", "PUT", "", gzip.compress(settings.encode() + b" "))
        self.assert_refused(413, "takes no body", "GET", "/health", "x", token="")

    def test_headers(self):
        self.cap(32)
        self.server.ok("GET", "/health", headers={"Cookie": "x" * 16_000})
        self.assert_refused(431, "16384", "GET", "/health", headers={"Cookie": "x" * 16_384})
        self.assertEqual(status_on(self.connect(b"GET /" + b"x" * 20_000)), 431)
        self.server.ok("GET", "/health", headers=dict.fromkeys(names(97), ""))
        self.assert_refused(431, "100 fields", "GET", "/health", headers=dict.fromkeys(names(98), ""))
        self.assert_refused(400, "100 segments", "GET", "/health?" + "&" * 100)
        # Each of these would take 50 times its size once parsed.
        for start in (b"GET / HTTP/1.1\r\n" + b"a:\r\n" * 4000, b"GET /?" + b"&" * 16_000 + b" HTTP/1.1\r\n"):
            links = [self.connect(start + b"\r\n") for _ in range(200)]
            self.assertLessEqual({status_on(link) for link in links}, {400, 431})

    def test_json_depth(self):
        self.cap(256)

        def nested(depth):
            return f'{{"sensor": "a", "time": {START}, "pm25": 1, "extra": {"[" * depth}{"]" * depth}}}'

        self.server.ok("POST", "readings", nested(16))
        for depth in (17, 100_000):
            self.assert_refused(400, "nested", "POST", "readings", nested(depth))
        for method, path in (("PUT", ""), ("POST", "sensors"), ("POST", "tokens"), ("POST", "airrohr")):
            self.assert_refused(400, "nested", method, path, nested(30_000))

    def test_rows(self):
        self.cap(512)
        most = rows(1_000_000)
        self.assert_refused(413, "1000000 rows", "POST", "readings?sensor=a", most + f"{START + 1},1\n")
        self.assert_refused(413, "1000000 rows", "POST", "readings", "[" + "{}," * 3_000_000 + "{}]")
        sparse = rows(1, names(256)) + rows(62_500).split("\n", 1)[1].replace("\n", "," * 255 + "\n")
        self.assert_refused(413, "16000000 rows times names", "POST", "readings?sensor=a", sparse)
        self.assert_refused(413, "4000000 rows times names", "POST", "readings", sparse, token=self.phone)
        self.assertEqual(self.server.ok("POST", "readings?sensor=a", most)["accepted"], 1_000_000)

    def test_names(self):
        self.cap(32)
        reading = {"sensor": "s" * 128, "time": START, "v" * 128: 1}
        self.server.ok("POST", "readings", reading)
        self.assert_refused(422, "128 bytes", "POST", "readings", reading | {"sensor": "s" * 129})
        self.assert_refused(422, "128 bytes", "POST", "readings", reading | {"v" * 129: 1})
        self.assert_refused(400, "128 bytes", "POST", "sensors", [{"sensor": "s" * 129}])
        self.server.ok("PUT", "/v1/campaigns/" + "c" * 64, {"array": {}})
        self.assert_refused(400, "64", "PUT", "/v1/campaigns/" + "c" * 65, {})
        for dots in (".", ".."):
            self.assert_refused(422, "URL", "POST", "readings", reading | {"sensor": dots})
            self.assert_refused(400, "URL", "POST", "/write?db=town", f"air,sensor={dots} pm25=1")
            self.assert_refused(400, "URL", "POST", "sensors", [{"sensor": dots}])
            self.assert_refused(400, "URL", "PUT", "", {"quantities": {dots: {}}})
            arrival = {"microphone": dots, "event": "clap", "time": 1}
            self.assert_refused(422, "URL", "POST", f"/v1/campaigns/{'c' * 64}/arrivals", arrival)
        self.server.ok("GET", "sensors/...", token=self.server.enrol("..."))

    def test_names_of_values(self):
        self.cap(32)
        self.assert_refused(413, "256 names", "POST", "readings?sensor=a", rows(1, names(257)))
        self.server.ok("POST", "readings?sensor=a", rows(1, names(256)))
        self.assert_refused(400, "256 names", "POST", "readings?sensor=b", rows(1, ["another"]))
        self.server.ok("POST", "readings", rows(1, names(32, "own")), token=self.phone)
        self.assert_refused(400, "32 names", "POST", "readings", rows(1, ["another"]), token=self.phone)

    def test_sensors(self):
        self.cap(256)
        self.assert_refused(400, "100000", "POST", "tokens", {"kind": "join", "uses": 100_001})
        code = self.server.ok("POST", "tokens", {"kind": "join"})["token"]
        with ThreadPoolExecutor(8) as pool:
            statuses = list(pool.map(lambda _: self.server.call("POST", "join", {}, token=code).status, range(1010)))
        self.assertEqual((statuses.count(201), statuses.count(403)), (1000, 10))
        too_many = "sensor,time,pm25\n" + "".join(f"s{k},{START},1\n" for k in range(99_000))
        self.assert_refused(422, "100000 sensors", "POST", "readings", too_many)


class Connections(Capped):
    def flood(self):
        """Some say nothing, some stop within their header, and some idle after a request."""
        self.allow_files(10_000)
        self.cap(96)
        body = rows(1).encode()
        upload = self.connect(announcing(self.phone, len(body)) + body[:5])
        openings = (b"", b"POST /v1/camp", b"GET /health HTTP/1.1\r\n\r\n")
        for count in range(10_000):
            self.connect(openings[count % 3])
            if count % 2000 == 0:
                self.assert_the_phone_can_post()
        self.assert_the_phone_can_post()
        upload.sendall(body[5:])
        self.assertEqual(status_on(upload), 200)
        self.assertEqual(self.server.run()["state"], "done")  # The database can still open files.
        self.assertEqual(self.server.export("sensor"), [("phone",)])
        return len(os.listdir(f"/proc/{self.server.process.pid}/fd"))

    def test_ten_thousand_idle_ones(self):
        self.assertGreater(self.flood(), 6_600)  # Those within their header may have timed out.

    def test_ten_thousand_idle_ones_and_few_files(self):
        self.server.stop()
        self.start(launcher=["prlimit", "--nofile=1024"])
        self.assertLess(self.flood(), 1024)

    @unittest.skipIf("UBSAN_OPTIONS" in os.environ, "that sanitizer needs a free descriptor to check a virtual call")
    def test_no_file_is_left_at_all(self):
        self.cap(32)
        resource.prlimit(self.server.process.pid, resource.RLIMIT_NOFILE, (100, 100))
        for _ in range(500):
            self.connect()

    def test_clients_that_never_read(self):
        self.allow_files(5000)
        self.cap(384)
        self.assertGreater(5000 * len(self.server.ok("GET", "/assets/organiser.js")), 800 * MIB)
        for _ in range(5000):
            self.assertEqual(status_on(self.connect(b"GET /assets/organiser.js HTTP/1.1\r\n\r\n", deaf=True)), 200)

    def drip(self, link):
        """Sends a byte a second until an answer comes, and says after how long."""
        began = time.monotonic()
        with selectors.DefaultSelector() as selector:
            selector.register(link, selectors.EVENT_READ)
            while not selector.select(1) and time.monotonic() < began + 100:
                link.sendall(b"x")
        self.assertEqual(status_on(link), 408)
        return time.monotonic() - began

    def test_a_header_that_comes_a_byte_at_a_time(self):
        self.cap(32)
        self.assertGreater(self.drip(self.connect(b"GET /")), 19)

    @unittest.skipUnless(os.environ.get("CROWDCAL_SLOW_TESTS"), "it takes over two minutes")
    def test_a_slow_body_and_an_idle_connection(self):
        self.cap(32)
        began, idle = time.monotonic(), self.connect()
        self.assertGreater(self.drip(self.connect(announcing(self.phone, 1000))), 59)
        idle.settimeout(100)
        self.assertEqual(idle.recv(1), b"")
        self.assertGreater(time.monotonic() - began, 129)


class Overload(Capped):
    def test_more_bodies_than_there_is_room_for(self):
        self.cap(640)
        announced = [self.connect(announcing(ADMIN, 32 * MIB) + b"t") for _ in range(200)]
        nearly_whole = bytes(32 * MIB - 2)
        for link in announced[:24]:
            link.sendall(nearly_whole)
        self.assert_the_phone_can_post()
        with selectors.DefaultSelector() as selector:
            for link in announced:
                selector.register(link, selectors.EVENT_READ)
            answers = [key.fileobj.recv(4096) for key, _ in selector.select(0)]
        self.assertIn(len(answers), range(16, 19))
        for answer in answers:
            self.assertRegex(answer, rb"(?s)^HTTP/1.1 503 .*\r\nRetry-After: 5\r\n")

    def test_more_requests_than_the_workers_can_queue(self):
        """Another program holds the database's lock meanwhile, so every worker waits."""
        self.allow_files(1200)
        self.cap(64)
        request = f"PUT /v1/campaigns/town/retention HTTP/1.1\r\nAuthorization: Bearer {ADMIN}\r\nContent-Length: 14"
        with closing(sqlite3.connect(self.folder / "data/crowdcal.db")) as db:
            db.execute("BEGIN IMMEDIATE")
            links = [self.connect(request.encode() + b'\r\n\r\n{"days": null}') for _ in range(1200)]
            self.assertRegex(links.pop().recv(4096), rb"(?s)^HTTP/1.1 503 .*\r\nRetry-After: 5\r\n.*busy")
        self.assertIn([status_on(link) for link in links].count(200), range(990, 1199))

    def test_large_exports_leave_room_for_small_ones(self):
        self.cap(1024)
        wide = rows(1, names(32))
        tokens = [self.server.enrol(f"large{k}") for k in range(2)]
        for token in tokens:
            self.server.ok("POST", "readings", wide, token=token)
            self.server.ok("POST", "readings", rows(500_000), token=token)
        eventually(lambda: 'unmerged_bytes{campaign="town"} 0' in self.server.ok("GET", "/metrics"))
        request = "GET /v1/campaigns/town/readings HTTP/1.1\r\nAuthorization: Bearer {}\r\n\r\n"
        statuses = [status_on(self.connect(request.format(token).encode(), deaf=True)) for token in tokens * 2]
        self.assertEqual(statuses, [200, 200, 503, 503])
        self.assert_the_phone_can_post()
        self.assertIn("\nphone,", self.server.ok("GET", "readings", token=self.phone))

    def test_a_noisy_sensor_waits_for_itself(self):
        """Each of its requests is a few kilobytes that inflate to 32 MiB. The phone's needs a worker too."""
        self.cap(256)
        noisy, bomb = self.server.enrol("noisy"), gzip.compress(bytes(33 * MIB))
        links = [self.connect(announcing(noisy, len(bomb)) + bomb) for _ in range(60)]
        self.server.ok("POST", "readings", gzip.compress(rows(1).encode()), token=self.phone)
        with selectors.DefaultSelector() as selector:
            for link in links:
                selector.register(link, selectors.EVENT_READ)
            self.assertLess(len(selector.select(0)), 30)
        self.assertEqual({status_on(link) for link in links}, {413})

    def test_a_sensor_with_too_many_requests_is_told_to_wait(self):
        self.cap(32)
        noisy = self.server.enrol("noisy")
        for _ in range(288):
            self.connect(announcing(noisy, 100))
        answer = self.server.call("POST", "readings", rows(1), token=noisy)
        self.assertEqual((answer.status, answer.headers["Retry-After"]), (503, "5"))
