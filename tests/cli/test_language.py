"""Acceptance rates and levels in each output, and the language's forms in each mode."""

import json
import math
import re
import shutil
from pathlib import Path

from commands import CommandTest, columns

MODELS = Path(__file__).resolve().parents[1] / "models" / "language"

WALKS = """var real x = 0, z[3] = 0
x ~ density(log = -x^2 / 2, propose = normal(x, sd = 2))
z[i] ~ if i == 1 then normal(0, sd = 1)
       else density(log = -z[i]^2 / 2, propose = normal(z[i], sd = 6))
"""

GRADES = """load "grades.csv"
data int N, J
data int grade[N] in ["low", "a<b", "high"], year[N] in levels(J)
var real effect[J] = 0
effect[j] ~ normal(sum(grade[i] for i in 1:N if year[i] == j), sd = 1)
"""


def walk_acceptance(sd):
    """Of a normal random walk on a standard normal."""
    return 2 / math.pi * math.atan(2 / sd)


class Acceptance(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("walks.gm", WALKS)

    def test_rates_are_those_of_theory_and_count_only_proposals(self):
        first, second = self.summary("walks.gm")["acceptance"]
        self.assertEqual((first["step"], first["line"], first["tries"]), ("x", 2, 40000))
        self.assertEqual((second["step"], second["line"], second["tries"]), ("z[i]", 3, 80000))
        # A standard error is about 0.003.
        self.assertAlmostEqual(first["rate"], walk_acceptance(2), delta=0.015)
        self.assertAlmostEqual(second["rate"], walk_acceptance(6), delta=0.015)

    def test_each_acceptance_is_a_move_in_the_draws(self):
        options = "walks.gm --burnin 0 --draws 300"
        found = columns(self.draws(options))
        self.assertEqual(list(found), ["x", "z[1]", "z[2]", "z[3]"])
        moves = sum(a != b for chain in found["x"].values() for a, b in zip(["0", *chain], chain))
        self.assertIn(f"acceptance of x, line 2: {moves / 1200:.3g} ({moves} of 1200)",
                      self.gmrun(options).stdout)

    def test_every_form_has_them(self):
        options = "walks.gm --draws 500"
        line = re.search("acceptance of x.*", self.gmrun(f"{options} --report r.html").stdout)[0]
        self.assertIn(line, self.read("r.html"))
        as_csv = self.gmrun(f"{options} --summary csv")
        self.assertIn(line, as_csv.stderr)
        self.assertEqual(len(as_csv.stdout.splitlines()), 5)
        self.assertIn(line, self.gmrun(f"{options} --threads 1 --monitor z[1]").stdout)

    def test_a_continued_run_counts_its_saved_draws(self):
        self.gmrun("walks.gm --draws 300 --checkpoint c")
        self.assertEqual(self.summary("walks.gm --draws 700 --checkpoint c")["acceptance"],
                         self.summary("walks.gm --draws 700")["acceptance"])

    def test_only_the_steps_of_the_schedule_have_one(self):
        shutil.copy(MODELS / "metropolis_reduced.gm", self.folder / "m.gm")
        (rate,) = self.summary("m.gm --schedule collapsed")["acceptance"]
        self.assertEqual(rate["line"], 8)
        self.assertNotIn("acceptance", self.summary("dice.gm --draws 10"))

    def test_rows_of_several_lengths_have_one_rate(self):
        shutil.copy(MODELS / "ragged_targets.gm", self.folder / "m.gm")
        (rate,) = self.summary("m.gm --draws 100")["acceptance"]
        self.assertEqual((rate["step"], rate["tries"]), ("b[j, :]", 1200))


class Levels(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("grades.gm", GRADES)
        self.write("grades.csv", "grade,year\nhigh,2010\nlow,998\na<b,2010\n")

    def test_every_form_says_how_they_are_numbered(self):
        lines = ["levels of grade: 1 = low, 2 = a<b, 3 = high", "levels of year: 1 = 998, 2 = 2010"]
        for line in lines:
            self.assertIn(line, self.gmrun("grades.gm -n 200 --report r.html").stdout)
            self.assertIn(line.replace("<", "&lt;"), self.read("r.html"))
            self.assertIn(line, self.gmrun("grades.gm -n 200 --summary csv").stderr)
            self.assertIn(line, self.gmrun("grades.gm --exact").stdout)
            self.assertIn(line, self.gmrun("grades.gm --exact --summary csv").stderr)
        self.assertEqual(self.summary("grades.gm -n 200")["levels"],
                         {"grade": ["low", "a<b", "high"], "year": ["998", "2010"]})

    def test_many_are_shortened(self):
        self.write("grades.csv", "grade,year\n" + "".join(f"low,{y}\n" for y in range(101, 131)))
        self.assertIn("11 = 111, …, 30 = 130\n", self.gmrun("grades.gm -n 200").stdout)

    def test_a_monitor_may_quote_one(self):
        (row,) = self.summary('grades.gm --exact --monitor effect["2010"]')["variables"]
        self.assertEqual((row["variable"], row["mean"]), ("effect[2]", 5))
        self.fails('grades.gm --monitor effect["2011"]', 'year has no level "2011"')


class Modes(CommandTest):
    def test_each_form_is_checked_explained_reported_and_continued(self):
        shutil.copytree(MODELS, self.folder, dirs_exist_ok=True)
        for name in ["functions", "recursion_in_density", "forecasts", "pieces_of_variables",
                     "pieces_of_data", "ragged", "ragged_targets", "ragged_tally", "metropolis"]:
            with self.subTest(name):
                self.assertIn("no fault found", self.gmrun(f"{name}.gm --check").stdout)
                self.assertIn("A sweep of one chain", self.gmrun(f"{name}.gm --explain").stdout)
                options = f"{name}.gm --burnin 20 --draws"
                self.gmrun(f"{options} 30 --checkpoint {name}.saved --report {name}.html")
                self.assertEqual(self.draws(f"{options} 70 --checkpoint {name}.saved"),
                                 self.draws(f"{options} 70"))

    def test_ragged_draws_are_named_by_row_and_serve_as_starts(self):
        self.write("m.gm", "data int n[2] = [2, 1]\nvar real b[j in 1:2, n[j]] = 0\n"
                           "b[j, k] | b[j, k] ~ point(b[j, k] + 1)\n")
        for start in [{"b": [[1, 2], [3]]}, {"b[1,1]": 1, "b[1,2]": 2, "b[2,1]": 3}]:
            self.write("start.json", json.dumps(start))
            self.assertEqual(columns(self.draws("m.gm -c 1 -b 0 -n 1 --init start.json")),
                             {"b[1,1]": {1: ["2"]}, "b[1,2]": {1: ["3"]}, "b[2,1]": {1: ["4"]}})
