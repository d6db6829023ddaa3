"""The check, as the command runs it."""

from pathlib import Path

from commands import CommandTest

TOP = Path(__file__).resolve().parents[2]


class Checks(CommandTest):
    def test_the_check_leaves_the_draws_alone(self):
        options = ["--draws", "20", "--burnin", "20", "--output", "-", "--summary", "none"]
        for name in ("dice", "lda", "mixture", "nile", "spike_slab"):
            with self.subTest(name):
                words = [str(TOP / "models" / f"{name}.gm"), *options]
                draws = self.gmrun(words).stdout
                self.assertEqual(len(draws.splitlines()), 1 + 4 * 20)
                self.assertEqual(draws, self.gmrun([*words, "--no-check"]).stdout)

    def test_a_wrong_model_runs_only_unchecked(self):
        model = str(TOP / "tests/models/verify/wrong_factor_of_two.gm")
        for options in ([], ["--check"], ["--exact"]):
            with self.subTest(options):
                self.fails([model, *options], "cannot come from one joint distribution")
        self.gmrun([model, "--no-check"])
