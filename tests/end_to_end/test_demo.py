"""crowdcal demo, and the lines that it gives the user to try."""
import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
import unittest

from commands import clean_environment
from harness import PROGRAM, eventually, output_of


class Demo(unittest.TestCase):
    def test_it_calibrates_serves_and_leaves_nothing_behind(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        environment = clean_environment(TMPDIR=scratch.name, CROWDCAL_DATA=scratch.name + "/real")
        words = [os.path.abspath(PROGRAM), "demo", "--listen", "127.0.0.1:0", "--bikes", "40", "--days", "4"]
        demo = subprocess.Popen(words, cwd=scratch.name, env=environment, stdout=subprocess.PIPE, text=True)
        self.addCleanup(demo.communicate)
        self.addCleanup(demo.kill)
        text = ""
        while "Ctrl-C" not in text:
            line = demo.stdout.readline()
            self.assertTrue(line, text)
            text += line

        before, after = map(float, re.findall(r"calibration +([\d.]+)%", text))
        self.assertLess(after, before / 2)
        fetch, post = (json.loads(output_of(*shlex.split(line))) for line in re.findall(r"^  (curl .*)", text, re.M))
        self.assertEqual(fetch["calibrations"][0]["status"], "absolute")
        self.assertEqual(post["accepted"], 1)
        status = output_of("env", *shlex.split(re.search(r"^  (CROWDCAL_TOKEN=.*)", text, re.M)[1]))
        self.assertIn(fetch["calibrations"][0]["sensor"], status)

        address, token = re.search(r"The organiser +(\S+)/#token=(\w+)", text).groups()

        def get(path):
            url = f"{address}/v1/campaigns/{path}"
            return json.loads(output_of("curl", "-H", f"Authorization: Bearer {token}", url))

        eventually(lambda: get("demo/public")["quantities"][0]["days"])
        microphones = eventually(lambda: [one for one in get("microphones/geometry")["microphones"] if one["position"]])
        self.assertEqual(len(microphones), 8)

        demo.send_signal(signal.SIGINT)
        self.assertEqual(demo.wait(30), 0)
        self.assertEqual(os.listdir(scratch.name), [])
