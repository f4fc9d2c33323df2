"""Holds proto/openapi.yaml to the route table and to real answers."""
import os
import re
import unittest

import jsonschema
import yaml

import test_array
from harness import PROGRAM, ROOT, START, ServerTest, output_of, side_by_side

SPEC = yaml.safe_load((ROOT / "proto/openapi.yaml").read_text())
OPERATIONS = {
    (method.upper(), path): operation
    for path, item in SPEC["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}


def expanded(node):
    """With references followed, allOf merged, and no property allowed that is not described."""
    if isinstance(node, list):
        return [expanded(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        return expanded(SPEC["components"][section][name])
    node = {key: expanded(value) for key, value in node.items()}
    if parts := node.pop("allOf", None):
        node = {
            "type": "object",
            "required": [name for part in parts for name in part.get("required", [])],
            "properties": {name: schema for part in parts for name, schema in part["properties"].items()},
        }
    return {"additionalProperties": False} | node if "properties" in node else node


class RouteTable(unittest.TestCase):
    def test_the_same_routes_and_callers(self):
        table = [
            line.split() for line in output_of(os.path.join(os.path.dirname(PROGRAM), "tests/list_routes")).splitlines()
        ]
        self.assertEqual(
            {(method, path): set(callers) for method, path, *callers in table},
            {key: set(operation["x-callers"]) for key, operation in OPERATIONS.items()},
        )

    def test_every_name_in_a_path_is_described(self):
        for path, item in SPEC["paths"].items():
            described = [p["name"] for p in expanded(item).get("parameters", []) if p["in"] == "path"]
            self.assertEqual(described, re.findall(r"{(\w+)}", path))


class RealAnswers(ServerTest):
    def check(self, status, method, path, body=None, **options):
        answer = self.server.call(method, path, body, **options)
        self.assertEqual(answer.status, status, f"{method} {path}: {answer.text}")
        bare = (path if path.startswith("/") else f"/v1/campaigns/town/{path}".rstrip("/")).split("?")[0]
        [key] = [
            key for key in OPERATIONS if key[0] == method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", key[1]), bare)
        ]
        operation = expanded(OPERATIONS[key])
        if status < 300 and isinstance(body, (dict, list)):
            jsonschema.validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        listed = str(status) if status < 400 or str(status) in operation["responses"] else "default"
        self.unseen.discard((*key, listed))
        content = operation["responses"][listed].get("content")
        if not content:
            return self.assertEqual(answer.text, "")
        kind = answer.headers.get_content_type()
        value = answer.json() if "json" in kind else answer.text
        jsonschema.validate(value, content[kind]["schema"])
        return value

    def test_every_described_answer_is_given_and_fits_its_schema(self):
        self.unseen = {(*key, status) for key, operation in OPERATIONS.items() for status in operation["responses"]}
        for (method, path), operation in OPERATIONS.items():
            if operation["x-callers"]:
                self.check(401, method, re.sub(r"{\w+}", "1", path), token="")
        for path in ("/health", "/ready", "/metrics"):
            self.check(200, "GET", path)
        self.set_up_a_campaign()
        self.send_readings()
        self.calibrate()
        self.map_the_field()
        self.look_and_publish()
        self.use_tokens()
        self.locate_an_array()
        self.check(200, "DELETE", "readings?sensor=bike")
        self.check(200, "PUT", "retention", {"days": 36500})
        self.check(200, "GET", "retention")
        self.check(204, "DELETE", "")
        self.assertEqual(self.unseen, set())

    def set_up_a_campaign(self):
        self.check(201, "PUT", "/v1/campaigns/other", {})
        settings = self.check(
            200,
            "PUT",
            "",
            {
                "aliases": {"sensor": ["bike"]},
                "quantities": {
                    "pm25": {
                        "covariates": ["humidity"],
                        "valid_range": [0, None],
                        "datasheet": {"offset": 1, "gain": 2},
                    },
                    "dust": {"method": "spain-cal", "mu": 10, "lambda": 10, "atoms": 2},
                },
            },
        )
        self.assertEqual(self.check(200, "GET", ""), settings)
        self.check(201, "POST", "sensors", [{"sensor": "station", "role": "reference", "quantities": ["pm25"]}])
        self.check(
            200, "PATCH", "sensors", [{"sensor": "bike", "model": "SPS30", "event": "swap", "from": "2026-03-03"}]
        )

    def send_readings(self):
        damp = [
            row | {"humidity": 40 + k % 55, "pm25": row["pm25"] * (1 + (k % 55 / 55) ** 3)}
            for k, row in enumerate(side_by_side("bike", gain=1.5))
        ]
        self.check(200, "POST", "readings", side_by_side("station") + damp + side_by_side("stuck", offset=7, gain=0))
        self.check(200, "POST", "readings", f"sensor,time,pm25,remark\nbike,{START - 1},1,text\nbike,5,1,text")
        self.check(422, "POST", "readings", {"sensor": "nobody", "time": 5, "pm25": 1})
        self.check(
            200, "POST", "airrohr", {"esp8266id": "1", "sensordatavalues": [{"value_type": "SDS_P2", "value": "8.4"}]}
        )
        self.check(
            422, "POST", "airrohr", {"esp8266id": "1", "sensordatavalues": [{"value_type": "SDS_P2", "value": "?!"}]}
        )
        self.check(204, "GET", "/ping")
        self.check(204, "POST", "/write?db=town", "air,sensor=logger pm25=1")
        self.check(204, "POST", "/api/v2/write?bucket=town", "air,sensor=logger pm25=1")
        self.check(200, "GET", "/query?q=SHOW+DATABASES")
        self.check(200, "POST", "/query", "q=CREATE+DATABASE+%22town%22")

    def calibrate(self):
        self.check(200, "GET", "calibrations")
        self.check(202, "POST", "runs")
        run = self.server.run()["run"]
        for path in (
            "/v1/campaigns",
            "sensors",
            "sensors/bike",
            "runs",
            f"runs/{run}",
            f"calibrations?run={run}",
            "readings",
            "readings?format=geojson",
            "sensors/bike/calibration",
            "sensors/bike/calibration/history",
        ):
            self.check(200, "GET", path)
        self.check(304, "GET", "sensors/bike/calibration", headers={"If-None-Match": "*"})
        self.assertTrue(self.check(200, "PUT", f"runs/{run}/pin")["pinned"])
        self.assertFalse(self.check(200, "DELETE", f"runs/{run}/pin")["pinned"])

    def map_the_field(self):
        for status in (201, 200):
            self.check(status, "PUT", "quantities/pm25/dictionary", "lat,lon,road\n50.95,1.86,1")
        for path in ("quantities/pm25/dictionary", "field", "field?format=geojson"):
            self.check(200, "GET", path)
        self.check(204, "DELETE", "quantities/pm25/dictionary")

    def locate_an_array(self):
        self.check(200, "PUT", "", {"array": {"clocks": "free", "anchors": {"a": [0, 0, 1]}}})
        self.check(200, "GET", "geometry")
        self.check(200, "POST", "arrivals", test_array.named(test_array.claps()))
        self.check(422, "POST", "arrivals", {"event": 1, "time": 2})
        self.server.run()
        for path in ("arrivals", "geometry", "sensors/e/position"):
            self.check(200, "GET", path)

    def look_and_publish(self):
        for path in ("public", "public/cells", "/assets/none.js"):
            self.check(404, "GET", path, token="")
        self.assertIsNone(self.check(200, "GET", "publication"))
        self.check(200, "PUT", "publication", {"cell_m": 500})
        self.server.enrol("station", lat=50.95, lon=1.86)
        self.check(204, "PUT", "sensors/station/shown-alone")
        run = self.server.run()["run"]
        for path in ("sensors/bike/peers", "sensors/bike/participation", "network", "map", f"runs/{run}/report"):
            self.check(200, "GET", path)
        for path in ("public", "public/cells", "/", "/volunteer", "/public", "/assets/public.js", "/v1/base-map"):
            self.check(200, "GET", path, token="")
        self.check(204, "DELETE", "sensors/station/shown-alone")
        self.check(204, "DELETE", "publication")

    def use_tokens(self):
        self.check(201, "POST", "tokens", {"kind": "gateway", "label": "bridge", "references": ["station"]})
        code = self.check(201, "POST", "tokens", {"kind": "join", "uses": 5, "expires_at": "2199-01-01T00:00:00Z"})
        self.check(201, "POST", "join", {"model": "phone"}, token=code["token"])
        self.check(200, "GET", "tokens")
        self.check(204, "DELETE", f"tokens/{code['id']}")
        self.check(201, "POST", "sensors/bike/token")
        self.check(204, "DELETE", "sensors/bike/token")
