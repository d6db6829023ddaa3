"""A run that is stopped and continued ends with the bytes of an unbroken one."""

import hashlib
import os
import random
import shutil
import signal
import struct
import time
from pathlib import Path

from commands import MIXED, CommandTest, columns, disk_of

FIXTURES = Path(__file__).parent / "fixtures"


class Continuing(CommandTest):
    def test_more_draws_extend_a_run_and_fewer_shorten_it(self):
        for scan in ["fixed", "random"]:
            run = f"mixed.gm -c 5 -b 4100 -t 4 --scan {scan}"
            for draws, threads in [(1, 1), (1023, 2), (1024, 1), (2500, 3), (2500, 1), (700, 2)]:
                self.assertEqual(self.draws(f"{run} -n {draws} -j {threads} --checkpoint {scan}"),
                                 self.draws(f"{run} -n {draws}"))

    def test_signals_at_random_moments_change_no_byte(self):
        run = "mixed.gm -c 6 -n 3000 -t 20 -o a.csv --summary s.csv"
        began = time.monotonic()
        self.gmrun(run)
        seconds = time.monotonic() - began
        unbroken = self.read("a.csv"), self.read("s.csv")
        chance = random.Random(1)
        for turn in range(20):
            process = self.start(f"{run} --checkpoint saved -j {chance.randint(1, 3)}")
            time.sleep(chance.uniform(0, seconds / 4))
            process.send_signal(signal.SIGKILL if turn % 2 else signal.SIGTERM)
            self.assertIn(process.wait(), [0, -signal.SIGKILL, -signal.SIGTERM])
        self.gmrun(f"{run} --checkpoint saved")
        self.assertEqual((self.read("a.csv"), self.read("s.csv")), unbroken)
        self.assertEqual(self.new_files(), ["a.csv", "s.csv", "saved"])

    def test_a_killed_run_keeps_what_it_had_committed(self):
        def committed():
            with (self.folder / "saved").open("rb") as file:
                return file.read(48)

        run = "mixed.gm -t 2000 -j 1"
        process = self.start(f"{run} -n 1e7 --checkpoint saved --summary none")
        self.await_bytes(process, "saved", 1)
        at_first = committed()
        while committed() == at_first:
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        process.kill()
        process.wait()
        size = int.from_bytes(committed()[24:32], "little")
        self.assertEqual(self.draws(f"{run} -n 2 --checkpoint saved"), self.draws(f"{run} -n 2"))
        self.assertEqual((self.folder / "saved").stat().st_size, 48 + size)

    def test_a_full_disk_leaves_the_checkpoint_usable(self):
        self.draws("dice.gm -n 5000 --checkpoint saved")
        self.fails("dice.gm -n 1e12 --summary none --checkpoint saved", "cannot write saved",
                   preexec_fn=disk_of(10**6))
        self.assertEqual(self.draws("dice.gm --checkpoint saved"), self.draws("dice.gm"))

    def test_a_file_of_format_1_still_continues(self):
        """It was saved by this command with --draws 3."""
        shutil.copy(FIXTURES / "counter.checkpoint", self.folder / "saved")
        drawn = columns(self.draws("counter.gm -c 2 -b 5000 -t 100 -n 50 --checkpoint saved"))["t"]
        self.assertEqual(drawn, {k: [str(5000 + 100 * n) for n in range(1, 51)] for k in (1, 2)})


class OtherBuilds(CommandTest):
    # Version 0.1.0 saved each NAME.checkpoint, and NAME.csv, with these options and -c 2 -n 4.
    FORMAT_1 = {
        "sticks": "sticks.gm -b 4000 -t 40",
        "dirichlet": "dirichlet.gm -b 4000 -t 40",
        "slices": "slices.gm -b 4000 -t 40",
        "slices-in-burnin": "slices.gm -b 8000 -t 1",
        "tallies": "tallies.gm -b 4000 -t 40",
        "block": "block.gm -b 4000 -t 40 --schedule block(a,b),c,t,mark",
        "missing": "missing.gm -b 4000 -t 40",
        "no-state": "missing.gm -b 200 -t 1",
    }

    def continued(self, name, draws):
        result = self.gmrun(f"{self.FORMAT_1[name]} -c 2 -n {draws} --checkpoint {name}.checkpoint "
                            "-o - --summary none")
        self.assertIn("saved by an earlier version", result.stderr)
        return columns(result.stdout)

    def setUp(self):
        super().setUp()
        for path in (FIXTURES / "format1").iterdir():
            shutil.copyfile(path, self.folder / path.name)

    def test_format_1_keeps_its_draws_and_goes_on_from_its_states(self):
        for name, run in self.FORMAT_1.items():
            with self.subTest(name):
                burnin, thin = map(int, run.split()[2:5:2])
                kept = columns(self.read(f"{name}.csv"))
                for draws in [4, 150, 300]:
                    drawn = self.continued(name, draws)
                    for column, chains in kept.items():
                        for k, values in chains.items():
                            self.assertEqual(drawn[column][k][:len(values)], values)
                    for k in (1, 2):
                        self.assertEqual(drawn["t"][k],
                                         [str(burnin + thin * (n + 1)) for n in range(draws)])
                        if name != "no-state":
                            self.assertEqual(set(drawn["mark"][k]), {kept["mark"][k][0]})
                    kept = drawn

    def test_a_file_that_is_only_read_stays_as_it_is(self):
        self.continued("sticks", 4)
        self.assertEqual((self.folder / "sticks.checkpoint").read_bytes(),
                         (FIXTURES / "format1/sticks.checkpoint").read_bytes())

    def test_other_kernels_go_on_and_say_so(self):
        def extend(kernels, draws):
            return self.gmrun(f"mixed.gm -c 1 -b 4090 -n {draws} --checkpoint saved -o - --summary none",
                              env={**os.environ, "GMRUN_KERNELS": kernels})

        first = extend("avx2", 10)
        if b"avx2" not in (self.folder / "saved").read_bytes():
            self.skipTest("there are no AVX2 kernels for this processor")
        self.assertEqual(first.stderr + extend("avx2", 15).stderr, "")
        # The file holds the draws of both from then on, so no later run is an unbroken one.
        for kernels, draws, other in [("baseline", 20, "avx2"), ("baseline", 30, "avx2"),
                                      ("avx2", 40, "baseline")]:
            later = extend(kernels, draws)
            self.assertRegex(later.stderr, f"differ from an unbroken.* {other} .* {kernels} ")
            self.assertTrue(later.stdout.startswith(first.stdout))
            self.assertEqual(len(later.stdout.splitlines()), 1 + draws)
            first = later


class Refusing(CommandTest):
    def test_a_changed_run_is_refused_and_the_file_is_kept(self):
        self.write("n.json", '{"N": 9}')
        self.write("other.json", '{"N": 8}')
        self.write("start.json", '{"mu": 1}')
        self.write("other.gm", MIXED.replace("first, sd = 1", "first, sd = 2"))
        rest = "-d n.json -n 10 --checkpoint saved"
        self.gmrun(f"mixed.gm {rest}")
        saved = (self.folder / "saved").read_bytes()
        self.fails(f"other.gm {rest}", "the model changed")
        for change, words in [("-d other.json", "the data"), ("-D mu=1", "the starts"),
                              ("--init start.json", "the starts"), ("-s 2", "--seed 1, not 2"),
                              ("-b 1", "--burnin"), ("-t 2", "--thin"), ("-c 3", "--chains"),
                              ("--first-chain 2", "--first-chain"), ("-m mu", "the monitors"),
                              ("--schedule mu,z", "the schedule"), ("--scan random", "--scan")]:
            self.fails(f"mixed.gm {rest} {change}", words)
        self.assertEqual((self.folder / "saved").read_bytes(), saved)

    def test_an_impossible_state_is_refused_even_with_the_right_checksum(self):
        saved = (FIXTURES / "counter.checkpoint").read_bytes()
        for right, wrong in [(struct.pack("d", 4096), struct.pack("d", 0.5)),
                             (struct.pack("IIQ", 2, 1, 4096), struct.pack("IIQ", 2, 1, 8192))]:
            body = saved[48:].replace(right, wrong)
            (self.folder / "saved").write_bytes(saved[:32] + hashlib.md5(body).digest() + body)
            self.fails("counter.gm -c 2 -b 5000 -t 100 -n 50 --checkpoint saved", "damaged")

    def test_another_kind_of_file_is_left_alone(self):
        self.fails("dice.gm --checkpoint mixed.gm", "not a checkpoint")
        self.assertEqual(self.read("mixed.gm"), MIXED)
