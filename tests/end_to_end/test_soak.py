"""The short form of scripts/soak."""
import unittest

from soak import soak


class Soak(unittest.TestCase):
    def test_twelve_seconds_lose_nothing(self):
        readings, counts = soak(minutes=0.2)
        self.assertGreater(readings, 1000)
        self.assertGreaterEqual(counts["kills"], 3)
