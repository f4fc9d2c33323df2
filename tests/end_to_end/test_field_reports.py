"""Things that went wrong on other sensing platforms, each tried here on an input of our own."""
import base64
import json
import random
import time
from datetime import datetime

from harness import START, ServerTest, side_by_side


def airrohr(**values):
    return {
        "esp8266id": "4242",
        "software_version": "NRZ-2024-135",
        "sensordatavalues": [{"value_type": name, "value": value} for name, value in values.items()],
    }


class FieldReports(ServerTest):
    settings = {
        "quantities": {"pm25": {"aliases": ["SDS_P2", "pm2.5"], "valid_range": [0, 999]}},
        "aliases": {"sensor": ["bike"]},
    }

    def test_sensors_without_a_fix_do_not_meet(self):
        self.server.enrol("station", role="reference")
        for sensor, nowhere in (("station", 0), ("weak", 0), ("airrohr", -200)):
            self.assertEqual(
                self.server.ok("POST", "readings", side_by_side(sensor, lat=nowhere, lon=nowhere))["accepted"], 288
            )
        self.assertEqual(self.server.run()["outcomes"][0]["rendezvous"], 0)
        weak = self.server.ok("GET", "sensors/weak")
        self.assertEqual((weak["share_without_fix"], weak["statuses"][0]["status"]), (1, "uncalibrated"))

    def test_rows_with_impossible_times_are_each_given_a_reason(self):
        times = [
            "2026-00-10T08:00:00Z",
            "2080-01-06T00:00:00Z",
            "1970-01-01T00:00:12Z",
            START * 1000,
            time.time() + 90_000,
            START,
        ]
        receipt = self.server.ok("POST", "readings", [{"sensor": "a", "time": t, "pm25": 1} for t in times])
        self.assertEqual((receipt["accepted"], receipt["rejected"]), (1, 5))
        self.assertEqual([(e["row"], e["field"]) for e in receipt["errors"]], [(row, "time") for row in range(1, 6)])
        self.assertIn("milliseconds", receipt["errors"][3]["message"])

    def test_local_time_is_never_taken_for_utc(self):
        rows = "sensor,time,pm25\na,2026-03-02 15:00,1"
        self.assertIn("zone", self.server.call("POST", "readings", rows).text)
        self.assertEqual(self.server.export("time"), [])
        self.server.ok("POST", "readings?zone=Asia/Ho_Chi_Minh", rows)
        self.assertEqual(self.server.export("time"), [("2026-03-02T08:00:00Z",)])

    def test_any_order_and_repetition_gives_the_same_readings_and_calibration(self):
        rows = side_by_side("station") + side_by_side("bike", offset=4, gain=1.5)
        shuffled = random.Random(1).sample(rows * 2, 2 * len(rows))
        exports = []
        for batches in ([rows], [shuffled[k : k + 100] for k in range(0, len(shuffled), 100)]):
            self.server.ok("DELETE", "")
            self.server.ok("PUT", "", self.settings)
            self.server.enrol("station", role="reference")
            for batch in batches:
                self.assertEqual(self.server.ok("POST", "readings", batch)["accepted"], len(batch))
            self.server.run()
            exports.append(self.server.export("sensor", "time", "pm25", "pm25_calibrated"))
        self.assertEqual(exports[0], exports[1])
        self.assertAlmostEqual(self.server.calibrations()["bike"]["gain"], 1.5, places=4)

    def test_the_newest_reading_is_not_the_last_upload(self):
        for moment in (START, START - 86_400):
            self.server.ok("POST", "readings", {"sensor": "a", "time": moment, "pm25": 1})
        self.assertEqual(self.server.ok("GET", "sensors/a")["newest_reading"], "2026-03-02T08:00:00Z")

    def test_one_nan_costs_nothing_else(self):
        rows = [
            {"sensor": "a", "time": START + k, "pm25": value, "rh": 60} for k, value in enumerate([1, float("nan"), 3])
        ]
        self.server.ok("POST", "readings", rows)
        self.assertEqual(self.server.export("pm25", "rh"), [("1", "60"), ("", "60"), ("3", "60")])

    def test_a_repeated_key_does_not_lose_a_value_silently(self):
        answer = self.server.call("POST", "readings", f'{{"sensor": "a", "time": {START}, "pm25": 1, "pm25": 2}}')
        self.assertEqual((answer.status, answer.json()["errors"][0]["field"]), (422, "pm25"))

    def test_saturated_values_are_kept_but_not_corrected(self):
        self.server.ok("POST", "readings", {"sensor": "a", "time": START, "pm25": 999.9})
        self.assertEqual(self.server.export("pm25", "pm25_calibrated"), [("999.9", "")])

    def test_the_token_names_an_airrohr_whatever_its_chip(self):
        tokens = {name: self.server.enrol(name, lat=50.9, lon=1.8) for name in ("north", "south", "west")}
        report = airrohr(
            SDS_P1="14.20",
            SDS_P2="8.40",
            BME280_humidity="nan",
            GPS_lat="-200.000000",
            GPS_lon="-200.000000",
            signal="-78 dBm",
        )
        password = "Basic " + base64.b64encode(f"any:{tokens['north']}".encode()).decode()
        self.server.ok("POST", "airrohr", report, "", {"Authorization": password})
        self.server.ok("POST", f"airrohr?token={tokens['south']}", report, "")
        self.server.ok(
            "POST",
            "/write?db=town",
            "feinstaub,node=esp8266-4242 SDS_P2=8.40,pm10=14.20",
            tokens["west"],
            {"Content-Type": "application/x-www-form-urlencoded"},
        )
        self.assertEqual(
            self.server.export("sensor", "lat", "pm25", "pm10"), [(name, "", "8.4", "14.2") for name in tokens]
        )
        for (moment,) in self.server.export("time"):
            self.assertAlmostEqual(
                datetime.fromisoformat(moment.replace("Z", "+00:00")).timestamp(), time.time(), delta=120
            )
        self.assertEqual(self.server.ok("GET", "sensors/north")["share_without_fix"], 0)

    def test_different_firmwares_names_reach_one_quantity(self):
        self.server.ok("POST", "readings", {"bike": "a", "time": START, "pm2.5": 1})
        self.server.ok("POST", "readings", f"Bike;Time;SDS_P2\nb;{START};2,5")
        self.server.ok("POST", "/write?db=town", "air,bike=c pm2.5=3")
        self.assertEqual(self.server.export("sensor", "pm25"), [("a", "1"), ("b", "2.5"), ("c", "3")])

    def test_the_organiser_sees_why_a_rider_is_missing(self):
        tokens = {name: self.server.enrol(name) for name in ("clock", "garbled", "silent")}
        self.server.call("POST", "readings", {"time": 12, "pm25": 1}, tokens["clock"])
        self.server.call("POST", "readings", "[{", tokens["garbled"])
        self.server.call("POST", "readings", {"sensor": "stranger", "time": 12, "pm25": 1})
        self.assertEqual(
            [(s["sensor"], s["rejected"]) for s in self.server.ok("GET", "sensors")["unknown"]], [("stranger", 1)]
        )
        self.server.stop()
        self.start()
        clock, garbled, silent = self.server.ok("GET", "sensors")["sensors"]
        self.assertEqual((clock["rejected"], clock["last_rejection"]["field"]), (1, "time"))
        self.assertIn("clock", clock["last_rejection"]["message"])
        self.assertIn("line 1", garbled["last_rejection"]["message"])
        self.assertIsNotNone(garbled["last_contact"])
        self.assertIsNone(silent["last_contact"])

    def test_a_workshop_enrols_from_one_spreadsheet_and_posts_from_one_address(self):
        roster = "\ufeffSensor;Model;Rider\r\n" + "".join(f"bike-{k};SPS30;x\r\n" for k in range(200))
        for entry in self.server.ok("POST", "sensors", roster)["sensors"]:
            self.server.ok("POST", "readings", {"time": START, "pm25": 1}, entry["token"])
        self.assertEqual(len(set(self.server.export("sensor"))), 200)

    def test_a_name_stays_text_in_exports(self):
        name = '=HYPERLINK("x"),<b>'
        self.server.ok("POST", "readings", {"sensor": name, "time": START, "pm25": -1, "@sum": 2})
        self.assertEqual(self.server.export("sensor", "pm25", "'@sum"), [("'" + name, "-1", "2")])
        features = json.loads(self.server.call("GET", "readings?format=geojson").text)["features"]
        self.assertEqual(features[0]["properties"]["sensor"], name)
