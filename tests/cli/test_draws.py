"""Saved draws open in R and Python, and --summarize agrees with R's posterior."""

import csv
import io
import json
import math
import random
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from commands import GMRUN, CommandTest

SAVED = Path(__file__).parent / "fixtures"

MODEL = """
var real m[2, 2] = 0
var int k in 1:6 = 1
m[i, j] ~ normal(10 * i + j, sd = 1)
k ~ categorical([1, 1, 1, 1, 1, 1])
"""
RUN = ["m.gm", "--chains", "3", "--draws", "50", "--burnin", "10", "--thin", "2"]


def works(*command):
    return bool(shutil.which(command[0])) and not subprocess.run(command, capture_output=True).returncode


HAS_R = works("Rscript", "-e", "stopifnot(nzchar(sapply(c('posterior', 'coda'), "
              "function(name) system.file(package = name))))")
# Debian's packages serve the system's Python, which need not be the one that runs the tests.
PYTHON = next((python for python in (sys.executable, "/usr/bin/python3")
               if works(python, "-c", "import numpy, pandas")), None)
needs_r = unittest.skipUnless(HAS_R, "needs R with the posterior and coda packages")
needs_pandas = unittest.skipUnless(PYTHON, "needs NumPy and pandas")


class Draws(CommandTest):
    def call(self, *command):
        result = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def rows(self, *arguments):
        return json.loads(self.call(GMRUN, *arguments, "--summary", "json"))["variables"]

    def save_every_format(self):
        self.write("m.gm", MODEL)
        self.rows(*RUN, "-o", "d.npy")
        return self.rows(*RUN, "-o", "d.csv", "--coda", "CODA")

    def test_every_format_gives_the_summary_of_its_run(self):
        original = self.save_every_format()
        for name in ("d.csv", "d.npy", "CODAindex.txt"):
            self.assertEqual(self.rows("--summarize", name), original, name)

    def test_stored_files_still_open(self):
        # Each holds two chains of four draws: k is 1 to 8, and m[1,2] is k / 4 - 1.
        for name in ("draws.csv", "draws.npy", "CODAindex.txt", "spreadsheet.csv"):
            k, m = self.rows("--summarize", SAVED / name)
            self.assertEqual((k["variable"], k["mean"], k["sd"]), ("k", 4.5, math.sqrt(6)), name)
            self.assertEqual((m["variable"], m["mean"]), ("m[1,2]", 0.125), name)
            self.assertGreater(k["rhat"], 2, name)

    def test_names_stay_text_in_every_csv(self):
        names = ["=1+1", 'a "b", <c>', "$d #e"]
        with (self.folder / "odd.csv").open("w", newline="") as file:
            csv.writer(file).writerows([names, [1, 2, 3], [2, 3, 4]])
        text = self.call(GMRUN, "--summarize", "odd.csv", "--summary", "csv")
        self.assertEqual([row[0] for row in csv.reader(io.StringIO(text))],
                         ["variable", "'=1+1", *names[1:]])
        self.assertEqual([row["variable"] for row in self.rows("--summarize", "odd.csv")], names)

    @needs_pandas
    def test_numpy_and_pandas_read_the_same_doubles(self):
        self.save_every_format()
        shape = self.call(PYTHON, "-c", """if True:
            import numpy, pandas
            frame = pandas.read_csv("d.csv", float_precision="round_trip")
            array = numpy.load("d.npy")
            names = open("d.npy.names").read().splitlines()
            assert list(frame) == [".chain", ".iteration", ".draw", *names]
            assert list(frame[".draw"]) == list(range(1, 151)) and frame["k"].dtype.kind == "i"
            assert (frame[names].to_numpy() == array.reshape(-1, len(names))).all()
            print(array.shape)""")
        self.assertEqual(shape, "(3, 50, 5)\n")

    @needs_r
    def test_posterior_and_coda_read_the_same_draws(self):
        self.save_every_format()
        found = self.call("Rscript", "-e", """
            draws <- posterior::as_draws_df(read.csv("d.csv", check.names = FALSE))
            chains <- coda::read.openbugs(quiet = TRUE)
            stopifnot(all(as.matrix(chains) == posterior::as_draws_matrix(draws)))
            m <- posterior::as_draws_rvars(draws)$m
            cat(posterior::nchains(draws), round(mean(m)), start(chains), coda::thin(chains))""")
        self.assertEqual(found, "3 11 21 12 22 12 2")

    def write_awkward_draws(self, name, chains, draws):
        shapes = {"normal": lambda z: z, "ties": lambda z: round(2 * z), "binary": lambda z: int(z > 0.5),
                  "skewed": lambda z: math.exp(3 * z), "spike": lambda z: max(z, 0)}
        columns = [(shape, rho) for shape in shapes for rho in (-0.7, 0.5, 0.995)]
        generator = random.Random(draws)
        states = [generator.gauss(0, 1) for _ in columns]
        with (self.folder / name).open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([".chain", *(f"{shape}{rho}" for shape, rho in columns)])
            for draw in range(chains * draws):
                states = [generator.gauss(rho * z, math.sqrt(1 - rho**2))
                          for z, (_, rho) in zip(states, columns)]
                # R reads hexadecimal exactly, and some decimals a bit off.
                writer.writerow([draw // draws + 1, *(float(shapes[shape](z)).hex()
                                                      for z, (shape, _) in zip(states, columns))])

    @needs_r
    def test_the_summary_agrees_with_posterior(self):
        sizes = {"a.csv": (4, 101), "b.csv": (1, 333), "c.csv": (3, 2400), "d.csv": (6, 13)}
        for name, size in sizes.items():
            self.write_awkward_draws(name, *size)
        self.call("Rscript", "-e", """
            library(posterior)
            for (name in commandArgs(TRUE)) {
              draws <- as_draws_array(as_draws_df(read.csv(name, check.names = FALSE)))
              rows <- apply(draws, 3, function(x) c(
                mean = mean(x), sd = sd(x), mcse = mcse_mean(x), quantile2(x, c(0.025, 0.5, 0.975)),
                ess_bulk = ess_bulk(x), ess_tail = ess_tail(x), rhat = rhat(x)))
              write.csv(t(rows), paste0("r-", name), row.names = FALSE)
            }""", *sizes)
        for name in sizes:
            expected = csv.DictReader((self.folder / f"r-{name}").read_text().splitlines())
            for ours, theirs in zip(self.rows("--summarize", name), expected, strict=True):
                for key, text in theirs.items():
                    where = f"{key} of {ours['variable']} in {name}"
                    # Chains that never move have an infinite R-hat, which R rounds to a huge one.
                    if text == "NA" or key == "rhat" and float(text) > 1e12:
                        self.assertIsNone(ours[key], where)
                    else:
                        self.assertAlmostEqual(ours[key], float(text), msg=where,
                                               delta=1e-6 * abs(float(text)) + 1e-12)
