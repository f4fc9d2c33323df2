"""InfluxDB's routes, with its own unmodified clients and by hand."""
import base64
import gzip
from pathlib import Path

from influxdb import InfluxDBClient
from influxdb.exceptions import InfluxDBClientError

from harness import START, ServerTest, output_of

NODE_CLIENT = """
import { InfluxDB, Point } from "@influxdata/influxdb-client";
const [url, token, start] = process.argv.slice(1);
const writer = new InfluxDB({ url, token }).getWriteApi("any", "town", "s", { maxRetries: 0 });
for (let k = 0; k < 200; k++) {
  writer.writePoint(new Point("air").tag("sensor", "bike 17").floatField("lat", 50.95).floatField("lon", 1.86)
    .floatField("pm25", k + 0.5).timestamp(Number(start) + k));
  if (k === 0) await writer.flush(); // One line goes plain, and the rest gzipped and chunked.
}
await writer.close();
"""
EXPECTED = [("bike 17", f"2026-03-02T08:{k // 60:02}:{k % 60:02}Z", "50.95", "1.86", f"{k}.5") for k in range(200)]


class Influx(ServerTest):
    def setUp(self):
        super().setUp()
        self.gateway = self.server.ok("POST", "tokens", {"kind": "gateway"})["token"]

    def assert_all_came_back(self):
        self.assertEqual(self.server.export("sensor", "time", "lat", "lon", "pm25"), EXPECTED)

    def test_influx_import(self):
        lines = "".join(f"air,sensor=bike\\ 17 lat=50.95,lon=1.86,pm25={k}.5 {START + k}\n" for k in range(200))
        file = self.folder / "export.txt"
        file.write_text(f"# DDL\nCREATE DATABASE town\n# DML\n# CONTEXT-DATABASE: town\n{lines}")
        output_of(
            "influx",
            "-host",
            "127.0.0.1",
            "-port",
            str(self.server.port),
            "-username",
            "any",
            "-password",
            self.gateway,
            "-import",
            "-path",
            file,
            "-precision",
            "s",
        )
        self.assert_all_came_back()

    def test_python_client(self):
        points = [
            {
                "measurement": "air",
                "tags": {"sensor": sensor},
                "time": time,
                "fields": {"lat": 50.95, "lon": 1.86, "pm25": float(pm25)},
            }
            for sensor, time, _, _, pm25 in EXPECTED
        ]
        for part, compress in ((points[:100], False), (points[100:], True)):
            client = InfluxDBClient("127.0.0.1", self.server.port, "any", self.gateway, "town", gzip=compress)
            self.addCleanup(client.close)
            self.assertTrue(client.ping())
            client.create_database("town")
            self.assertEqual(client.get_list_database(), [{"name": "town"}])
            client.write_points(part)
        self.assert_all_came_back()
        with self.assertRaisesRegex(InfluxDBClientError, "no campaign"):
            client.create_database("elsewhere")

    def test_node_client(self):
        output_of(
            "node",
            "--input-type=module",
            "-e",
            NODE_CLIENT,
            self.server.url,
            self.gateway,
            str(START),
            cwd=Path(__file__).parent,
        )
        self.assert_all_came_back()

    def test_every_way_of_passing_the_token(self):
        def basic(text):
            return "Basic " + base64.b64encode(text.encode()).decode()

        for path in ("/write?db=town", "/api/v2/write?org=any&bucket=town/autogen"):
            for token, status in ((self.gateway, 204), ("wrong", 401)):
                ways = [
                    ("", header)
                    for header in (
                        f"Token {token}",
                        f"token any:{token}",
                        f"Bearer {token}",
                        token,
                        basic(f"any:{token}"),
                        basic(f":{token}"),
                    )
                ]
                for query, header in ways + [(f"&u=any&p={token}", ""), (f"&p={token}", basic("root:root"))]:
                    answer = self.server.call(
                        "POST", path + query, "air,sensor=a pm25=1", "", {"Authorization": header}
                    )
                    self.assertEqual(answer.status, status, (path, query, header))
        self.assertEqual(self.server.call("GET", f"sensors?p={self.server.admin_token}", token="").status, 401)

    def test_every_precision(self):
        units = {
            "": 1,
            "n": 1,
            "ns": 1,
            "u": 10**3,
            "us": 10**3,
            "ms": 10**6,
            "s": 10**9,
            "m": 60 * 10**9,
            "h": 3600 * 10**9,
        }
        for name, unit_ns in units.items():
            self.server.ok(
                "POST", f"/write?db=town&precision={name}", f"air,sensor=in-{name} pm25=1 {START * 10**9 // unit_ns}"
            )
        self.assertEqual(self.server.export("time"), [("2026-03-02T08:00:00Z",)] * len(units))
        self.assertEqual(self.server.call("POST", "/write?db=town&precision=days", "air,sensor=a pm25=1 1").status, 400)
        self.assertIn(
            "precision", self.server.call("POST", "/write?db=town", f"air,sensor=a pm25=1 {START}").json()["error"]
        )

    def test_a_bad_line_is_a_partial_write(self):
        lines = f"air,sensor=a pm25=1 {START}\nnonsense\n"
        first = self.server.call("POST", "/write?db=town&precision=s", lines)
        second = self.server.call("POST", "/api/v2/write?bucket=town&precision=s", lines)
        self.assertEqual((first.status, second.status), (400, 422))
        self.assertRegex(first.json()["error"], "^partial write: line 2: .* dropped=1$")
        self.assertEqual(second.json()["message"], first.json()["error"])
        self.assertEqual(self.server.export("pm25"), [("1",)])
        self.assertEqual(
            [self.server.call("POST", path, lines).status for path in ("/write", "/write?db=none")], [400, 404]
        )

    def test_gzip_and_chunks_on_both_kinds_of_route(self):
        zipped = {"Content-Encoding": "gzip"}
        for path, text in (
            ("/write?db=town&precision=s", f"air,sensor=a pm25=1 {START}"),
            ("readings", f"sensor,time,pm25\nb,{START},2"),
        ):
            body = gzip.compress(text.encode())
            self.assertEqual(self.server.call("POST", path, body[:-5], headers=zipped).status, 400)
            self.assertEqual(self.server.call("POST", path, text, headers={"Content-Encoding": "br"}).status, 415)
            self.assertEqual(
                self.server.call("POST", path, gzip.compress(b"\n" * (33 << 20), 1), headers=zipped).status, 413
            )
            self.server.ok("POST", path, iter([body[:7], body[7:]]), headers=zipped)
        self.assertEqual(self.server.export("sensor", "pm25"), [("a", "1"), ("b", "2")])
