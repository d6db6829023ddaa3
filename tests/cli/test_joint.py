"""Samplers derived from the joint: what is printed, starts, forward draws, and the gallery."""

import math
import re
from pathlib import Path

from commands import CommandTest, columns

TOP = Path(__file__).resolve().parents[2]

# Conjugate, enumerated and slice steps, a start that must be searched for, and a forward draw.
COUNTS = """
data int seen[4] or NA = [30, 28, NA, 33]
var real rate[4], shape, p
var int n[4]
joint {
  seen[i] ~ binomial(n[i], p)
  n[i] ~ poisson(rate[i])
  rate[i] ~ gamma(shape, rate = 0.2)
  shape ~ lognormal(0, sd = 1)
  p ~ beta(8, 2)
}
"""

MEAN = """
data real y[3] = [1, 2, 4]
var real mu, tau{}
joint {{
  y[i] ~ normal(mu, prec = tau)
  mu ~ normal(0, sd = 10)
  tau ~ gamma(2, rate = 1)
  {}
}}
"""


class Derived(CommandTest):
    def methods(self, name):
        derived = self.gmrun([str(TOP / "tests/models/joint" / name), "--derive"]).stdout
        return dict(re.findall(r"^(\w+) ~ (\w+)\(", derived.partition("# Derived")[2], re.MULTILINE))

    def test_each_conjugate_family_is_found(self):
        found = self.methods("conjugate_scalars.gm") | {f"{k}[]": v for k, v in self.methods("conjugate_arrays.gm").items()}
        found.pop("top")
        self.assertEqual(found, {
            "m": "normal", "tau": "gamma", "v": "inv_gamma", "s": "root_inv_gamma", "lambda": "gamma", "p": "beta",
            "q": "beta", "l": "lognormal", "a": "gamma", "rate": "gamma", "moved": "normal", "v2": "inv_gamma",
            "m[]": "mvnormal", "W[]": "wishart", "V[]": "inv_wishart", "p[]": "dirichlet", "b[]": "mvnormal"})

    def test_the_slice_steps_are_what_their_model_tests(self):
        self.assertEqual(set(self.methods("slice_steps.gm").values()), {"density"})

    def test_labels_are_collapsed_over_tallies(self):
        self.write("m.gm", """data int N = 4, w[N] = [1, 2, 2, 1]
            var int z[N] in 1:2
            var real theta[2], phi[2, 2]
            joint { w[i] ~ categorical(phi[z[i], :])  z[i] ~ categorical(theta)
                    theta ~ dirichlet([1, 1])  phi[k, :] ~ dirichlet([1, 1]) }""")
        derived = self.gmrun("m.gm --collapse theta,phi --derive").stdout
        self.assertRegex(derived, r"\ntally [\s\S]*\nz\[i\] without theta, phi ~ categorical\(")

    def test_the_check_probes_derived_conditionals_and_finds_a_slip_in_one(self):
        self.write("m.gm", MEAN.format("", ""))
        self.assertRegex(self.gmrun("m.gm --check").stdout, r"\njoint +2000 +0\n")
        derived = self.gmrun("m.gm --derive").stdout
        self.write("slip.gm", derived.replace("\ntau ~ gamma(", "\ntau ~ gamma(0.5 + "))
        self.fails("slip.gm", "the conditional of tau disagrees with the joint")

    def test_forward_draws_change_no_other(self):
        self.write("without.gm", MEAN.format("", ""))
        self.write("with.gm", MEAN.format(", new[2]", "new[1] ~ normal(mu, prec = tau)  new[2] ~ cauchy(new[1], 1)"))
        without, with_them = (columns(self.draws(f"{name}.gm -n 50")) for name in ("without", "with"))
        self.assertEqual({name: with_them.pop(name) for name in without}, without)
        self.assertEqual(list(with_them), ["new[1]", "new[2]"])

    def test_a_printed_sampler_leaves_the_same_elements_to_forward_draws(self):
        self.write("m.gm", """data real y = 3
            var real rate[3], scale
            var int n
            joint { scale ~ uniform(1, 2)  rate[j] ~ gamma(2, scale = scale)  n ~ poisson(rate[2])  y ~ normal(n, sd = 1) }""")
        self.write("derived.gm", self.gmrun("m.gm --derive").stdout)
        self.gmrun("derived.gm --check")

    def test_unused_elements_have_no_value(self):
        self.write("m.gm", MEAN.format(", b[3]", "b[2] ~ normal(0, sd = 1)") + "let total = sum(b)")
        self.assertEqual(list(columns(self.draws("m.gm -n 5"))), ["mu", "tau", "b[2]"])
        self.fails("m.gm -m total", "reads b[1], which has no value")

    def starts(self, options=""):
        """The first draw of `first` is the start of x."""
        self.write("m.gm", """var real first[2] = 0, x[2]
            first[i] | first[i], x ~ point(x[i])
            joint { x[i] ~ normal(0, sd = 1000)  log_density += -sum(x^2) - 0 * sum(first) }""")
        found = columns(self.draws(f"m.gm -b 0 -n 1 --no-check --schedule first,x -m first {options}"))
        return [[float(values[0]) for values in chains.values()] for chains in found.values()]

    def test_starts_differ_between_chains_and_are_tame(self):
        for element in self.starts():
            self.assertEqual(len(set(element)), 4)
            self.assertLess(max(map(abs, element)), 2)

    def test_starts_may_be_given_in_part(self):
        self.write("init.json", '{"x[2]": 7}')
        first, second = self.starts("--init init.json")
        self.assertEqual((len(set(first)), second), (4, [7] * 4))

    def test_draws_depend_on_neither_threads_nor_other_chains(self):
        self.write("m.gm", COUNTS)
        many = columns(self.draws("m.gm -n 30 -b 50 -c 6 -j 3"))
        alone = columns(self.draws("m.gm -n 30 -b 50 -c 1 -j 1 --first-chain 5"))
        self.assertEqual(alone, {name: {5: chains[5]} for name, chains in many.items()})

    def test_a_checkpoint_continues_exactly(self):
        self.write("m.gm", COUNTS)
        self.gmrun("m.gm -n 40 -b 50 --checkpoint saved --summary none")
        self.assertEqual(self.draws("m.gm -n 90 -b 50 --checkpoint saved"), self.draws("m.gm -n 90 -b 50"))


class Gallery(CommandTest):
    def means(self, name):
        return {row["variable"]: row for row in self.summary(f"{name} -n 1000 -b 300 -j 1 --no-check")["variables"]}

    def test_its_models_need_no_conditionals(self):
        """Two means may be 5.5 standard errors apart, where both have an ESS of 200."""
        for path in (TOP / "models").iterdir():
            if path.suffix in (".csv", ".json"):
                (self.folder / path.name).symlink_to(path)
        for path in sorted((TOP / "models").glob("*.gm")):
            text = path.read_text("utf-8")
            if "\njoint {" not in text:
                continue
            with self.subTest(path.name):
                statements = re.split(r"\n(?=[^\s}])", text)
                kept = [s for s in statements if re.match(r"(#|(load|data|var|let|tally|joint|monitor)\b)", s)]
                self.write("written.gm", text)
                self.write("joint.gm", "\n".join(kept))
                self.write("derived.gm", self.gmrun("joint.gm --derive").stdout)
                self.gmrun("derived.gm --check")
                derived, written = self.means("joint.gm"), self.means("written.gm")
                for name in written.keys() & derived.keys():
                    rows = written[name], derived[name]
                    if all((row["ess_bulk"] or 0) >= 200 for row in rows):
                        error = math.hypot(*(row["mcse"] for row in rows))
                        self.assertLess(abs(rows[0]["mean"] - rows[1]["mean"]), 5.5 * error, name)
