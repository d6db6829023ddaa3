"""The package against the program in $GMRUN."""

import importlib.util
import json
import os
import tempfile
import unittest
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.testing import assert_array_equal

import gmrun

# The posterior of mu is normal, with mean sum(y) / (N + 1) = 1.5 and variance 1 / (N + 1) = 1 / 4.
NORMAL = """
data int N
data real y[N]
var real mu
joint {
  mu ~ normal(0, sd = 1)
  y[i] ~ normal(mu, sd = 1) for i in 1:N
}
let log_lik[i in 1:N] = logpdf(y[i], normal(mu, sd = 1))
"""
BUGS = "model { mu ~ dnorm(0, 1); for (i in 1:3) { y[i] ~ dnorm(mu, 1) } }"
DATA = {"y": [1, 2, 3]}
COUNTER = "data int step = 1\nvar int t = 0\nt | t ~ point(t + step)\n"


def needs(module):
    return unittest.skipUnless(importlib.util.find_spec(module), f"needs {module}")


def echo(declarations, data, monitor="e"):
    """A run of one draw, in which the `let` called e shows what the program read."""
    model = f"{declarations}\nvar real u = 0\nu ~ normal(0, sd = 1)\n"
    return gmrun.sample(model, data, monitor=monitor, chains=1, draws=1)


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="a b'")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.addCleanup(warnings.resetwarnings)
        warnings.simplefilter("ignore", gmrun.GmrunWarning)


class Sampling(Case):
    def test_files_and_text_in_both_languages_give_the_posterior(self):
        (self.folder / "m.gm").write_text(NORMAL)
        (self.folder / "d.json").write_text(json.dumps(DATA))
        files = self.folder / "m.gm", self.folder / "d.json"
        for model, data in (NORMAL, DATA), (BUGS, DATA), files, map(str, files):
            fit = gmrun.sample(model, data, chains=2, draws=2000)
            self.assertEqual(fit.draws["mu"].shape, (2, 2000))
            self.assertAlmostEqual(fit.draws["mu"].mean(), 1.5, delta=5 * 0.5 / 4000**0.5)
            self.assertAlmostEqual(fit.summary["mu"]["mean"], fit.draws["mu"].mean(), 12)
        self.assertRegex(repr(fit), r"2 chains of 2000 draws\nvariable +mean.*\n +mu +1\.")

    def test_options_and_starts_reach_the_program(self):
        starts = [{"t": 0}, {"t": 100}]
        fit = gmrun.sample(
            COUNTER, init=starts, chains=2, draws=3, burnin=1, thin=2, set={"step": np.int8(10)},
            no_check=True, first_chain=3, quantiles=[10, 90], report=None, seed=2**64 - 1,
        )  # fmt: skip
        assert_array_equal(fit.draws["t"], [[30, 50, 70], [130, 150, 170]])
        self.assertEqual((fit.info["first_chain"], fit.info["seed"]), (3, 2**64 - 1))
        self.assertIn("q90", fit.summary["t"])

    def test_run_returns_what_a_mode_prints(self):
        exact = json.loads(gmrun.run(NORMAL, DATA, exact=True, summary="json"))
        self.assertAlmostEqual(exact["variables"][0]["sd"], 0.5)

    @needs("arviz")
    def test_arviz_takes_the_fit(self):
        import arviz

        fit = gmrun.sample(NORMAL, DATA, monitor=["mu", "log_lik"])
        found = fit.to_arviz()
        assert_array_equal(found.posterior["mu"], fit.draws["mu"])
        # Given the other two, y[i] is normal with mean (6 - y[i]) / 3 and variance 4 / 3.
        gaps = np.array([y - (6 - y) / 3 for y in DATA["y"]])
        exact = np.sum(-np.log(2 * np.pi * 4 / 3) / 2 - gaps**2 * 3 / 8)
        loo = arviz.loo(found, pointwise=True)
        elpd = loo.elpd_loo if hasattr(loo, "elpd_loo") else loo.elpd
        self.assertAlmostEqual(elpd, exact, delta=0.05)


class Data(Case):
    def test_arrays_keep_their_shape_and_every_digit(self):
        x = np.random.default_rng(1).normal(size=(2, 3, 4)) * 1e-7
        text = "data real x[2, 3, 4]\nlet e[i in 1:2, j in 1:3, k in 1:4] = x[i, j, k]"
        for given in x, np.asfortranarray(x), x.tolist(), list(x):
            draws = echo(text, {"x": given}).draws
            assert_array_equal(draws["e"][0, 0], x)
        self.assertEqual(draws["e[2,1,3]"][0, 0], x[1, 0, 2])
        part = echo(text, {"x": x}, ["e[2,1,2]", "u", "e[1,1,1]"]).draws
        self.assertEqual(list(part), ["e", "u"])
        assert_array_equal(part["e"][0, 0], [[[x[0, 0, 0], np.nan]], [[np.nan, x[1, 0, 1]]]])

    def test_missing_and_infinite_cells(self):
        text = "data real y[3] or NA\nlet e[i in 1:3] = if is_na(y[i]) then 7 else max(y[i], -9)"
        masked = np.ma.array([1, 2, -np.inf], mask=[0, 1, 0])
        for y in [True, None, -np.inf], np.array([1, np.nan, -np.inf], "f4"), masked:
            assert_array_equal(echo(text, {"y": y}).draws["e"][0, 0], [1, 7, -9])

    def test_ragged_short_and_empty_arrays(self):
        text = """data int J, N, M, k
            data int n[J]
            data real y[j in 1:J, n[j]], one[N], none[M]
            let e = [n[1], n[2], n[3], y[3, 1], N, M, k]"""
        data = {"y": [np.ones(2), [], [5]], "one": [np.array(4)], "none": [], "k": np.int64(8)}
        for y in data["y"], np.array(data["y"], dtype=object):
            draws = echo(text, {**data, "y": y}).draws
            assert_array_equal(draws["e"][0, 0], [2, 0, 1, 5, 1, 0, 8])

    def test_an_array_of_one_does_not_fill_a_longer_one(self):
        with self.assertRaisesRegex(gmrun.GmrunError, "y"):
            echo("data real y[3]\nlet e = y[3]", {"y": [1.0]})

    @needs("pandas")
    def test_a_data_frame_with_levels(self):
        import pandas as pd

        order = ['z"é\\', "unused", "a"]
        frame = pd.DataFrame({"g": pd.Categorical(["a", order[0]], order), "site": ["w", "e"]})
        frame["dry.weight"] = pd.array([None, 3], dtype="Int64")
        frame["day"] = pd.to_datetime(["2020-01-01", None])
        text = """data int N, J, K
            data int g[N] in 1:J, site[N] in 1:K
            data real dry_weight[N] or NA
            let e = [g[1], g[2], J, site[1], is_na(dry_weight[1]), dry_weight[2]]"""
        fit = echo(text, frame)
        assert_array_equal(fit.draws["e"][0, 0], [3, 1, 3, 2, 1, 3])
        self.assertEqual(fit.info["levels"]["g"], order)
        listed = 'data int g[2] in ["lo", "hi"]\nlet e = g[1]'
        self.assertEqual(echo(listed, {"g": pd.Categorical(["hi", "lo"])}).draws["e"], 2)


class Messages(Case):
    def test_errors_keep_their_place(self):
        with self.assertRaisesRegex(gmrun.GmrunError, r"^model:2:\d+: error: .*nrmal"):
            gmrun.sample("var real x = 0\nx ~ nrmal(0, sd = 1)")
        with self.assertRaisesRegex(gmrun.GmrunError, "absent.gm"):
            gmrun.sample("absent.gm")
        with self.assertRaisesRegex(gmrun.GmrunError, "--no-such"):
            gmrun.sample(COUNTER, no_such=1)

    def test_each_warning_comes_with_its_help(self):
        with self.assertWarnsRegex(gmrun.GmrunWarning, "^the chains disagree.*\n +help: .*$") as it:
            gmrun.sample(COUNTER, draws=100, no_check=True)
        self.assertEqual(it.filename, __file__)

    def test_wrong_arguments(self):
        for wrong in {"output": "d.csv"}, {"data": np.ones(2)}, {"data": {"y": [1j]}}:
            with self.assertRaises(TypeError):
                gmrun.sample(NORMAL, **wrong)

    def test_a_missing_program(self):
        absent = mock.patch.dict(os.environ, GMRUN=str(self.folder / "absent"))
        with absent, self.assertRaisesRegex(gmrun.GmrunError, "cannot find the program"):
            gmrun.sample(COUNTER)
