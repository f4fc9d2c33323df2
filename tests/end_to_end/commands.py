"""Runs the program's commands in a scratch folder, which a test keeps in `self.folder`."""
import csv
import io
import os
import subprocess

from harness import PROGRAM


def clean_environment(**variables):
    return {name: value for name, value in os.environ.items() if not name.startswith("CROWDCAL_")} | variables


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


class Commands:
    variables = {}

    def write(self, name, text):
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def attempt(self, *words, stdin=None, **variables):
        return subprocess.run([os.path.abspath(PROGRAM), *words], cwd=self.folder, capture_output=True, input=stdin,
                              encoding="utf-8", timeout=120, env=clean_environment(**self.variables | variables))

    def command(self, *words, **options):
        done = self.attempt(*words, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def refusal(self, *words, **options):
        done = self.attempt(*words, **options)
        self.assertGreater(done.returncode, 0, done.stdout)
        return done.stderr
