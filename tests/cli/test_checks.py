"""The check, as the command runs it."""

import os
import subprocess
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]


def gmrun(model, *options):
    return subprocess.run([os.environ["GMRUN"], str(TOP / model), *options],
                          capture_output=True, text=True, check=False)


class Checks(unittest.TestCase):
    def test_the_check_leaves_the_draws_alone(self):
        options = ["--draws", "20", "--burnin", "20", "--output", "-", "--summary", "none"]
        for name in ("dice", "lda", "mixture", "nile", "spike_slab"):
            with self.subTest(name):
                checked = gmrun(f"models/{name}.gm", *options)
                self.assertEqual(len(checked.stdout.splitlines()), 1 + 4 * 20)
                self.assertEqual(checked.stdout,
                                 gmrun(f"models/{name}.gm", *options, "--no-check").stdout)

    def test_a_wrong_model_runs_only_unchecked(self):
        model = "tests/models/verify/wrong_factor_of_two.gm"
        for options in ([], ["--check"], ["--exact"]):
            with self.subTest(options):
                result = gmrun(model, *options)
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertIn("cannot come from one joint distribution", result.stderr)
        self.assertEqual(gmrun(model, "--no-check").returncode, 0)
