"""Options, modes and exit statuses."""

import csv
import re
from pathlib import Path

from commands import CommandTest, columns

DOCS = Path(__file__).parents[2] / "docs"

PAIR = """
data real rho = 0.99
var real x = 0, y = 0
x ~ normal(rho * y, var = 1 - rho^2)
y ~ normal(rho * x, var = 1 - rho^2)
schedule joint_draw { block(x, y) }
schedule lame { x }
"""


class Statuses(CommandTest):
    def test_a_call_that_is_wrong_whatever_the_model_says_gives_2(self):
        for options in ["--nonsense", "-n", "-n 0", "-n -1", "-n 1.5", "-n 1e99", "-n ten", "-b -1",
                        "-t 0", "-c 0", "-j 0", "-s -1", f"-s {2**64}", "--first-chain 0",
                        "-n 1e10 -t 1e10", "-o draws.txt", "--summary xml", "--scan sideways",
                        "--quantiles 101", "--quantiles 5,,6", "--quantiles 5,5", "--quantiles nan",
                        "-D rho", "-D =1", "--init a --init b", "--monitor=", "other.gm",
                        "--check --exact", "--check --no-check", "--exact -o a.csv",
                        "--compare --checkpoint c", "--summarize -n 5", "--checkpoint -"]:
            result = self.gmrun(f"absent.gm {options}", 2)
            self.assertEqual(result.stdout, "")
            self.assertIn("--help", result.stderr)
        self.fails("", "no model file", 2)

    def test_a_call_that_does_not_suit_the_model_gives_1(self):
        for call, words in [("absent.gm", "absent.gm"), ("dice.gm -m w", "w"),
                            ("dice.gm -D w=1", "w"), ("dice.gm -d absent.csv", "absent.csv"),
                            ("dice.gm --schedule absent", "absent"), ("mixed.gm --table mu", "real"),
                            ("--summarize absent.csv", "absent.csv")]:
            self.assertRegex(self.gmrun(call, 1).stderr, f"error: .*{words}")

    def test_the_manual_has_every_option_of_the_help(self):
        options = set(re.findall(r"--[a-z-]+", self.gmrun("--help").stdout))
        self.assertIn("--first-chain", options)
        for page in ["command.md", "gmrun.1"]:
            text = (DOCS / page).read_text("utf-8").replace("\\-", "-")
            self.assertEqual(options - set(re.findall(r"--[a-z-]+", text)), set(), page)
        self.assertRegex(self.gmrun("--version").stdout, r"^gmrun \d")


class Results(CommandTest):
    def test_the_summary_records_the_options(self):
        summary = self.summary(f"-n 1e2 counter.gm -b 7 -t2 --chains=3 -s {2**64 - 1} -D step=2 "
                               "--quantiles 0,100")
        self.assertEqual([summary[key] for key in ["draws", "burnin", "thin", "chains", "seed", "set"]],
                         [100, 7, 2, 3, 2**64 - 1, {"step": 2}])
        self.assertEqual([summary["variables"][0][key] for key in ["q0", "q100"]], [18, 414])

    def test_the_summary_makes_way_for_the_draws(self):
        usual = self.gmrun("dice.gm --summary csv").stdout
        result = self.gmrun("dice.gm --summary csv -o -")
        self.assertEqual((result.stdout, result.stderr), (self.draws("dice.gm"), usual))
        self.assertEqual(self.gmrun("dice.gm --summary s.csv").stdout, "")
        self.assertEqual(self.read("s.csv"), usual)

    def test_a_table_counts_the_draws_that_are_written(self):
        table = self.gmrun("dice.gm -n 100 --table y --summary csv -o d.csv").stdout
        drawn = columns(self.read("d.csv"))
        self.assertEqual(list(drawn), ["x", "y"])
        values = sum(drawn["y"].values(), [])
        self.assertEqual({row["y"]: float(row["probability"])
                          for row in csv.DictReader(table.splitlines())},
                         {value: values.count(value) / 400 for value in values})
        self.assertEqual(self.gmrun("--summarize d.csv --table y --summary csv").stdout, table)

    def test_saved_draws_are_picked_by_name_as_a_model_s_are(self):
        self.write("grid.gm", "var real m[3, 12] = 0, mm = 0\nm ~ uniform(0, 1)\nmm ~ uniform(0, 1)")
        self.gmrun("grid.gm -n 5 -o d.csv")
        for names in ["mm,m", "m[2,:],m[1:2,10:11]", "m[3,1]"]:
            self.assertEqual(self.draws(f"--summarize d.csv -m {names}"),
                             self.draws(f"grid.gm -n 5 -m {names}"))
        for names in ["m[4,1]", "m[1]", "m[1,1,1]", "m[", "m[a,1]", "mm,", "w"]:
            self.fails(f"--summarize d.csv -m {names}", "not among the draws")

    def test_explain_and_check_write_none_of_a_command_s_files(self):
        for mode in ["--explain", "--check"]:
            self.assertTrue(self.gmrun(f"dice.gm -o a.csv --summary a.txt --depfile a.d {mode}").stdout)
            self.assertEqual(self.new_files(), [])

    def test_explain_names_the_origins_and_runs_nothing(self):
        self.write("pair.gm", PAIR)
        said = self.gmrun("pair.gm --explain -D rho=0.5 -n 1e15 -b 0").stdout
        self.assertRegex(said, r"rho = 0.5 +from --set")
        self.assertRegex(said, r"block\(x, y\) +derived")
        self.assertIn("written", self.gmrun("pair.gm --explain --schedule plain").stdout)

    def test_compare_has_a_row_for_each_schedule(self):
        self.write("pair.gm", PAIR)
        table = self.gmrun("pair.gm --compare --collapse y --summary csv --report page.html").stdout
        rows = list(csv.DictReader(table.splitlines()))
        self.assertEqual([row["schedule"] for row in rows[:3]], ["plain", "joint_draw", "lame"])
        self.assertIn("collapse(y)", rows[3]["schedule"])
        self.assertEqual([bool(row["refused"]) for row in rows], [False, False, True, False])
        # A plain sweep has a lag-1 correlation of rho^2, so about 100 draws count as one.
        self.assertGreater(float(rows[1]["ess"]), 30 * float(rows[0]["ess"]))
        self.assertIn("joint_draw", self.read("page.html"))
