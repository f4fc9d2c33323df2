"""The published methods, dictionaries and the sensed field, from the command line and from the server."""
import json
import math
import random
import tempfile
import unittest
from pathlib import Path

from commands import Commands, as_csv, rows_of
from harness import START, ServerTest

PIXELS = [(east, north) for east in range(6) for north in range(6)]
SETTINGS = {
    "quantities": {"dust": {"method": "spin-cal", "distance_m": 100, "window_s": 3600, "lambda": 10, "atoms": 2}}
}
GAINS = {f"bike-{k}": 4 + k / 4 for k in range(5)}


def position(pixel):
    return {"lat": round(50.95 + 0.01 * pixel[1], 2), "lon": round(1.86 + 0.01 * pixel[0], 2)}


def atoms(pixel):
    return {f"plume{k}": math.exp(-math.dist(pixel, source) ** 2 / 12) for k, source in enumerate(PIXELS[::5])}


def level(pixel, hour):
    return 0.3 * atoms(pixel)[f"plume{hour}"] + 0.2 * atoms(pixel)["plume6"]


def readings():
    """Two scenes in which no sensor meets another, so that only the dictionary can tie them."""
    rows = []
    for hour in range(2):
        pixels = random.Random(hour).sample(PIXELS, 24)
        for turn, pixel in enumerate(pixels):
            sensor = [*GAINS, "station"][turn % 6]
            value = 0.9 + GAINS[sensor] * level(pixel, hour) if sensor in GAINS else level(pixel, hour)
            rows.append({"sensor": sensor, "time": START + 3600 * hour + turn, "dust": value} | position(pixel))
    return rows


DICTIONARY = as_csv([position(pixel) | atoms(pixel) for pixel in PIXELS])


class Checks:
    def check_records(self, records):
        for record in records:
            self.assertEqual(record["status"], "inferred" if record["sensor"] in GAINS else "reference")
            self.assertAlmostEqual(record["gain"], GAINS.get(record["sensor"], 1), places=7)
        self.assertEqual(len(records), 6)

    def check_field(self, cells, scenes=2):
        self.assertEqual(len(cells), scenes * len(PIXELS))
        self.assertEqual(sum(int(cell["sensors"]) for cell in cells), scenes * 24)
        for cell in cells:
            pixel = round((float(cell["lon"]) - 1.86) * 100), round((float(cell["lat"]) - 50.95) * 100)
            hour = ["2026-03-02T08:00:00Z", "2026-03-02T09:00:00Z"].index(cell["time"])
            self.assertAlmostEqual(float(cell["value"]), level(pixel, hour), places=7)


class CommandLine(Commands, Checks, unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.write("atoms.csv", DICTIONARY)
        self.words = [
            "calibrate",
            self.write("readings.csv", as_csv(readings())),
            "--reference",
            "station",
            "--settings",
            self.write("settings.json", json.dumps(SETTINGS)),
        ]

    def test_a_dictionary_calibrates_and_fills_the_field(self):
        done = self.command(*self.words, "--dictionary", "atoms.csv", "--field", "field.csv", "--format", "json")
        self.check_records(json.loads(done.stdout)["calibrations"])
        self.check_field(rows_of((self.folder / "field.csv").read_text()))
        self.check_field(rows_of(self.command(*self.words, "--dictionary", "atoms.csv", "--field", "-").stdout))
        self.command(*self.words, "--dictionary", "atoms.csv", "--field", "field.geojson")
        self.check_field(
            [cell["properties"] for cell in json.loads((self.folder / "field.geojson").read_text())["features"]]
        )

    def test_without_one_the_field_has_only_what_calibrated_sensors_saw(self):
        cells = rows_of(self.command(*self.words, "--method", "in-cal", "--field", "-").stdout)
        self.assertEqual([cell["status"] for cell in cells], ["reference"] * 8)
        self.assertIn("not used", self.command(*self.words, "--method", "in-cal", "--dictionary", "atoms.csv").stderr)
        self.assertIn("built-in", self.command(*self.words).stderr)

    def test_faults_are_named_and_nothing_is_written(self):
        elsewhere = self.write("elsewhere.csv", "lat,lon,a\n10,10,1\n")
        self.assertIn("does not cover", self.refusal(*self.words, "--dictionary", elsewhere, "--field", "field.csv"))
        self.assertIn(
            "bad.csv: line 2",
            self.refusal(*self.words, "--dictionary", self.write("bad.csv", "lat,lon,a\n1,2,x\n1,3,1\n")),
        )
        self.assertIn('"datasheet"', self.refusal(*self.words, "--method", "acin-cal"))
        self.assertIn("is an input", self.refusal(*self.words, "--dictionary", "atoms.csv", "--field", "atoms.csv"))
        self.assertIn("a file each", self.refusal(*self.words, "--calibrated", "field.csv", "--field", "./field.csv"))
        self.assertEqual(list(self.folder.glob("*field*")), [])
        self.assertEqual((self.folder / "atoms.csv").read_text(), DICTIONARY)

    def test_reproduce_tells_the_methods_apart(self):
        self.command("reproduce", "dust-meeting", "--draws", "0.05", "--out", ".")
        rows = rows_of((self.folder / "dust-meeting.csv").read_text())
        success = {row["method"]: row["success"] for row in rows if row["meeting"] == "0"}
        self.assertEqual([success[method] for method in ("in-cal", "acin-cal", "spin-cal")], ["0", "1", "1"])


class Served(Checks, ServerTest):
    settings = SETTINGS
    path = "quantities/dust/dictionary"

    def test_an_uploaded_dictionary_is_kept_and_used(self):
        self.server.enrol("station", role="reference")
        self.server.ok("POST", "readings", readings())
        self.assertEqual(self.server.ok("PUT", self.path, DICTIONARY), {"rows": 36, "atoms": 8})
        self.server.ok("PUT", "", SETTINGS | {"every_s": 900})
        self.server.stop()
        self.start()
        self.assertEqual(self.server.run()["state"], "done")
        self.check_records(self.server.calibrations().values())
        self.check_field(rows_of(self.server.ok("GET", "field")))
        later = self.server.ok("GET", f"field?quantity=dust&from={START + 3600}&format=geojson")
        self.check_field([cell["properties"] for cell in later["features"]], scenes=1)

        self.server.ok("PUT", self.path, "lat,lon,a\n10,10,1\n")
        self.assertIn("does not cover", json.dumps(self.server.run()))
        self.server.ok("DELETE", self.path)
        self.assertIn("built-in", json.dumps(self.server.run()))

    def test_refusals(self):
        token = self.server.enrol("bike-0")
        self.server.ok("PUT", self.path, "lat,lon,a\n10,10,1\n")
        for status, method, path, body in [
            (400, "PUT", self.path, "lat,lon,a\n1,2,x"),
            (404, "PUT", "quantities/ozone/dictionary", DICTIONARY),
            (404, "GET", "quantities/ozone/dictionary", None),
            (404, "DELETE", "quantities/ozone/dictionary", None),
            (404, "GET", "field?quantity=ozone", None),
            (400, "GET", "field?form=csv", None),
            (404, "GET", "field?run=9", None),
        ]:
            self.assertEqual(self.server.call(method, path, body).status, status, path)
            self.assertEqual(self.server.call(method, path, body, token=token).status, 403, path)
        self.assertEqual(self.server.ok("GET", self.path), "lat,lon,a\n10,10,1\n")
        self.assertEqual(self.server.ok("GET", "field"), "quantity,time,lat,lon,value,sensors,status\n")
