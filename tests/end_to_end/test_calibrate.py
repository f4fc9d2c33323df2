"""crowdcal calibrate, on readings whose truth is known."""
import gzip
import json
import os
import pty
import subprocess
import tempfile
import unittest
from pathlib import Path

from commands import Commands, as_csv, rows_of
from harness import PROGRAM, side_by_side

READINGS = side_by_side("station") + side_by_side("bike", 3, 1.5) + side_by_side("=cart", -2, 0.5)


class Calibrate(Commands, unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.write("r.csv", as_csv(READINGS))

    def records(self, *words, **options):
        records = json.loads(self.command("calibrate", *words, "--format", "json", **options).stdout)["calibrations"]
        return {record["sensor"]: record | {"computed_at": None} for record in records}

    def test_every_format_gives_the_true_line(self):
        bike = self.records("--reference", "station", "r.csv")["bike"]
        self.assertEqual(bike["status"], "absolute")
        self.assertAlmostEqual(bike["correction"]["intercept"] + bike["correction"]["slope"] * 33, 20, places=3)

        flat = rows_of(self.command("calibrate", "r.csv", "--reference", "station", "--format", "csv").stdout)
        self.assertEqual([row["sensor"] for row in flat], ["'=cart", "bike", "station"])
        self.assertEqual(float(flat[1]["gain"]), bike["gain"])

        table = self.command("calibrate", "r.csv", "--reference", "station").stdout
        self.assertRegex(table, r"\nbike +absolute +3\.000 .* 1\.500 ")
        self.assertIn("3 sensors: 1 reference, 2 absolute", table)

    def test_a_role_finds_its_quantities_in_any_letter_case(self):
        self.write("two.csv", as_csv([reading | {"no2": reading["pm25"]} for reading in READINGS]))
        self.write("roster.csv", "sensor,role,quantities\nstation,reference,pm25;NO2;o3\n")
        done = self.command("calibrate", "two.csv", "--sensors", "roster.csv", "--format", "csv")
        statuses = {row["quantity"]: row["status"] for row in rows_of(done.stdout) if row["sensor"] == "station"}
        self.assertEqual(statuses, {"pm25": "reference", "no2": "reference"})
        self.assertIn('names "o3", which no reading has', done.stderr)

    def test_a_file_alone_is_enough(self):
        done = self.command("calibrate", "r.csv", "--format", "json")
        for words in ('each column of numbers: "pm25"', "150 m", "warning: no sensor is a reference"):
            self.assertIn(words, done.stderr)
        self.assertNotIn("\x1b", done.stderr)
        self.assertLessEqual({"evidence", "advice", "notes", "warnings"}, set(json.loads(done.stdout)["quantities"][0]))

    def test_the_form_of_the_input_changes_nothing(self):
        clean = self.records("r.csv", "--reference", "station")
        saved = "\ufeffRides\r\n\r\n" + as_csv(READINGS[::-1]).replace(",", ";").replace(".", ",").replace("\n", "\r\n")
        for files in ([self.write("saved.csv", saved)], [self.write("r.gz", gzip.compress(as_csv(READINGS).encode()))],
                      [self.write("a.json", json.dumps(READINGS[:400])),
                       self.write("b.csv", as_csv(READINGS[300:]).replace("pm25", "PM25"))]):
            self.assertEqual(self.records(*files, "--reference", "station"), clean)
        roster = self.write("roster.csv", "sensor,role\nstation,reference\n")
        self.assertEqual(self.records("-", "--sensors", roster, stdin=as_csv(READINGS)), clean)

    def test_calibrated_keeps_every_row_in_its_place(self):
        rows = sorted(READINGS, key=lambda row: -row["time"])
        for place in (0, 10, 11, len(rows) + 3):
            rows.insert(place, READINGS[0] | {"time": 5})
        rows[20] = rows[20] | {"pm25": ""}
        self.write("mixed.csv", as_csv(rows))
        done = self.command("calibrate", "mixed.csv", "--reference", "station", "--calibrated", "out.csv")
        self.assertIn("4 of 868 rows could not be read", done.stderr)
        truth = {row["time"]: row["pm25"] for row in side_by_side("station")}
        for sent, written in zip(rows, rows_of((self.folder / "out.csv").read_text()), strict=True):
            self.assertEqual(written["pm25_status"] == "rejected", sent["time"] == 5)
            if sent["time"] == 5 or sent["pm25"] == "":
                self.assertEqual(written["pm25_calibrated"], "")
            else:
                self.assertEqual(float(written["pm25"]), sent["pm25"])
                self.assertAlmostEqual(float(written["pm25_calibrated"]), truth[sent["time"]], places=3)

    def test_long_form_is_corrected_with_the_covariate_of_its_other_row(self):
        wide = [row | {"rh": 40 + k * 13 % 55} for k, row in enumerate(READINGS)]
        wide = [row | {"pm25": row["pm25"] * (1 if row["sensor"] == "station" else row["rh"] / 60)} for row in wide]
        long = [{key: row[key] for key in ("sensor", "time", "lat", "lon")} | {"parameter": name, "value": row[name]}
                for row in wide for name in ("pm25", "rh")]
        self.write("s.json", json.dumps({"quantities": {"pm25": {"covariates": ["rh"]}}}))

        def corrected(rows):
            done = self.command("calibrate", self.write("in.csv", as_csv(rows)), "--reference", "station",
                                "--settings", "s.json", "--calibrated", "-")
            return [row["pm25_calibrated"] for row in rows_of(done.stdout)]

        self.assertEqual(corrected(long)[::2], corrected(wide))

    def test_mistakes_name_their_cause(self):
        self.write("s.json", '{"quantities": {"pm25": {"distanse_m": 1}}}')
        self.write("roles.csv", "sensor,role,quantities\nstation,reference,pm2\n")
        self.write("local.csv", "sensor,time,pm25\na,2026-03-02 08:00,1\n")
        for words, cause in ((["r.csv", "--reference", "staton"], '"staton" matches no sensor'),
                             (["r.csv", "--quantity", "no2"], 'no reading has a value named "no2"'),
                             (["r.csv", "--settings", "s.json"], '"distanse_m"'),
                             (["r.csv", "--calibrated", "./r.csv"], "is an input"),
                             (["r.csv", "--distance", "nan"], "--distance: nan is not a number"),
                             (["r.csv", "--sensors", "roles.csv"], 'role of "station" names "pm2"'),
                             (["local.csv", "--calibrated", "out.csv"], "--zone UTC"),
                             (["absent.csv"], "cannot read absent.csv")):
            self.assertIn(cause, self.refusal("calibrate", *words))
        self.assertEqual(sorted(os.listdir(self.folder)), ["local.csv", "r.csv", "roles.csv", "s.json"])

    def test_a_terminal_sees_progress(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([PROGRAM, "calibrate", self.folder / "r.csv"], stdout=subprocess.DEVNULL, stderr=terminal,
                       check=True, timeout=60)
        self.assertIn(b"0% reading", os.read(screen, 4096))
