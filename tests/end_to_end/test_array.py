"""Locates a microphone array over HTTP and with the locate command."""
import json
import math
import random
import re

from commands import Commands, rows_of
from harness import ROOT, START, ServerTest, eventually

PLACES = {"a": (0, 0, 0), "b": (3, 0, 0.2), "c": (0.5, 2.5, 0), "d": (1, 1, 1.8), "e": (2.8, 2.4, 1.1),
          "f": (0.2, 1.2, 0.9), "g": (2, 0.3, 1.5), "h": (1.6, 2, 0.3)}
ANCHORS = {name: PLACES[name] for name in "abcd"}


def claps(clock_step_ns=0):
    """What each phone heard, in Unix nanoseconds, of 40 claps in and around the array. Each misses a few."""
    draw = random.Random(1)
    sources = [(draw.uniform(-1, 4), draw.uniform(-1, 4), draw.uniform(-1, 3)) for _ in range(40)]
    return {
        name: [
            {"event": f"clap {k}",
             "time_ns": (START + k) * 10**9 + n * clock_step_ns + round(math.dist(source, place) / 343e-9)}
            for k, source in enumerate(sources)
            if (k + n) % 11
        ]
        for n, (name, place) in enumerate(PLACES.items())
    }


def named(heard):
    return [row | {"microphone": name} for name, rows in heard.items() for row in rows]


class Array(Commands, ServerTest):
    settings = {"every_s": 1, "array": {"clocks": "free", "anchors": ANCHORS}}

    def assert_located(self, geometry):
        self.assertEqual([one["microphone"] for one in geometry["microphones"]], list(PLACES))
        for one in geometry["microphones"]:
            # A Unix time in a double would cost a hundred times this.
            self.assertLess(math.dist(one["position"], PLACES[one["microphone"]]), 5e-6)

    def test_phones_post_their_arrivals_and_learn_where_they_are(self):
        tokens = {name: self.server.enrol(name) for name in PLACES}

        def own():
            return self.server.ok("GET", "sensors/e/position", token=tokens["e"])

        self.assertIsNone(own()["position"])
        for name, rows in claps(clock_step_ns=123_456_789).items():
            for batch in ([rows[0] | {"time_ns": 5}], rows, rows[:9]):
                self.assertEqual(self.server.ok("POST", "arrivals", batch, token=tokens[name])["accepted"], len(batch))
        self.assertAlmostEqual(eventually(lambda: own().get("clock_offset_s")), 4 * 0.123456789, places=2)

        run = self.server.run()
        geometry = self.server.ok("GET", "geometry")
        self.assert_located(geometry)
        self.assertEqual((run["state"], geometry["field"], len(geometry["events"])), ("done", "near", 40))
        self.assertAlmostEqual(geometry["events"][0]["time_ns"] - START * 10**9, 0, delta=100)
        self.assertEqual(own(), geometry["microphones"][4] | {key: geometry[key] for key in ("run", "computed_at")})

        anchors = "microphone,x,y,z\n" + "".join(f"{name},{x},{y},{z}\n" for name, (x, y, z) in ANCHORS.items())
        offline = self.command("locate", "-", "--clocks", "free", "--anchors", self.write("anchors.csv", anchors),
                               "--format", "json", stdin=self.server.ok("GET", "arrivals"))
        self.assertEqual(json.loads(offline.stdout) | {key: geometry[key] for key in ("run", "computed_at")}, geometry)

    def test_arrivals_and_results_outlive_a_kill(self):
        rows = named(claps())
        self.server.ok("POST", "arrivals", rows[:-5])
        first = self.server.ok("GET", f"geometry?run={self.server.run()['run']}")
        self.server.ok("POST", "arrivals", rows[-5:])
        self.server.process.kill()
        self.server.process.wait()
        self.start()
        kept = rows_of(self.server.ok("GET", "arrivals"))
        self.assertEqual(
            {(row["event"], row["microphone"], int(row["time"].replace(".", ""))) for row in kept},
            {(row["event"], row["microphone"], row["time_ns"]) for row in rows},
        )
        self.assertEqual(self.server.ok("GET", f"geometry?run={first['run']}"), first)
        eventually(lambda: sum(one["heard"] for one in self.server.ok("GET", "geometry")["microphones"]) == len(rows))
        self.assert_located(self.server.ok("GET", "geometry"))

    def test_a_token_reaches_only_its_own_microphone(self):
        token = self.server.enrol("a")
        self.server.ok("POST", "arrivals", "event,microphone,time\n1,b,2.5\n")
        mixed = [{"event": 1, "time": 2}, {"event": 1, "microphone": "b", "time": 3}]
        for method, path, body in (("POST", "arrivals", mixed), ("GET", "geometry", None),
                                   ("GET", "sensors/b/position", None), ("GET", "arrivals?sensor=b", None)):
            self.assertEqual(self.server.call(method, path, body, token=token).status, 403, path)
        self.assertEqual(self.server.ok("GET", "arrivals", token=token), "event,microphone,time\n")
        self.assertEqual(self.server.ok("GET", "arrivals"), "event,microphone,time\n1,b,2.500000000\n")

    def test_bad_rows_and_requests_are_named(self):
        receipt = self.server.ok("POST", "arrivals", "event,microphone,time\n1,a,2\n1,b,soon\n")
        self.assertEqual((receipt["accepted"], [(e["row"], e["field"]) for e in receipt["errors"]]), (1, [(3, "time")]))
        self.assertEqual(self.server.call("POST", "arrivals", {"event": 1, "time": 2}).status, 422)
        crowd = [{"event": 1, "microphone": f"m{n}", "time": 0} for n in range(1000)]
        self.assertIn("1000 microphones", self.server.call("POST", "arrivals", crowd).text)
        self.assertEqual(self.server.call("GET", "geometry?run=99").status, 404)
        self.server.ok("PUT", "/v1/campaigns/air", {})
        self.assertEqual(self.server.call("POST", "/v1/campaigns/air/arrivals", crowd[:1]).status, 409)

    def test_old_results_are_let_go(self):
        self.server.ok("POST", "arrivals", {"event": 1, "microphone": "z", "time": 2})
        runs = [self.server.run()["run"] for _ in range(13)]
        # Either may be the last of its day, if midnight falls here.
        self.assertIn(409, [self.server.call("GET", f"geometry?run={run}").status for run in runs[:2]])
        self.assertIn("too few", self.server.ok("GET", "sensors/z/position")["reason"])

    def test_the_manual_shows_what_its_example_prints(self):
        manual = (ROOT / "docs/microphones.md").read_text()
        words, shown = re.search(r"\$ crowdcal (locate .*?)\n(.*?)```", manual, re.DOTALL).groups()
        done = self.command(*(str(ROOT / word) if word.startswith("docs/") else word for word in words.split()))
        self.assertEqual(done.stderr + done.stdout, shown)

    def test_experiments_do_not_depend_on_threads(self):
        for threads in "12":
            self.command("reproduce", "array-noise", "array-masks", "--draws", "0.01",
                         "--out", threads, "--threads", threads)
        for name in ("array-noise.csv", "array-masks.csv"):
            self.assertEqual((self.folder / "1" / name).read_text(), (self.folder / "2" / name).read_text())
        rows = rows_of((self.folder / "1/array-noise.csv").read_text())
        errors = {(row["method"], row["snr_db"]): float(row["rmse_d"]) for row in rows}
        self.assertLess(errors["krekovic", "24"], errors["svd", "24"])
