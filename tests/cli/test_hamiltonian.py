"""The promises about chains and checkpoints, for a step that tunes itself."""

from commands import CommandTest, columns

# Effects, a series and a bounded scale, with enough reals that the metric is not dense.
MODEL = """
let y[i in 1:50] = i % 4
var real a, sd, b[50], h[6]
joint {
  a    ~ normal(0, sd = 2)
  sd   ~ uniform(0, 2)
  b[i] ~ normal(a, sd = sd)
  h[1] ~ normal(0, sd = 1)
  h[t] ~ normal(h[t - 1], sd = sd) for t in 2:6
  log_density += logpdf(y[i], poisson(exp(b[i] + h[i % 6 + 1]))) for i in 1:50
}
schedule alone { hamiltonian(a, sd, b, h) }
schedule mixed { a, hamiltonian(sd, b, h) }
monitor a, sd, b[7], h[6]
"""



# Some chains of this settle on independence proposals sooner than others.
NEARLY_NORMAL = """
var real sd, b[3]
joint {
  sd   ~ gamma(3, rate = 1)
  b[i] ~ beta(3, 5)
}
schedule alone { hamiltonian(sd, b) }
"""


class Hamiltonian(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "counts.gm").write_text(MODEL)
        (self.folder / "near.gm").write_text(NEARLY_NORMAL)

    def test_a_chain_is_the_same_among_any_others(self):
        for start in ["counts.gm -b 120", "counts.gm --schedule mixed -b 120", "near.gm -b 500"]:
            run = f"{start} -n 20"
            many = columns(self.draws(f"{run} -c 5 -j 1"))
            self.assertGreater(len(set(many["sd"][2])), 5)
            for options in ["-c 2 -j 1", "-c 3 -j 3"]:
                few = columns(self.draws(f"{run} {options}"))
                for name, chains in few.items():
                    self.assertEqual(chains, {k: many[name][k] for k in chains})

    def test_a_checkpoint_from_the_burnin_continues_exactly(self):
        """An epoch has at most 4096 sweeps, so the state that is saved is from the burn-in."""
        for model in ["counts", "near"]:
            run = f"{model}.gm -c 2 -b 4500"
            self.draws(f"{run} -n 1 --checkpoint {model}")
            continued = self.draws(f"{run} -n 30 --checkpoint {model}")
            self.assertEqual(continued, self.draws(f"{run} -n 30"))

    def test_the_summary_has_its_rates(self):
        summary = self.summary("counts.gm -b 500 -n 200")
        self.assertEqual(summary["acceptance"][0]["tries"], 800)
        self.assertGreater(summary["acceptance"][0]["rate"], 0.7)
        self.assertLess(summary["divergence"][0]["rate"], 0.05)
