"""This version opens the database of every earlier one whole."""
import csv
import json
import math
import shutil
import sqlite3
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from fixture import FIXTURES, ROOM, merge
from harness import PROGRAM, START, Server, output_of


class Fixtures(unittest.TestCase):
    def assert_holds(self, found, recorded, place):
        """A later version may add keys and columns, and its corrections may differ in their last bits."""
        if isinstance(recorded, dict):
            for key, value in recorded.items():
                self.assertIn(key, found, place)
                self.assert_holds(found[key], value, f"{place}/{key}")
        elif isinstance(recorded, list):
            self.assertEqual(len(found), len(recorded), place)
            for index, pair in enumerate(zip(found, recorded)):
                self.assert_holds(*pair, f"{place}/{index}")
        elif found != recorded:
            is_worked_out = place.endswith("_calibrated") or "/correction/" in place
            self.assertTrue(is_worked_out and math.isclose(float(found), float(recorded), rel_tol=1e-12),
                            f"{place} is {found!r}, not {recorded!r}")

    def assert_serves(self, server, served):
        for path, recorded in served.items():
            found = server.ok("GET", path)
            if isinstance(found, str):
                found, recorded = (list(csv.DictReader(lines)) for lines in (found.splitlines(), recorded))
            self.assert_holds(found, recorded, path)

    def assert_goes_on(self, server, tokens):
        def status(sensor, token):
            reading = {"sensor": sensor, "time": START, "pm25": 1}
            return server.call("POST", "readings", reading, token=tokens[token]).status

        self.assertEqual([status("bo", "bo"), status("ann", "bo"), status("gone", "gone")], [200, 403, 401])
        self.assertEqual([status("station", "gateway"), status("gone", "gateway")], [200, 422])
        self.assertEqual([server.call("POST", "join", {}, token=tokens["code"]).status for _ in "12"], [201, 403])
        erased = {"microphone": "h", "event": "clap 39", "time": 1}
        self.assertEqual(server.call("POST", f"{ROOM}/arrivals", erased).status, 422)
        server.run()
        self.assertGreater(server.ok("GET", "sensors/cy/calibration")["calibrations"][0]["run"], 3)

    def test_each_serves_what_it_did_and_goes_on(self):
        fixtures = list(FIXTURES.glob("schema-*"))
        self.assertTrue(fixtures)
        for fixture in fixtures:
            with self.subTest(fixture.name), tempfile.TemporaryDirectory() as folder:
                record = json.loads((fixture / "served.json").read_text(encoding="utf-8"))
                shutil.copytree(fixture, f"{folder}/data")
                with closing(sqlite3.connect(Path(folder) / "data/crowdcal.db")) as db:
                    for table, in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
                        self.assertTrue(db.execute(f"SELECT * FROM {table}").fetchone(), f"{table} is empty")
                server = Server(folder)
                try:
                    self.assert_serves(server, record["served"])
                    server = merge(folder, server)
                    self.assert_serves(server, record["served"])
                    self.assert_goes_on(server, record["tokens"])
                    self.assertIn("is sound", output_of(PROGRAM, "check", f"{folder}/data"))
                finally:
                    server.stop()
