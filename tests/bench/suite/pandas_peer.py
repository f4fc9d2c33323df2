"""usage: pandas_peer.py READINGS.csv

Reads the file, and averages each sensor's readings in the cells that several sensors visited. It prints the seconds
that this took, without those of starting Python and importing.
"""
import sys
import time

import numpy
import pandas  # type: ignore[import]

CELL_DEGREES = 106 / 111_195  # A square whose diagonal is 150 m.
WINDOW_NS = 300 * 10**9

start = time.perf_counter()
rows = pandas.read_csv(sys.argv[1])
rows["scene"] = pandas.to_datetime(rows.time, utc=True).astype("int64") // WINDOW_NS
rows["north"] = (rows.lat // CELL_DEGREES).astype("int64")
rows["east"] = (rows.lon * numpy.cos(numpy.radians(rows.lat.mean())) // CELL_DEGREES).astype("int64")
visits = rows.groupby(["scene", "north", "east", "sensor"], sort=False, as_index=False).pm25.mean()
meetings = visits[visits.duplicated(["scene", "north", "east"], keep=False)]
assert len(meetings) > 0
print(time.perf_counter() - start)
