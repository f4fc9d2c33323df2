"""Runs the README's curl example as it is printed there."""
import json
import re
import tempfile
import unittest

from harness import ROOT, Server, output_of


class Readme(unittest.TestCase):
    def test_the_example_gets_the_calibration_that_it_promises(self):
        [example] = [block for block in re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
                     if "curl" in block]
        with tempfile.TemporaryDirectory() as folder:
            server = Server(folder, admin_token="")
            try:
                printed = output_of("sh", "-ec", example.replace("http://127.0.0.1:8080", server.url), cwd=folder)
            finally:
                server.stop()
        [record] = json.loads(printed[printed.rindex('{"calibrations"'):])["calibrations"]
        self.assertEqual(record["status"], "absolute")
        self.assertAlmostEqual(record["offset"], 4, places=5)
        self.assertAlmostEqual(record["gain"], 1.5, places=6)
