"""Backup, restore, damage and monitoring, as docs/operations.md describes them."""
import json
import re
import resource
import sqlite3
import struct
import subprocess
import threading
import unittest
from contextlib import closing

from harness import ADMIN, PROGRAM, ROOT, START, Server, ServerTest, eventually, output_of, side_by_side


class OperationsTest(ServerTest):
    def setUp(self):
        super().setUp()
        self.data, self.copy = self.folder / "data", self.folder / "copy.db"

    def refusal(self, *words):
        done = subprocess.run([PROGRAM, *words], capture_output=True, text=True, timeout=60)
        self.assertEqual(done.returncode, 1)
        return done.stdout + done.stderr

    def edit_while_stopped(self, sql):
        self.server.stop()
        with closing(sqlite3.connect(self.data / "crowdcal.db")) as db:
            db.executescript(sql)


class Backup(OperationsTest):
    def test_a_backup_made_while_phones_post_restores_everything_acknowledged_before_it(self):
        token = self.server.enrol("bike")
        self.server.enrol("station", role="reference")
        for sensor, gain in (("station", 1), ("bike", 2), ("gone", 1)):
            self.server.ok("POST", "readings", side_by_side(sensor, gain=gain))
        self.server.ok("DELETE", "readings?sensor=gone")
        self.server.run()
        calibrations, sent, enough = self.server.calibrations(), [], threading.Event()

        def phone():
            while not enough.is_set() and len(sent) < 20_000:
                self.server.ok("POST", "readings", {"sensor": "phone", "time": START + len(sent), "pm25": len(sent)})
                sent.append(len(sent))

        thread = threading.Thread(target=phone)
        thread.start()
        try:
            eventually(lambda: len(sent) > 20)
            before = set(self.server.export("sensor", "time", "pm25"))
            self.assertIn("is sound", output_of(PROGRAM, "backup", "--data", self.data, self.copy))
            self.assertIn("Sensors: 4", output_of(PROGRAM, "check", "--data", self.data))
        finally:
            enough.set()
            thread.join()
        self.assertEqual(self.copy.stat().st_mode & 0o777, 0o600)
        self.assertEqual(list(self.folder.glob("copy*")), [self.copy])
        self.assertEqual(len(self.server.export("pm25")), 576 + len(sent))

        output_of(PROGRAM, "restore", self.copy, "--data", self.folder / "new/data")
        with closing(sqlite3.connect(self.folder / "new/data/crowdcal.db")) as db:
            self.assertEqual(db.execute("PRAGMA auto_vacuum").fetchone(), (2,))  # Or it could never shrink.
        restored = Server(self.folder / "new")
        self.addCleanup(restored.stop)
        self.assertLessEqual(before, set(restored.export("sensor", "time", "pm25")))
        self.assertEqual(restored.calibrations()["bike"], calibrations["bike"])
        restored.ok("POST", "readings", {"time": START - 1, "pm25": 1}, token=token)
        self.assertEqual(restored.call("POST", "readings", side_by_side("gone")).status, 422)

    def test_nothing_is_overwritten(self):
        output_of(PROGRAM, "backup", "--data", self.data, self.copy)
        self.assertIn("exists already", self.refusal("backup", "--data", self.data, self.data / "crowdcal.db"))
        self.assertIn("another server", self.refusal("restore", self.copy, "--data", self.data))
        self.server.stop()
        self.assertIn("holds a database", self.refusal("restore", self.copy, "--data", self.data))
        self.assertIn("Campaigns: 1", output_of(PROGRAM, "check", self.data))

    def test_says_what_is_wrong_with_a_path_or_file(self):
        new = self.folder / "new"
        self.assertIn("no such file", self.refusal("backup", "--data", new, self.copy))
        self.assertIn("cannot write", self.refusal("backup", "--data", self.data, new / "copy.db"))
        output_of(PROGRAM, "backup", "--data", self.data, self.copy)
        for content, cause in ((self.copy.read_bytes()[:20_000], "malformed"), (b"", "empty"), (b"text" * 99, "not a")):
            self.copy.write_bytes(content)
            self.assertIn(cause, self.refusal("check", self.copy))
            self.assertIn(cause, self.refusal("restore", self.copy, "--data", new))
        self.assertFalse(new.exists())


class Faults(OperationsTest):
    def test_a_damaged_block_is_named_and_the_rest_is_served_until_it_is_replaced(self):
        self.server.ok("POST", "readings", side_by_side("a") + side_by_side("b"))
        self.server.stop()
        self.start()  # What was waiting is merged at once.
        eventually(lambda: 'unmerged_bytes{campaign="town"} 0' in self.server.ok("GET", "/metrics"))
        self.edit_while_stopped("UPDATE block SET data = zeroblob(50) WHERE id = 1")
        self.start()
        report = self.refusal("check", "--data", self.data)
        self.assertIn('campaign town: block 1 is damaged: 96 readings of "a" on 2026-03-02', report)
        self.assertIn("damaged", self.refusal("backup", "--data", self.data, self.copy))
        self.assertTrue(self.copy.exists())
        self.assertEqual(self.server.ok("GET", "readings?sensor=b").count("\nb,"), 288)
        outcome = self.server.run()["outcomes"][0]
        self.assertIn("damaged", " ".join(outcome["warnings"]))
        self.assertRegex(self.server.ok("GET", "/metrics"), r"damaged_reads_total [1-9]")

        self.assertIn("another server", self.refusal("check", "--discard", "--data", self.data))
        self.server.stop()
        self.assertIn("Discarded: 1.", output_of(PROGRAM, "check", "--discard", "--data", self.data))
        self.start()
        self.assertEqual(self.server.ok("GET", "readings?sensor=a").count("\na,"), 192)
        self.server.ok("POST", "readings", side_by_side("a")[:96])
        self.assertIn("Rows of readings: 576", output_of(PROGRAM, "check", "--data", self.data))

    def test_mending_from_a_backup_keeps_later_readings_and_undoes_no_erasure(self):
        def lines(*minutes):
            return "sensor,time,pm25\n" + "".join(f"a,{START + 60 * minute},{minute}\n" for minute in minutes)

        self.server.ok("POST", "readings", lines(1, 2, 3))
        backed_up = self.server.ok("GET", "readings")
        self.server.ok("DELETE", f"readings?sensor=a&from={START + 120}&to={START + 180}")
        self.server.ok("POST", "readings", lines(4))
        self.edit_while_stopped("UPDATE upload SET data = zeroblob(50) WHERE id = 1")
        self.assertIn("upload 1 is damaged", output_of(PROGRAM, "check", "--discard", self.data))
        self.start()
        self.assertEqual(self.server.ok("POST", "readings", backed_up)["rejected"], 1)
        values = [line.split(",")[4] for line in self.server.ok("GET", "readings").splitlines()[1:]]
        self.assertEqual(values, ["1", "3", "4"])

    def test_nothing_is_discarded_from_a_backup_or_beside_damage_of_another_kind(self):
        self.server.ok("POST", "readings", side_by_side("a"))
        self.edit_while_stopped("UPDATE upload SET data = zeroblob(50); INSERT INTO dictionary VALUES (99, 'x', '')")
        self.assertIn("nothing was deleted", self.refusal("check", "--discard", self.data))
        self.assertIn("upload 1 is damaged", self.refusal("backup", "--data", self.data, self.copy))
        self.assertIn("no backup", self.refusal("check", "--discard", self.copy))
        self.assertIn("no such file", self.refusal("check", "--discard", "--data", self.folder / "misspelt"))
        self.assertFalse((self.folder / "misspelt").exists())

    def test_a_calibration_with_one_wrong_bit_is_never_served_and_the_next_run_replaces_it(self):
        self.server.enrol("station", role="reference")
        self.server.ok("POST", "readings", side_by_side("station") + side_by_side("a", gain=2) + side_by_side("b"))
        run, before = self.server.run()["run"], self.server.calibrations()
        self.server.stop()
        with closing(sqlite3.connect(self.data / "crowdcal.db")) as db, db:
            row, data, gain = db.execute("SELECT c.rowid, data, gain FROM calibration c JOIN sensor ON id = sensor_id "
                                         "WHERE name = 'a' ORDER BY outcome_id DESC").fetchone()
            damaged = bytearray(data)
            damaged[data.index(struct.pack(">d", gain)) + 1] ^= 0x10
            db.execute("UPDATE calibration SET data = ? WHERE rowid = ?", (damaged, row))
        self.start()
        self.assertIn(f'the calibration of "a" in run {run} is damaged', self.refusal("check", "--data", self.data))
        after = self.server.calibrations()
        self.assertEqual((after["a"]["status"], after["b"]), ("uncalibrated", before["b"]))
        self.assertRegex(self.server.ok("GET", "/metrics"), r"damaged_reads_total 1\b")

        self.edit_while_stopped("UPDATE run SET started_ms = 1; UPDATE campaign SET created_ms = 1")  # A run is due.
        self.start()
        eventually(lambda: self.server.calibrations()["a"]["gain"] == before["a"]["gain"])

    def test_a_newer_database_is_refused_and_left_as_it_is(self):
        self.edit_while_stopped("PRAGMA user_version = 1000")
        before = (self.data / "crowdcal.db").read_bytes()
        for words in (["serve", "--listen", "127.0.0.1:0"], ["check"], ["backup", self.copy]):
            self.assertIn("newer crowdcal", self.refusal(*words, "--data", self.data))
        self.assertEqual((self.data / "crowdcal.db").read_bytes(), before)

    @unittest.skipUnless(hasattr(resource, "prlimit"), "only Linux can limit another process")
    def test_exactly_what_was_acknowledged_is_kept_when_real_writes_start_to_fail(self):
        pid = self.server.process.pid
        limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (600_000, limits[1]))
        statuses = {f"s{k}": self.server.call("POST", "readings", side_by_side(f"s{k}")).status for k in range(60)}
        self.assertEqual(set(statuses.values()), {200, 503})
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
        statuses["after"] = self.server.call("POST", "readings", side_by_side("after")).status
        self.assertEqual(statuses["after"], 200)
        self.server.process.kill()
        self.server.process.wait()
        self.start()
        kept = {sensor for sensor, in self.server.export("sensor")}
        self.assertEqual(kept, {sensor for sensor, status in statuses.items() if status == 200})
        output_of(PROGRAM, "check", "--data", self.data)


class Monitoring(OperationsTest):
    def test_the_log_and_metrics_tell_of_requests_but_hold_nothing_that_clients_sent(self):
        self.server.stop()
        self.start(CROWDCAL_LOG_LEVEL="debug", CROWDCAL_LOG_FORMAT="json")
        token = self.server.enrol("private-name")
        for line in ("air lat=50.987654,lon=1.8,pm25=1", "air lat=50.987654,lon=999,pm25=1"):
            self.server.call("POST", f"/write?db=town&p={token}", line, token="")
        for path in (f"/{token}", f"sensors/{token}", f"/write?db={token}", "sensors/private-name"):
            self.server.call("GET", path)
        self.server.run()
        metrics = self.server.ok("GET", "/metrics")
        self.server.stop()
        self.assertNotRegex(self.server.log() + metrics, rf"{token}|{ADMIN}|50\.987654|private-name")

        lines = [json.loads(line) for line in self.server.log().splitlines()]
        self.assertEqual([line["status"] for line in lines if line.get("route") == "POST /write"], [204, 400])
        self.assertEqual([line["campaign"] for line in lines if line["message"] == "run 1 done"], ["town"])
        for sample in (
            'requests_total{route="POST /write",status="204"} 1',
            'requests_total{route="other",status="404"} 1',
            'request_duration_seconds_bucket{route="POST /write",le="+Inf"} 2',
            'rows_accepted_total{campaign="town"} 1',
            'rows_rejected_total{campaign="town"} 1',
        ):
            self.assertIn(f"\ncrowdcal_{sample}\n", metrics)
        manual = (ROOT / "docs/operations.md").read_text()
        self.assertEqual([name for name in re.findall(r"# TYPE crowdcal_(\w+)", metrics) if name not in manual], [])

    def test_the_metrics_token_opens_nothing_else(self):
        self.assertEqual(self.server.call("GET", "/metrics", token="").status, 401)
        self.server.stop()
        self.start(CROWDCAL_METRICS_TOKEN="for-prometheus")
        paths = ("/metrics", "readings", "/v1/campaigns")
        statuses = [self.server.call("GET", path, token="for-prometheus").status for path in paths]
        self.assertEqual(statuses, [200, 401, 401])
