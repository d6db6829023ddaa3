"""What a run draws depends on the model, the seed and the chain's number, and on nothing else."""

import re

from commands import CommandTest, columns

# Long enough for three epochs, and for threads to be worth starting.
LONG = "mixed.gm --burnin 4200 --draws 50 --thin 90"


class Counting(CommandTest):
    def test_the_first_draw_follows_the_burnin_and_one_thinning(self):
        for burnin, thin in [(0, 1), (5, 3), (4095, 1), (4096, 1), (4090, 6), (1, 5000)]:
            drawn = columns(self.draws(f"counter.gm -b {burnin} -t {thin} -n 4 -c 5"))["t"]
            expected = [str(burnin + thin * k) for k in (1, 2, 3, 4)]
            self.assertEqual(drawn, {chain: expected for chain in range(1, 6)})

    def test_no_draw_is_lost_between_batches_or_epochs(self):
        drawn = columns(self.draws("counter.gm -b 0 -n 1e4 -c 2"))["t"]
        self.assertEqual([int(t) for t in drawn[2]], list(range(1, 10001)))

    def test_starts_come_from_set_and_from_init(self):
        for k in range(1, 7):
            self.write(f"{k}.json", f'{{"t": {100 * k}}}')
        each = " ".join(f"--init {k}.json" for k in range(1, 7))
        for options, starts in [("--set t=7", [7] * 6), ("--init 2.json", [200] * 6),
                                (each, [100, 200, 300, 400, 500, 600])]:
            drawn = columns(self.draws(f"counter.gm -b 0 -n 1 -c 6 {options}"))["t"]
            self.assertEqual([int(chain[0]) - 1 for chain in drawn.values()], starts)

    def test_a_random_scan_makes_as_many_picks_as_a_fixed_one(self):
        self.write("many.gm", "var real a[3] = 0, b = 0\na[i] ~ uniform(1, 2)\nb ~ uniform(1, 2)\n"
                              "let untouched = sum(a == 0) + (b == 0)\nmonitor untouched")
        row = self.summary("many.gm --scan random -b 0 -n 1 -c 20000")["variables"][0]
        self.assertAlmostEqual(row["mean"], 4 * 0.75**4, delta=5 * row["mcse"])

    def test_an_element_that_is_listed_twice_is_recorded_once(self):
        self.assertEqual(list(columns(self.draws("mixed.gm -n 1 -m z[2],mu,z[1:3],mu"))),
                         ["z[2]", "mu", "z[1]", "z[3]"])


class Reproducing(CommandTest):
    def test_threads_change_no_byte(self):
        for options in ["-c 1", "-c 4", "-c 11", "-c 3 --scan random"]:
            alone = self.draws(f"{LONG} {options} -j 1")
            for threads in (2, 5):
                self.assertEqual(self.draws(f"{LONG} {options} -j {threads}"), alone, options)

    def test_a_chain_is_the_same_in_any_company(self):
        whole = columns(self.draws(f"{LONG} -c 9"))
        for first, count in [(1, 1), (2, 2), (3, 3), (5, 5), (9, 1)]:
            part = columns(self.draws(f"{LONG} -c {count} --first-chain {first}"))
            for name, chains in part.items():
                self.assertEqual(chains, {k: whole[name][k] for k in range(first, first + count)})

    def test_monitors_and_the_check_change_no_draw(self):
        whole = columns(self.draws(LONG))
        for name in ["mu", "second", "spread", "z[2]"]:
            self.assertEqual(columns(self.draws(f"{LONG} -m {name} --no-check")), {name: whole[name]})

    def test_seeds_and_chains_have_streams_of_their_own(self):
        seeds = [0, 1, 2, 2**32 + 1, 2**64 - 1]
        values = [value for seed in seeds
                  for chain in columns(self.draws(f"{LONG} -s {seed}"))["mu"].values()
                  for value in chain]
        self.assertEqual(len(set(values)), len(values))

    def test_the_parts_of_a_run_join_to_its_summary(self):
        whole = self.summary("dice.gm -n 500")
        self.gmrun("dice.gm -n 500 -c 1 -o a.csv")
        self.gmrun("dice.gm -n 500 -c 3 --first-chain 2 -o b.npy")
        self.assertEqual(self.summary("--summarize a.csv b.npy -o all.csv")["variables"],
                         whole["variables"])
        self.assertEqual(self.read("all.csv"), self.draws("dice.gm -n 500"))


class Faults(CommandTest):
    def test_a_fault_names_its_chain_and_sweep(self):
        self.write("bounded.gm", "var int t in 0:9000 = 0\nt | t ~ point(t + 1)")
        for k, start in enumerate([0, 0, 0, 0, 0, 10, 10], 1):
            self.write(f"{k}.json", f'{{"t": {start}}}')
        inits = " ".join(f"--init {k}.json" for k in range(1, 8))
        said = self.gmrun(f"bounded.gm -c 7 --first-chain 11 {inits} -o out.csv", 1).stderr
        self.assertRegex(said, r"(?s)bounded\.gm:2:.*chain 16\b.*sweep 8991\b")
        self.assertEqual([name for name in self.new_files() if "out" in name], [])

    def test_the_earliest_fault_is_reported_at_any_threads(self):
        self.write("rare.gm", "var real u = 0, x = 0\nu ~ uniform(0, 1)\n"
                              "x ~ normal(0, var = u - 1e-5)")
        run = "rare.gm --no-check -n 1e8 --summary none"
        alone = [self.gmrun(f"{run} -c 1 --first-chain {k}", 1).stderr for k in range(1, 11)]
        earliest = min(alone, key=lambda said: int(re.search(r"sweep (\d+)", said)[1]))
        for threads in (1, 2, 10):
            self.assertEqual(self.gmrun(f"{run} -c 10 -j {threads}", 1).stderr, earliest)

    def test_a_monitor_that_fails_is_a_fault_only_when_it_is_recorded(self):
        self.write("root.gm", "var int t = 0\nt | t ~ point(t + 1)\nlet r = sqrt(t - 5)\nmonitor r")
        self.assertRegex(self.gmrun("root.gm -b 2", 1).stderr, r"(?s)root\.gm:3:.*sweep 3\b")
        self.gmrun("root.gm -b 4 -n 50 --report page.html")


class Warnings(CommandTest):
    def warnings(self, starts):
        self.write("stuck.gm", "var real x = 0\nx | x ~ if x < 2 then point(x) else uniform(2, 3)")
        for k, start in enumerate(starts):
            self.write(f"{k}.json", f'{{"x": {start}}}')
        return self.gmrun("stuck.gm --init 0.json --init 1.json --init 2.json --init 3.json").stderr

    def test_stuck_chains_warn(self):
        self.assertRegex(self.warnings([0, 0, 1, 1]), r"warning: .*\bx\b")
        self.assertRegex(self.warnings([1, 2, 2, 2]), r"warning: .*\bx\b")

    def test_a_constant_and_a_sound_run_do_not(self):
        self.assertEqual(self.warnings([1, 1, 1, 1]), "")
        self.assertEqual(self.warnings([2, 2, 2, 2]), "")
