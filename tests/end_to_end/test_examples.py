"""Runs the examples of docs/clients.md as they are printed there."""
import http.server
import json
import os
import queue
import re
import signal
import subprocess
import sys
import threading

from harness import ROOT, ServerTest, output_of, side_by_side

EXAMPLES = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/clients.md").read_text(), re.DOTALL))
PUBLISHED = json.loads((ROOT / "proto/correction-vectors.json").read_text())
VECTORS = [{"correction": case["correction"]} | vector for case in PUBLISHED["cases"] for vector in case["vectors"]]

PAGE = """<script type="module">
import { correct, report } from "./example.js";
const { CAMPAIGN, SENSOR, TOKEN, vectors } = %s;
const reading = { time: new Date().toISOString(), lat: 50.9513, lon: 1.8587, pm25: 21.4, humidity: 71 };
const outcome = (token) => report(CAMPAIGN, SENSOR, token, reading).catch(String);
const results = [await outcome(TOKEN), vectors.map((v) => correct(v.correction, v.reading)), await outcome("wrong")];
await fetch("/results", { method: "POST", body: JSON.stringify(results) });
</script>"""


class Examples(ServerTest):
    def setUp(self):
        super().setUp()
        self.server.enrol("station", role="reference")
        self.given = {
            "CAMPAIGN": f"{self.server.url}/v1/campaigns/town",
            "SENSOR": "bike",
            "TOKEN": self.server.enrol("bike"),
        }
        self.server.ok("POST", "readings", side_by_side("station") + side_by_side("bike", offset=4, gain=1.5))
        self.server.run()

    def assert_right(self, shown, corrected_vectors):
        [served] = [value for raw, value in self.server.export("pm25", "pm25_calibrated") if raw == "21.4"]
        self.assertAlmostEqual(shown, float(served), places=9)
        self.assertAlmostEqual(shown, (21.4 - 4) / 1.5, places=3)
        for vector, value in zip(VECTORS, corrected_vectors, strict=True):
            self.assertAlmostEqual(value, vector["expected"], delta=PUBLISHED["tolerance"], msg=vector)

    def test_curl(self):
        script = EXAMPLES["sh"] + """jq -c "$correct"'map(.reading as $r | .correction | correct($r))'"""
        shown, vectors = output_of(
            "sh", "-ec", script, env=os.environ | self.given, input=json.dumps(VECTORS)
        ).splitlines()
        self.assert_right(float(shown), json.loads(vectors))

    def test_python(self):
        shown = output_of(sys.executable, "-c", EXAMPLES["python"], env=os.environ | self.given)
        example = {}
        exec(EXAMPLES["python"], example)
        self.assert_right(float(shown), [example["correct"](v["correction"], v["reading"]) for v in VECTORS])

    def test_a_browser_on_another_origin(self):
        files = {
            "/": ("text/html", PAGE % json.dumps(self.given | {"vectors": VECTORS})),
            "/example.js": ("text/javascript", EXAMPLES["js"]),
        }
        results = queue.Queue()

        class App(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                kind, text = files.get(self.path, ("text/plain", ""))
                self.send_response_only(200)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(text.encode())

            def do_POST(self):
                results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), App) as app:
            threading.Thread(target=app.serve_forever, daemon=True).start()
            flags = [
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                "--remote-debugging-port=0",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                f"--user-data-dir={self.folder}/browser",
            ]
            flags += ["--no-sandbox"] if os.geteuid() == 0 else []
            browser = subprocess.Popen(
                ["chromium", *flags, f"http://127.0.0.1:{app.server_port}/"],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            try:
                shown, vectors, refusal = results.get(timeout=120)
            finally:
                os.killpg(browser.pid, signal.SIGKILL)
                browser.wait()
                app.shutdown()
        self.assert_right(shown, vectors)
        self.assertIn("token is unknown", refusal)
