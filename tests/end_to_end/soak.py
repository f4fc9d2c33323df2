"""Uploads, runs, exports, backups and kills together, for the given minutes. It fails if a reading is lost."""
import argparse
import collections
import http.client
import itertools
import os
import random
import shutil
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PROGRAM, Server, output_of

SENSORS = 40
PHONES = 4  # Each posts for its share of the sensors in turn.
UPLOAD_ROWS = 50
UPLOADS_A_SECOND = 40
STEP_S = 30
FIRST_TIME = 1_600_041_600
MIB = 1 << 20
LOST_SERVER = (OSError, http.client.HTTPException)


def lines_of(sensor, upload):
    """As an export starts them. Sensor 0 is the reference, and sensor k has the gain 1 + k / 100."""
    for row in range(upload * UPLOAD_ROWS, (upload + 1) * UPLOAD_ROWS):
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(FIRST_TIME + row * STEP_S))
        level = 10 + (row // 120 * 37) % 41 + (row * 7 + sensor * 3) % 5
        yield f"s{sensor},{stamp},50.95,1.86,{level * (100 + sensor) / 100:g}"


class Soak:
    def __init__(self, folder, seconds, seed):
        self.folder, self.seconds, self.draw = folder, seconds, random.Random(seed)
        self.server = Server(folder)
        self.over = threading.Event()
        self.acknowledged = [[] for _ in range(SENSORS)]  # Each sensor's uploads. None is ever sent again.
        self.counts = collections.Counter()
        self.most_log_bytes = 0

    def check_sensor(self, server, sensor, acknowledged):
        """Every acknowledged upload is there, value for value, and any other is whole or absent."""
        lines = [line.rsplit(",", 2)[0] for line in server.ok("GET", f"readings?sensor=s{sensor}").splitlines()[1:]]
        found, upload = set(), 0
        for first in range(0, len(lines), UPLOAD_ROWS):
            while next(lines_of(sensor, upload)).split(",")[1] < lines[first].split(",")[1]:
                upload += 1
            assert lines[first : first + UPLOAD_ROWS] == list(lines_of(sensor, upload)), f"s{sensor}: {upload} differs"
            found.add(upload)
            upload += 1
        assert not set(acknowledged) - found, f"s{sensor} has lost the uploads {set(acknowledged) - found}"

    def check_all(self, server, acknowledged):
        for sensor in range(SENSORS):
            self.check_sensor(server, sensor, acknowledged[sensor])

    def phone(self, number, tokens):
        for upload in itertools.count():
            for sensor in range(number, SENSORS, PHONES):
                if self.over.wait(PHONES / UPLOADS_A_SECOND):
                    return
                body = "\n".join(["sensor,time,lat,lon,pm25", *lines_of(sensor, upload)])
                try:
                    receipt = self.server.ok("POST", "readings", body, token=tokens[sensor])
                except LOST_SERVER:
                    continue
                assert receipt["accepted"] == UPLOAD_ROWS
                self.acknowledged[sensor].append(upload)

    def repeat(self, name, pause_s, work):
        while not self.over.wait(min(pause_s, self.seconds / 5)):
            try:
                work()
                self.counts[name] += 1
            except LOST_SERVER:
                self.counts[f"{name} cut off"] += 1

    def run(self):
        run = self.server.run()
        assert run["state"] == "done", run

    def export(self):
        sensor = self.counts["exports"] % SENSORS
        self.check_sensor(self.server, sensor, list(self.acknowledged[sensor]))

    def back_up(self):
        before = [list(uploads) for uploads in self.acknowledged]
        copy = self.folder / "copy"
        copy.mkdir()
        output_of(PROGRAM, "backup", "--data", self.folder / "data", copy / "backup.db")
        output_of(PROGRAM, "restore", copy / "backup.db", "--data", copy / "data")
        restored = Server(copy)
        try:
            self.check_all(restored, before)
        except LOST_SERVER as error:
            raise AssertionError("the restored server failed") from error
        finally:
            restored.stop()
        shutil.rmtree(copy)

    def live(self, seconds):
        """Watches the server for so long, kills it and starts it again. Returns its memory over that time."""
        memory, end = [], time.monotonic() + seconds
        while not self.over.wait(min(0.25, seconds)):
            assert self.server.process.poll() is None, self.server.log()
            memory.append(self.server.memory("RssAnon") / MIB)
            self.most_log_bytes = max(self.most_log_bytes, (self.folder / "data/crowdcal.db-wal").stat().st_size)
            if time.monotonic() >= end:
                break
        self.server.process.kill()
        self.server.process.wait()
        assert "error" not in self.server.log(), self.server.log()
        self.counts["kills"] += 1
        self.server = Server(self.folder)
        return memory

    def live_briefly(self, seconds):
        """Many lives end within the merge and the run that follow a start."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and not self.over.is_set():
            self.live(min(left, 0.05 * min(800, self.seconds * 2) ** self.draw.random()))

    def carry_out(self):
        self.server.ok("PUT", "", {"every_s": 3600, "quantities": {"pm25": {"window_s": 3600}}})
        tokens = [self.server.enrol(f"s{k}", role="sensor" if k else "reference") for k in range(SENSORS)]
        with ThreadPoolExecutor(PHONES + 3) as pool:
            jobs = [pool.submit(self.phone, number, tokens) for number in range(PHONES)]
            for chore in (("runs", 10, self.run), ("exports", 2, self.export), ("backups", 80, self.back_up)):
                jobs.append(pool.submit(self.repeat, *chore))
            for job in jobs:
                job.add_done_callback(lambda _: self.over.set())
            try:
                self.live_briefly(self.seconds / 4)
                memory = self.live(self.seconds / 2)
                self.live_briefly(self.seconds / 4)
            finally:
                self.over.set()
            for job in jobs:
                job.result()

        self.check_all(self.server, self.acknowledged)
        self.back_up()
        self.run()
        gain = self.server.calibrations()["s20"]["gain"]
        assert abs(gain - 1.2) < 0.05, gain
        return memory


def soak(minutes, seed=1):
    with tempfile.TemporaryDirectory() as folder:
        one = Soak(Path(folder), 60 * minutes, seed)
        try:
            memory = one.carry_out()
        finally:
            one.server.stop()
    readings = UPLOAD_ROWS * sum(map(len, one.acknowledged))
    print(f"Lost none of {readings:,} acknowledged readings.", dict(sorted(one.counts.items())))
    print(f"The write-ahead log reached {one.most_log_bytes / MIB:.1f} MiB.")
    quarters = [statistics.median(memory[k * len(memory) // 4 :][: 1 + len(memory) // 4]) for k in range(4)]
    print("Memory in each quarter of the long life, in MiB:", *(f"{size:.1f}" for size in quarters),
          f"(at most {max(memory):.1f})")
    print(f"All processes together took {sum(os.times()[:4]) / (60 * minutes):.2f} of a core.")
    assert one.most_log_bytes < 64 * MIB, "the write-ahead log is not bounded"
    # A shorter soak is still filling its first day of readings, which a run holds in memory.
    assert minutes < 5 or quarters[3] < 1.1 * quarters[1] + 2, "memory is not flat"
    return readings, one.counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/soak", description=__doc__)
    parser.add_argument("minutes", type=float, nargs="?", default=15)
    parser.add_argument("--seed", type=int, default=1, help="for the times of the kills")
    arguments = parser.parse_args()
    if not 0.1 <= arguments.minutes <= 600:
        parser.error("give from 0.1 to 600 minutes")
    soak(arguments.minutes, arguments.seed)
