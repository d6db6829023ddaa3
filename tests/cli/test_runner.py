"""The runner of models must fail a wrong answer, or every such test would pass for nothing."""

import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from runner.examples import run_page
from runner.models import run_model

NORMAL = "var real x = 0\nx ~ normal(1, sd = 2)"


def failures(runner, name, text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(text)
        return runner(Path(folder, name)).failed


class Runner(unittest.TestCase):
    def test_right_answers_pass(self):
        text = f"{NORMAL}  # expect mean: 1  # expect sd: sqrt(4)\n# expect x lag1: 0\n"
        self.assertEqual(failures(run_model, "a.gm", text), 0)

    def test_wrong_answers_fail(self):
        for claim in ["mean: 1.1", "sd: 2.1", "x lag1: 0.1", "y mean: 1", "error: x", "warning: x"]:
            with self.subTest(claim):
                self.assertEqual(failures(run_model, "a.gm", f"{NORMAL}  # expect {claim}\n"), 1)

    def test_no_answer_fails(self):
        self.assertEqual(failures(run_model, "a.gm", NORMAL), 1)

    def test_an_error_must_name_its_line(self):
        text = "var real x = 0 {}\nx ~ normal(oops, sd = 1) {}\n"
        self.assertEqual(failures(run_model, "a.gm", text.format("", "# expect error: oops")), 0)
        self.assertEqual(failures(run_model, "a.gm", text.format("# expect error: oops", "")), 1)

    def test_broken_examples_fail(self):
        page = "```gm\nvar\n```\n```console\n$ gmrun absent.gm\n$ gmrun models/pi.gm\n```\n"
        self.assertEqual(failures(run_page, "a.md", page), 2)
