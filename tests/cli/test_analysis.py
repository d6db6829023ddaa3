"""The work around a run: --until-ess, --simulate, --truth, --loo, exact rates and advice."""

import json
import math
import re
import shutil
import signal
import statistics
import subprocess
import unittest

from commands import CommandTest, columns

PAIR = """
data real rho = 0.9
var real x = 0
var real y = 0
x | y ~ normal(rho * y, var = 1 - rho^2)
y | x ~ normal(rho * x, var = 1 - rho^2)
"""
MEAN = """
data int N
data real s = 1
data real y[N] or NA
var real mu
let twice = 2 * mu
let ll[i in 1:N] = logpdf(y[i], normal(mu, sd = s))
joint {
    mu ~ normal(0, sd = 1)
    y[i] ~ normal(mu, sd = s)
}
monitor mu, twice
"""
STUCK = "var int k ~ uniform(1, 1000)\nk | k ~ point(k)\n"
Y = [0.3, -1.1, 0.8, 1.9, 0.2, -0.4, 2.6, 0.9]
LOO_IN_R = """
suppressMessages(library(loo)); d <- as.matrix(read.csv("ll.csv"))[, -(1:3)]
suppressWarnings({l <- loo(d); w <- waic(d)})
cat(sprintf("%.15g", c(t(l$estimates), t(w$estimates), l$diagnostics$pareto_k)))
"""


class Analysis(CommandTest):
    def setUp(self):
        super().setUp()
        for name, text in {"pair.gm": PAIR, "mean.gm": MEAN, "stuck.gm": STUCK}.items():
            self.write(name, text)
        self.write("y.json", json.dumps({"y": Y}))

    def simulate(self, arguments):
        self.gmrun(f"{arguments} --simulate sim.json")
        return json.loads(self.read("sim.json"))

    def test_until_ess_stops_soon_after_it(self):
        result = self.summary("pair.gm --until-ess 3000 -o until.csv -j 2")
        least = min(min(row["ess_bulk"], row["ess_tail"]) for row in result["variables"])
        self.assertTrue(3000 <= least < 1.3 * 3000, least)
        self.assertEqual(self.read("until.csv"), self.draws(f"pair.gm -n {result['draws']} -j 1"))
        for _ in range(2):
            self.assertEqual(self.draws("pair.gm --until-ess 3000 --checkpoint saved"), self.read("until.csv"))

    def test_until_ess_gives_up_with_its_outputs(self):
        self.fails("pair.gm --until-ess 1e5 -n 300 -o few.csv", "--draws allows no more", status=3)
        self.assertEqual(len(self.read("few.csv").splitlines()), 1 + 4 * 300)
        self.fails("stuck.gm --until-ess 100", "stopped growing, and a chain is stuck", status=3)
        self.fails("pair.gm -b 1e14 --until-ess 100 -o absent/x.csv", "cannot write")
        self.fails("pair.gm --until-ess 100 --exact", "does not go with", status=2)

    def test_until_ess_keeps_its_draws_when_interrupted(self):
        process = self.start("pair.gm -D rho=0.99999 --until-ess 1e6 --checkpoint saved -o x.csv")
        self.await_bytes(process, "saved", 200000)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), -signal.SIGINT)
        kept = columns(self.read("x.csv.partial"))["x"][1]
        self.assertEqual(kept, columns(self.draws(f"pair.gm -D rho=0.99999 -c 1 -n {len(kept)}"))["x"][1])

    def test_simulation_holds_what_is_given(self):
        drawn = self.simulate("mean.gm -D N=4000 -D mu=3 -D s=2")
        self.assertEqual((drawn["mu"], drawn["twice"], drawn["N"], drawn["s"]), (3, 6, 4000, 2))
        self.assertAlmostEqual(statistics.mean(drawn["y"]), 3, delta=4 * 2 / math.sqrt(4000))
        self.assertAlmostEqual(statistics.stdev(drawn["y"]), 2, delta=4 * 2 / math.sqrt(8000))
        self.write("held.json", json.dumps({"mu": 50, "y": Y}))
        self.assertGreater(min(self.simulate("mean.gm -d held.json")["y"]), 40)
        self.assertEqual(self.simulate("mean.gm -D y=[1,null] -D mu=0")["y"][0], 1)

    def test_simulation_draws_parents_first(self):
        self.write("walk.gm", """
            data int n[2] = [1, 2]
            data int k[j in 1:2, n[j]]
            var real z[3000]
            joint {
                k[j, i] ~ poisson(1000 * j + z[1]^2)
                z[t in 2:3000] ~ normal(z[t - 1], sd = 1)
                z[1] ~ normal(0, sd = 1)
            }""")
        drawn = self.simulate("walk.gm")
        steps = [b - a for a, b in zip(drawn["z"], drawn["z"][1:])]
        self.assertAlmostEqual(statistics.stdev(steps), 1, delta=4 / math.sqrt(6000))
        self.assertEqual([[round(k / 1000) for k in row] for row in drawn["k"]], [[1], [2, 2]])

    def test_simulation_refuses_what_it_cannot_draw(self):
        self.fails("pair.gm --simulate s.json", "needs a joint")
        self.write("term.gm", "var real x\njoint {\n log_density += -x^2\n}\n")
        self.fails("term.gm --simulate s.json", "cannot draw from a term")
        self.write("cycle.gm", "var real a\nvar real b\njoint {\n a ~ normal(b, sd = 1)\n b ~ normal(a / 2, sd = 1)\n}\n")
        self.fails("cycle.gm --simulate s.json", "cannot draw a")
        self.assertEqual(self.new_files(), ["y.json"])

    def test_one_file_is_data_and_truth(self):
        self.write("mean.bug", "model { mu ~ dnorm(0, 1)\n for (i in 1:N) { y[i] ~ dnorm(mu, 1) } }")
        for model, key in ("mean.gm", "mu"), ("mean.bug", "truth.mu"):
            drawn = self.simulate(f"{model} -D N=9")
            result = self.gmrun(f"{model} -d sim.json --truth sim.json --summary json")
            row = json.loads(result.stdout)["variables"][0]
            self.assertEqual((result.stderr, row["truth"]), ("", drawn[key]))
            self.assertAlmostEqual(row["mean"], sum(drawn["y"]) / 10, delta=4 * row["mcse"])

    def test_truth_has_a_rank_and_coverage(self):
        self.write("truth.json", '{"t": 4.5, "z": [100, null]}')
        for quantiles, covered in ("10,90", 1), ("60,90", 0):
            row = self.summary(f"counter.gm -b 0 -n 10 -c 2 --truth truth.json --quantiles {quantiles}")["variables"][0]
            self.assertEqual((row["truth"], row["rank"], row["covered"]), (4.5, 2 * 4, covered))
        rows = self.summary("mixed.gm -n 50 -m z[1:2],mu --truth truth.json")["variables"]
        self.assertEqual([row["rank"] for row in rows], [200, None, None])
        self.fails("mixed.gm -m z --truth truth.json", "no true value for z[3]")
        self.fails("pair.gm --truth truth.json", "no true value of anything")

    def test_loo_is_near_the_exact_one(self):
        loo = self.summary("mean.gm -d y.json --loo -j 1")["loo"]
        # Without y[i], mu is normal((sum - y[i]) / 8, var = 1 / 8). No ratio has a relative sd
        # above 1, so 40000 draws give each to within 4 / 200.
        for y, elpd in zip(Y, loo["pointwise"]["elpd_loo"], strict=True):
            exact = statistics.NormalDist((sum(Y) - y) / 8, math.sqrt(9 / 8)).pdf(y)
            self.assertAlmostEqual(elpd, math.log(exact), delta=0.02)
        self.assertEqual(self.summary("mean.gm -d y.json --loo -j 2")["loo"], loo)
        named = self.summary("mean.gm -d y.json --loo=ll -m ll")["loo"]
        self.assertAlmostEqual(named["elpd_loo"], loo["elpd_loo"], places=9)
        gaps = self.summary("mean.gm -D y=[1,null,2] --loo --until-ess 500")["loo"]
        self.assertEqual(gaps["pointwise"]["name"], ["y[1]", "y[3]"])
        self.fails("pair.gm --loo", "--loo needs a joint")
        self.fails("pair.gm --loo=x", "x is no let")

    @unittest.skipUnless(shutil.which("Rscript"), "R is not installed")
    def test_loo_matches_the_r_package(self):
        if subprocess.run(["Rscript", "-e", "q(status = !nzchar(system.file(package = 'loo')))"], check=False).returncode:
            self.skipTest("R's loo is not installed")
        result = self.gmrun("mean.gm -D y=[0.1,-1,2,14] -n 500 --loo -m ll -o ll.csv --summary json")
        self.assertRegex(result.stderr, r"Pareto k is above 0.7 for y\[4\]")
        loo = json.loads(result.stdout)["loo"]
        names = ["elpd_loo", "p_loo", "looic", "elpd_waic", "p_waic", "waic"]
        ours = [loo[kind + name] for name in names for kind in ("", "se_")] + loo["pareto_k"]
        theirs = subprocess.check_output(["Rscript", "-e", LOO_IN_R], cwd=self.folder).split()
        for own, other in zip(ours, theirs, strict=True):
            self.assertAlmostEqual(own, float(other), places=8)

    def test_saved_results_are_ranked(self):
        for name, more in {"wide": "-D s=9", "right": "", "short": "-D y=[1,2]"}.items():
            self.gmrun(f"mean.gm -d y.json -n 500 --loo {more} --summary {name}.json")
        rows = self.summary("--loo wide.json right.json")["models"]
        wide, right = (json.loads(self.read(f"{name}.json"))["loo"]["pointwise"]["elpd_loo"] for name in ("wide", "right"))
        gaps = [a - b for a, b in zip(wide, right)]
        self.assertEqual([row["model"] for row in rows], ["right.json", "wide.json"])
        self.assertAlmostEqual(rows[1]["elpd_diff"], sum(gaps))
        self.assertAlmostEqual(rows[1]["se_diff"], math.sqrt(8) * statistics.stdev(gaps))
        self.fails("--loo wide.json short.json", "has 2 observations")
        self.fails("--loo wide.json y.json", "holds no result")

    def test_exact_rates_side_by_side(self):
        plain, refused, blocked = self.summary("pair.gm --compare --exact --schedule w --block x,y")["schedules"]
        self.assertAlmostEqual(plain["rate"], 0.81)
        self.assertEqual(plain["sweeps"], math.ceil(math.log(0.01) / math.log(0.81)))
        self.assertAlmostEqual(blocked["rate"], 0)
        self.assertTrue(refused["refused"] and refused["rate"] is None)

    def test_advice_is_accepted_and_cures(self):
        slow = "pair.gm -D rho=0.999 -n 2000"
        option = re.search(r"[xy] moves together with [xy] .*: add (--block \S+)", self.gmrun(slow).stderr)[1]
        self.assertEqual(self.gmrun(f"{slow} {option}").stderr, "")
        self.write("counts.gm", "var int a = 500\nvar int b = 500\na | b ~ poisson(b + 1)\nb | a ~ binomial(a, 0.999)\n")
        self.assertRegex(self.gmrun("counts.gm -n 500 --no-check").stderr, "moves together with .* no further --block")

    def test_first_steps_are_of_free_elements(self):
        self.write("lets.gm", PAIR + "let same = 1\nlet rest = 1 - x\nlet square = x^2\nmonitor same, x, rest, square, y\n")
        self.gmrun("lets.gm -n 200 --report page.html")
        section = self.read("page.html").split("<h2>First steps")[1].split("<h2>")[0]
        self.assertEqual(sorted(re.findall(r">([a-z]+)</text>", section)), ["x", "y"])
