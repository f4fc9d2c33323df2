"""The public feed, as somebody who wants to find a volunteer would read it, and the report."""
import csv
import io
import math
import re
import time

from harness import PROGRAM, START, ServerTest, eventually, output_of, side_by_side

DAY = 86400
HIGH_STREET = [(0, 0), (4000, 0)]
LONE_ROUTE = [(1000, 3000), (1000, 0), (2500, 0), (2500, -3000)]
CROWD = {"ann": 1.5, "bo": 0.8, "cy": 1.2}


def place(east, north):
    return {"lat": 50.95 + north / 111195, "lon": 1.86 + east / 70050}


def ride(sensor, corners, gain=1, start=START + 3 * DAY, level=20):
    spots = [
        (x0 + (x1 - x0) * step / steps, y0 + (y1 - y0) * step / steps)
        for (x0, y0), (x1, y1) in zip(corners, corners[1:])
        for steps in [round(math.dist((x0, y0), (x1, y1)) / 50)]
        for step in range(steps)
    ]
    reading = {"sensor": sensor, "pm25": gain * level}
    return [reading | {"time": start + 10 * k} | place(*spot) for k, spot in enumerate(spots)]


def holds(cell, spot):
    return all(
        float(cell[low]) <= spot[axis] <= float(cell[high])
        for axis, low, high in (("lat", "south", "north"), ("lon", "west", "east"))
    )


class Town(ServerTest):
    settings = {"quantities": {"pm25": {"unit": "ug/m3"}}}

    def setUp(self):
        """Everybody is calibrated beside the station. Then three ride the high street, and one comes from a farm."""
        super().setUp()
        self.server.enrol("station", role="reference", lat=50.95, lon=1.86)
        self.tokens = {sensor: self.server.enrol(sensor) for sensor in (*CROWD, "lone")}
        self.lone = ride("lone", LONE_ROUTE, 2)
        readings = side_by_side("station") + side_by_side("lone", gain=2) + self.lone
        for sensor, gain in CROWD.items():
            readings += side_by_side(sensor, gain=gain) + ride(sensor, HIGH_STREET, gain)
        self.server.ok("POST", "readings", readings)

    def cells(self, query=""):
        return list(csv.DictReader(io.StringIO(self.server.ok("GET", "public/cells" + query, token=""))))

    def publish(self):
        self.server.ok("PUT", "publication", {})
        return eventually(self.cells)

    def publish_a_later_day(self, day=5):
        """Days go out in order, so once this one has, every earlier one has had its turn."""
        for sensor, gain in CROWD.items():
            self.server.ok("POST", "readings", ride(sensor, HIGH_STREET, gain, START + day * DAY))
        self.server.run()
        eventually(lambda: self.cells(f"?from={START + day * DAY}"))
        return self.cells(f"?to={START + day * DAY}")


class PublicFeed(Town):
    def test_it_is_off_until_turned_on_and_then_says_nothing_of_the_campaign(self):
        self.server.run()
        for _ in range(2):
            for route in ("public", "public/cells"):
                off = self.server.call("GET", route, token="")
                self.assertEqual(off.status, 404)
                self.assertEqual(off.text, self.server.call("GET", f"/v1/campaigns/other/{route}", token="").text)
            self.publish()
            self.server.ok("DELETE", "publication")

    def test_a_lone_riders_home_and_route_cannot_be_read(self):
        # Sensors that join by a code and shadow the rider are no crowd.
        code = self.server.ok("POST", "tokens", {"kind": "join"})["token"]
        for _ in range(2):
            shadow = self.server.ok("POST", "join", token=code)["sensor"]
            self.server.ok("POST", "readings", side_by_side(shadow) + ride(shadow, LONE_ROUTE))
        cells = self.publish()

        self.assertEqual(self.server.calibrations()["lone"]["status"], "absolute")
        self.assertGreater(len(cells), 8)
        for cell in cells:
            self.assertTrue(float(cell["south"]) <= 50.95 <= float(cell["north"]), "a cell off the high street")
            self.assertAlmostEqual(float(cell["value"]), 20, delta=0.1)
        # Where the rider shared the high street, nothing but its place tells a cell from the others.
        shared = [cell for cell in cells if any(holds(cell, spot) for spot in self.lone)]
        self.assertTrue(0 < len(shared) < len(cells))
        self.assertEqual(list(cells[0]), "quantity,unit,from,to,south,west,north,east,value,sd,status,kind".split(","))
        self.assertEqual(
            {(cell["from"], cell["to"], cell["status"]) for cell in cells},
            {("2026-03-05T08:00:00Z", "2026-03-05T09:00:00Z", "absolute")},
        )
        self.assertFalse([cell for cell in cells for end in HIGH_STREET if holds(cell, place(*end))])
        self.assertEqual(len(self.server.ok("GET", "public/cells?format=geojson", token="")["features"]), len(cells))
        for route in ("map", "network", "field", "readings", "sensors/lone/peers", "runs/1/report"):
            self.assertEqual(self.server.call("GET", route, token="").status, 401)
        for route in ("map", "network", "sensors/ann/peers", "sensors/lone/participation"):
            self.assertEqual(self.server.call("GET", route, token=self.tokens["ann"]).status, 403)

    def test_a_stranger_with_a_join_code_cannot_feel_for_the_lone_rider(self):
        # Each made-up value names its place, so the range that the fit used would say where the two met.
        code = self.server.ok("POST", "tokens", {"kind": "join"})["token"]
        strangers, answers = [], []
        for north in (2000, 9000):
            strangers.append(self.server.ok("POST", "join", token=code))
            track = ride(strangers[-1]["sensor"], [(-500, north), (2500, north)], start=START + 3 * DAY - 100)
            self.server.ok("POST", "readings", [row | {"pm25": 100 + k} for k, row in enumerate(track)])
        run = self.server.run()["run"]
        for name, token in ((one["sensor"], one["token"]) for one in strangers):
            own = f"sensors/{name}"
            told = [self.server.ok("GET", f"{own}/calibration{part}", token=token) for part in ("", "/history")]
            told.append(self.server.ok("GET", own, token=token)["statuses"])
            for route in ("readings", f"readings?run={run}"):
                rows = csv.DictReader(io.StringIO(self.server.ok("GET", route, token=token)))
                told.append([(row["pm25_calibrated"], row["pm25_status"]) for row in rows])
            answers.append(str(told).replace(name, ""))
        self.assertEqual(answers[0], answers[1])
        self.assertIn("once the organiser has approved it", answers[0])

        name, token = strangers[0]["sensor"], strangers[0]["token"]
        met = self.server.calibrations()[name]["fitted_range"]
        self.assertIsNotNone(met)
        self.server.ok("PATCH", "sensors", [{"sensor": name}])
        record = self.server.ok("GET", f"sensors/{name}/calibration", token=token)["calibrations"][0]
        self.assertEqual(record["fitted_range"], met)

    def test_a_day_stays_frozen_through_late_readings_new_rules_and_a_restart(self):
        cells = self.publish()
        self.server.ok("POST", "readings", ride("lone", HIGH_STREET, 2, START + 3 * DAY + 2000, level=50))
        self.server.ok("DELETE", "publication")
        self.server.ok("PUT", "publication", {"cell_m": 400, "period_s": 7200})
        self.server.stop()
        self.start()
        self.assertEqual(self.publish_a_later_day(), cells)
        self.assertEqual(self.cells(f"?from={START + 3 * DAY - 1}&to={START + 3 * DAY + 1}"), cells)

    def test_erasure_withdraws_whole_cells_and_nothing_takes_their_place(self):
        cells = self.publish()
        self.server.ok("DELETE", f"readings?to={START + 3600}", token=self.tokens["lone"])
        self.assertEqual(self.cells(), cells)
        self.server.ok("DELETE", "readings", token=self.tokens["lone"])
        left = self.cells()
        self.assertTrue(0 < len(left) < len(cells))
        self.assertEqual(left, [cell for cell in cells if not any(holds(cell, spot) for spot in self.lone)])
        self.assertEqual(self.publish_a_later_day(), left)
        self.assertEqual(self.server.ok("GET", "sensors/lone/peers")["points"], [])

    def test_a_day_waits_for_its_delay(self):
        yesterday = (int(time.time()) // DAY - 1) * DAY + 3600
        for sensor, gain in CROWD.items():
            for start in (yesterday, yesterday - 5 * DAY):
                self.server.ok("POST", "readings", ride(sensor, HIGH_STREET, gain, start))
        self.server.ok("PUT", "publication", {"delay_s": 2 * DAY})
        eventually(lambda: self.cells(f"?from={yesterday - 5 * DAY}"))
        self.server.run()
        self.assertEqual(self.cells(f"?from={yesterday}"), [])

    def test_only_a_fixed_sensor_can_opt_in_and_it_can_opt_out_again(self):
        self.assertEqual(self.server.call("PUT", "sensors/ann/shown-alone", token=self.tokens["ann"]).status, 409)
        self.server.ok("PUT", "sensors/station/shown-alone")
        self.publish()
        fixed = [cell for cell in self.publish_a_later_day() if cell["kind"] == "fixed"]
        self.assertEqual(len(fixed), 48)
        self.assertGreater(float(fixed[0]["north"]) - float(fixed[0]["south"]), 0.0089)
        self.server.ok("DELETE", "sensors/station/shown-alone")
        self.assertEqual({cell["kind"] for cell in self.cells()}, {"crowd"})

    def test_rules_below_the_floor_are_refused_by_name(self):
        for key, value in {"min_sensors": 2, "cell_m": 10, "delay_s": 0, "trim_m": 0, "period_s": 7000, "k": 3}.items():
            answer = self.server.call("PUT", "publication", {key: value})
            self.assertEqual(answer.status, 400)
            self.assertIn(key, answer.json()["detail"])
        self.assertIsNone(self.server.ok("GET", "publication"))


class Report(Town):
    def test_the_server_and_the_command_give_one_page_without_positions(self):
        self.server.ok("POST", "readings", side_by_side("<script>alert(1)</script>", gain=3))
        served = self.server.ok("GET", f"runs/{self.server.run()['run']}/report")
        readings, report = self.folder / "readings.csv", self.folder / "report.html"
        readings.write_text(self.server.ok("GET", "readings"))
        output_of(PROGRAM, "calibrate", readings, "--quantity", "pm25", "--reference", "station", "--report", report)
        for page in (served, report.read_text()):
            self.assertRegex(page, r"<td>ann</td><td>absolute</td><td class=n>1\.50")
            self.assertIn("&#60;script&#62;alert(1)", page)
            self.assertEqual(page.count("<svg"), 3)
            self.assertEqual(re.findall(r"<script|src=|href=|url\(|50\.9\d|2026-03", page), [])
        self.assertEqual(self.server.call("GET", "runs/99/report").status, 404)
