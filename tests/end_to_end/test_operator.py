"""The commands that work against a running server."""
import http.server
import json
import re
import shlex
import threading

from commands import Commands, as_csv, rows_of
from harness import ADMIN, ROOT, START, ServerTest, side_by_side

# For each recipe in the docs: a file of that shape, and what its row must become.
EXPORTS = {
    "sensor-community-sds011.csv": (
        "sensor_id;sensor_type;location;lat;lon;timestamp;P1;durP1;P2\n"
        "77;SDS011;9;48.120;-1.600;2026-03-02T08:00:00;30.50;;12.25\n",
        {"sensor": "77", "lat": "48.12", "pm10": "30.5", "pm25": "12.25"}),
    "sensor-community-madavi.csv": (
        "Time;a;b;c;d;e;f;SDS_P1;SDS_P2;Temp;Humidity;Signal\n2026/03/02 08:00:00;;;;;;;30.50;12.25;;;6.50;81.00;-60\n",
        {"sensor": "balcony", "pm10": "30.5", "pm25": "12.25", "temperature": "6.5", "humidity": "81"}),
    "purpleair-download-tool.csv": (
        "time_stamp,temperature,pm2.5_cf_1,pm10.0_cf_1\n2026-03-02T08:00:00Z,44,12.25,30.5\n",
        {"sensor": "159965", "lat": "37.54", "pm25": "12.25", "temperature_f": "44"}),
    "openaq-legacy.csv": (
        'location,utc,local,parameter,value,latitude,longitude,attribution\n'
        'Quay,2026-03-02T08:00:00.000Z,2026-03-02T09:00:00+01:00,pm25,7,48.1,-1.6,"[{""a"":1,""b"":2}]"\n',
        {"sensor": "Quay", "lon": "-1.6", "pm25": "7"}),
    "airnowtech-hourly.csv": (
        "Site,Param,POC,Date (UTC),Time (UTC),Date (LST),Time (LST),Value\n"
        "Mill Road,NO2,1,3/2/2026,8:00,3/2/2026,3:00,14\n",
        {"sensor": "Mill Road", "no2": "14"}),
    "epa-example-sensor.csv": (
        "\ufeffUnit 4\n(UTC-05:00)\n\nTime,PM2.5 (µg/m³),RH (%),Inlet\n3/2/2026 3:00,5.5,90,Open\n",
        {"sensor": "toco-01", "pm25": "5.5", "humidity": "90"}),
}


class Operator(Commands, ServerTest):
    def setUp(self):
        super().setUp()
        self.variables = {"CROWDCAL_SERVER": self.server.url, "CROWDCAL_TOKEN": ADMIN}

    def test_a_variable_stands_for_a_flag_of_its_own_command(self):
        self.command("create", "city", CROWDCAL_CREATE_QUANTITY="no2", CROWDCAL_EXPORT_FORMAT="no such format")
        self.assertRegex(self.command("status").stdout, r"\ncity +no2 ")
        roster = self.write("roster.csv", "sensor\nbike\n")
        self.assertNotIn("bike,", self.command("enrol", "city", roster, CROWDCAL_ENROL_NO_TOKENS="1").stdout)
        self.assertIn("bike,", self.command("enrol", "city", roster, CROWDCAL_ENROL_NO_TOKENS="0").stdout)
        self.assertIn("FeatureCollection", self.command("export", "city", CROWDCAL_EXPORT_FORMAT="geojson").stdout)
        done = self.command("export", "city", "--format", "csv", CROWDCAL_EXPORT_FORMAT="geojson")
        self.assertRegex(done.stdout, "^sensor,")

    def test_a_campaign_from_start_to_export(self):
        self.command("create", "city", "--quantity", "pm25")
        roster = "Sensor;Role;Rider\nstation;reference;\n" + "".join(f"bike {k};;someone\n" for k in range(200))
        self.command("enrol", "city", self.write("roster.csv", roster), "--output", "tokens.csv")
        tokens = {row["sensor"]: row["token"] for row in rows_of((self.folder / "tokens.csv").read_text())}
        self.assertEqual(len(set(tokens.values())), 201)
        self.assertEqual((self.folder / "tokens.csv").stat().st_mode & 0o777, 0o600)
        self.assertIn("exists", self.refusal("enrol", "city", "roster.csv", "--output", "tokens.csv"))
        self.command("enrol", "city", self.write("swap.csv", "sensor,model\nbike 7,SPS30\n"), "--no-tokens")

        self.command("import", "city", self.write("station.json", json.dumps(side_by_side("station"))))
        self.write("bike.csv", as_csv(side_by_side("bike 7", offset=3, gain=2)))
        self.assertIn("403", self.refusal("import", "city", "bike.csv", CROWDCAL_TOKEN=tokens["bike 8"]))
        done = self.command("import", "city", "bike.csv", CROWDCAL_TOKEN=tokens["bike 7"])
        self.assertIn("imported 288 rows", done.stdout)

        self.assertRegex(self.command("run", "city").stdout, r"(?s)Run \d+ finished.*576 readings.*bike 7 +station")
        self.assertRegex(self.command("status").stdout, r"\ncity +pm25 +201 .* 576 ")
        status = self.command("status", "city", "bike 7", "bike 8").stdout
        self.assertRegex(status, r"\nbike 7 +absolute .* 288 +0 +0%\nbike 8 +uncalibrated .*token is for the sensor")

        self.command("export", "city", "--sensor", "bike 7", "--to", "2026-03-02T09:10:00+01:00", "--output", "out.csv")
        (row,) = rows_of((self.folder / "out.csv").read_text())
        self.assertAlmostEqual(float(row["pm25_calibrated"]), 10, places=3)
        self.assertEqual(len(json.loads(self.command("export", "city", "--format", "geojson").stdout)["features"]), 576)

    def test_create_leaves_a_campaign_alone_unless_told(self):
        self.assertIn("--replace", self.refusal("create", "town", "--quantity", "no2"))
        self.assertEqual(list(self.server.ok("GET", "")["quantities"]), ["pm25"])
        self.command("create", "town", "--quantity", "no2", "--replace")
        self.assertEqual(list(self.server.ok("GET", "")["quantities"]), ["no2"])

    def test_a_large_export_imports_back_unchanged(self):
        rows = [{"sensor": ["=1+1", "'-x", 'a,"b";é'][k % 3], "time": START + k / 8, "lat": 50 + k / 1e5, "lon": -1.5,
                 "pm25": k / 7 - 9, "@n": "" if k % 2 else 1.234} for k in range(40_000)]
        self.write("rows.csv", as_csv(rows))
        self.assertIn("would import 40,000 rows", self.command("import", "town", "rows.csv", "--dry-run").stdout)
        self.assertEqual(self.server.export("pm25"), [])
        self.command("import", "town", "rows.csv")
        first = self.command("export", "town").stdout
        self.assertEqual(sorted(float(row["pm25"]) for row in rows_of(first)), [row["pm25"] for row in rows])
        self.command("create", "copy", "--quantity", "pm25")
        self.command("import", "copy", "-", stdin=first)
        self.assertEqual(self.command("export", "copy").stdout, first)

    def test_the_recipes_in_the_docs_work(self):
        docs = (ROOT / "docs/files.md").read_text(encoding="utf-8")
        recipes = [shlex.split(line) for line in re.findall(r"^crowdcal (import .*)", docs, re.M)]
        self.assertEqual({words[2] for words in recipes}, set(EXPORTS))
        self.command("create", "city", "--quantity", "pm25")
        for words in recipes:
            text, expected = EXPORTS[words[2]]
            self.write(words[2], text)
            self.command(*words)
            (row,) = rows_of(self.command("export", "city", "--sensor", expected["sensor"]).stdout)
            self.assertEqual(row, row | expected | {"time": "2026-03-02T08:00:00Z"})

    def test_the_token_in_the_data_folder_stays_on_this_machine(self):
        self.write("data/admin-token", ADMIN + "\n")
        self.assertIn("town", self.command("status", CROWDCAL_TOKEN="").stdout)
        self.assertIn("--data", self.refusal("status", "--data", "elsewhere", CROWDCAL_TOKEN=""))
        # This very server, under a name that the program does not know to be local.
        url = f"http://[::ffff:127.0.0.1]:{self.server.port}"
        self.assertIn("set CROWDCAL_TOKEN to", self.refusal("status", "--server", url, CROWDCAL_TOKEN=""))

    def test_trouble_is_an_error_in_the_servers_words(self):
        self.assertIn("401", self.refusal("status", CROWDCAL_TOKEN="wrong"))
        self.assertIn("nowhere", self.refusal("export", "nowhere", "--output", "out.csv"))
        self.assertEqual(list(self.folder.glob("out*")), [])
        self.assertIn("pass", self.command("health", CROWDCAL_TOKEN="").stdout)

    def behind_a_proxy(self, answer):
        """Serves through `answer(path, body, forward)`, which gives a status, a body, and bytes to withhold."""
        server = self.server

        class Proxy(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, text, missing = answer(self.path, body, lambda: server.call(self.command, self.path, body))
                self.send_response(status)
                self.send_header("Content-Length", len(text.encode()) + missing)
                self.end_headers()
                self.wfile.write(text.encode())

            do_POST = do_GET

            def log_message(self, *words):
                pass

        proxy = http.server.HTTPServer(("127.0.0.1", 0), Proxy)
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        self.addCleanup(proxy.server_close)
        self.addCleanup(proxy.shutdown)
        self.variables["CROWDCAL_SERVER"] = f"http://127.0.0.1:{proxy.server_port}"

    def test_import_waits_on_503_and_splits_on_413(self):
        busy = [503]

        def answer(path, body, forward):
            if body and (busy or len(body) > 3000):
                return busy.pop() if busy else 413, "no", 0
            real = forward()
            return real.status, real.text, 0

        self.behind_a_proxy(answer)
        self.write("r.csv", as_csv(side_by_side("a")))
        self.assertIn("Trying again", self.command("import", "town", "r.csv").stderr)
        self.assertEqual(len(self.server.export("pm25")), 288)

    def test_an_export_that_is_cut_short_leaves_the_older_file(self):
        self.behind_a_proxy(lambda path, body, forward: (200, forward().text, 1))
        self.assertIn("cut short", self.refusal("export", "town", "--output", self.write("out.csv", "older")))
        self.assertEqual([file.read_text() for file in self.folder.glob("out*")], ["older"])
