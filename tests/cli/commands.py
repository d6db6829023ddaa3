"""What the tests of the command share: a scratch folder, a few models, and ways to run gmrun."""

import csv
import json
import os
import resource
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

GMRUN = os.path.abspath(os.environ["GMRUN"])

DICE = """
var int x in 1:6 = 1
var int y in 2:12 = 2
x | y ~ if y <= 7 then uniform(1, y - 1) else uniform(y - 6, 6)
y | x ~ x + dice_sum(1, 6)
"""

# After s sweeps, t is its start plus s.
COUNTER = """
data int step = 1
var int t = 0
t | t ~ point(t + step)
"""

# Every kind of state and of randomness: drawn starts, a slice step, a real tally and predictions.
MIXED = """
data int N = 9
var real mu ~ normal(0, sd = 1)
var real z[N] ~ normal(mu, sd = 1)
tally total = sum(z[i] for i in 1:N)
let spread = z[1] - z[2]
let first ~ normal(mu, sd = 1)
let second ~ normal(first, sd = 1)
z[i] ~ normal(mu / 4, sd = 1)
mu ~ density(log = -(mu^2 * (1 + N / 16) - mu * sum(z) / 2) / 2)
monitor mu, z[1:2], total, spread, first, second
"""


class CommandTest(unittest.TestCase):
    """Each test has a folder of its own, with dice.gm, counter.gm and mixed.gm."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        for name, text in {"dice.gm": DICE, "counter.gm": COUNTER, "mixed.gm": MIXED}.items():
            self.write(name, text)

    def write(self, name, text):
        (self.folder / name).write_text(text, "utf-8")

    def read(self, name):
        return (self.folder / name).read_text("utf-8")

    def new_files(self):
        return sorted(path.name for path in self.folder.iterdir() if path.suffix != ".gm")

    @staticmethod
    def words(arguments):
        return [GMRUN, *(arguments.split() if isinstance(arguments, str) else arguments)]

    def gmrun(self, arguments, status=0, **more):
        more.setdefault("stdout", subprocess.PIPE)
        result = subprocess.run(self.words(arguments), cwd=self.folder, stderr=subprocess.PIPE,
                                encoding="utf-8", timeout=300, check=False, **more)
        self.assertEqual(result.returncode, status, f"{arguments}\n{result.stderr}")
        return result

    def fails(self, arguments, words, status=1, **more):
        self.assertIn(words, self.gmrun(arguments, status, **more).stderr)

    def start(self, arguments, **more):
        more = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **more}
        process = subprocess.Popen(self.words(arguments), cwd=self.folder, encoding="utf-8", **more)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def await_bytes(self, process, name, size):
        path = self.folder / name
        while not (path.exists() and path.stat().st_size >= size):
            self.assertIsNone(process.poll(), f"gmrun ended before {name} had {size} bytes")
            time.sleep(0.001)

    def draws(self, arguments):
        return self.gmrun(f"{arguments} --output - --summary none").stdout

    def summary(self, arguments):
        return json.loads(self.gmrun(f"{arguments} --summary json").stdout)


def disk_of(size):
    """A limit on the size of files fails a write just as a full disk does."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def columns(text):
    """The draws of a CSV, as texts, by column name and then by chain."""
    header, *rows = csv.reader(text.splitlines())
    found = {name: {} for name in header[3:]}
    for row in rows:
        for name, value in zip(header[3:], row[3:]):
            found[name].setdefault(int(row[0]), []).append(value)
    return found
