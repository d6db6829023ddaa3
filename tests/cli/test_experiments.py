"""The experiments Makefile, on one machine and on Slurm."""

import csv
import math
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
GALLERY = HERE.parents[1] / "models"
GMRUN = os.environ["GMRUN"]
SMALL = ["rho=0.5", "SEEDS=1", "LONG_CHAINS=3", "LONG_OPTIONS=--draws 200"]
# Stand-ins for Slurm's commands. The job that $FAILING names fails.
SBATCH = """#!/bin/bash
status=0
for job in $(sed -n 's/.*--array=\\([0-9,]*\\).*/\\1/p' <<<"$*" | tr , '\\n' | sort); do
    echo "job $job of ./gmrun"
    [[ $job != "$FAILING" ]] && SLURM_ARRAY_TASK_ID=$job sh -c "${*: -1}" || status=1
done
exit $status
"""
SRUN = '#!/bin/sh\nshift 2\nexec "$@"\n'
SLURM_PROGRAMS = ["slurmctld", "slurmd", "srun", "sbatch", "munged", "unshare", "ip"]


class Experiments(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copy(GALLERY / "experiments/Makefile", self.folder)
        shutil.copytree(GALLERY, self.folder / "gallery", copy_function=shutil.copyfile)
        (self.folder / "gallery").chmod(0o755)
        (self.folder / "gallery/experiments").chmod(0o755)
        (self.folder / "gmrun").symlink_to(GMRUN)

    def make(self, *arguments, wrapper=(), status=0):
        """Gives the commands that ran gmrun."""
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("MAKE", "SLURM", "SBATCH", "SRUN"))
        }
        result = subprocess.run(
            [*wrapper, "make", "-j4", "GMRUN=./gmrun", "GALLERY=gallery", *arguments],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, status, result.stderr)
        self.messages = result.stderr
        return [line for line in result.stdout.splitlines() if "./gmrun" in line]

    def table(self, name):
        with open(self.folder / "results" / name, newline="") as file:
            return list(csv.DictReader(file))

    def test_grid_shows_ess_against_rho(self):
        self.make("grid", "rho=0 0.9", "SEEDS=1 2")
        rows = self.table("grid.csv")
        self.assertEqual(list(rows[0])[:5], ["model", "schedule", "rho", "seed", "variable"])
        self.assertEqual(len({tuple(row.values())[:5] for row in rows}), 2 * 2 * 2 * 2)
        for row in rows:
            # Each coordinate is an AR(1) chain. An estimated ESS is within 20% at this length.
            lag1 = float(row["rho"]) ** 2 if row["schedule"] == "plain" else 0
            expected = 4 * 20000 * (1 - lag1) / (1 + lag1)
            self.assertAlmostEqual(float(row["ess_bulk"]) / expected, 1, delta=0.2)

    def test_study_covers_only_with_the_right_prior(self):
        self.make("study", "STUDY_SIZE=60", "prior_sd=0.1 1")
        wrong, right = self.table("study.csv")
        self.assertEqual((right["prior_sd"], right["variable"], right["runs"]), ("1", "mu", "60"))
        # Within three standard errors of 0.95, 0 and the posterior sd, which is 1 / sqrt(1 + 10).
        self.assertGreater(float(right["coverage"]), 0.95 - 3 * math.sqrt(0.95 * 0.05 / 60))
        self.assertAlmostEqual(float(right["bias"]), 0, delta=3 / math.sqrt(11 * 60))
        self.assertAlmostEqual(float(right["rmse"]) * math.sqrt(11), 1, delta=3 / math.sqrt(120))
        # The narrow prior's interval is 0.19 either way and its error has an sd of 0.91: 16% cover.
        self.assertLess(float(wrong["coverage"]), 0.16 + 3 * math.sqrt(0.16 * 0.84 / 60))

    def test_a_failure_names_its_run_and_loses_no_other(self):
        self.make("study", "STUDY_SIZE=2", "prior_sd=-1 1", status=2)
        self.assertRegex(self.messages, r"fit\+prior_sd--1\+2: .*error")
        self.assertEqual([(row["prior_sd"], row["runs"]) for row in self.table("study.csv")], [("1", "2")])

    def test_grid_of_data_sets(self):
        for name, text in {"a": '{"rho": 0.1}', "b": '{"rho": 0.2}', "bad": "{"}.items():
            (self.folder / f"{name}.json").write_text(text)
        grid = ["grid", "SETTINGS=", "SEEDS=1", "SCHEDULES=plain", "OPTIONS=--draws 500"]
        self.make(*grid, "-j1", "DATASETS=bad.json a.json", status=2)
        self.assertIn("bivariate+bad+plain+1: ", self.messages)
        self.assertEqual(len(self.make(*grid, "DATASETS=a.json b.json")), 1)
        self.assertEqual([row["data"] for row in self.table("grid.csv")], ["a", "a", "b", "b"])

    def test_dice_approach_the_exact_table(self):
        self.make("dice", "DICE_DRAWS=2000", "DICE_SWEEPS=1 20")
        rows = self.table("dice.csv")
        self.assertEqual(len(rows), 3 * 36)
        for row in rows:
            self.assertAlmostEqual(float(row["exact"]), 1 / 36, places=6)
            # From a sum of 2, the first sweep can only keep the first die at 1.
            expected = (row["x"] == "1") / 6 if row["sweeps"] == "1" else 1 / 36
            self.assertAlmostEqual(
                float(row["probability"]), expected, delta=5 * math.sqrt(expected / 2000)
            )

    def test_only_what_changed_is_redone(self):
        grid = [
            "grid",
            "MODELS=gallery/nile.gm gallery/dice.gm",
            "SCHEDULES=plain",
            "SETTINGS=",
            "OPTIONS=--draws 50",
        ]
        self.assertEqual(len(self.make(*grid, "SEEDS=1 2")), 4)
        self.assertEqual(self.make(*grid, "SEEDS=1 2"), [])
        with open(self.folder / "gallery/nile.csv", "a") as file:
            file.write("1971,800\n")
        self.assertEqual(
            ["nile.gm" in line for line in self.make(*grid, "SEEDS=1 2")], [True, True]
        )
        self.assertEqual(self.make(*grid, "SEEDS=2"), [])
        self.assertEqual({row["seed"] for row in self.table("grid.csv")}, {"2"})
        self.assertEqual(len(self.make(*grid, "SEEDS=2", "OPTIONS=--draws 60")), 2)

    def test_split_run_is_the_whole_run(self):
        self.make("long", *SMALL)
        whole = subprocess.run(
            [GMRUN, GALLERY / "nile.gm", "-c3", "-n200", "--summary", "csv"],
            capture_output=True,
            text=True,
            check=True,
        )
        self.assertEqual((self.folder / "results/long.csv").read_text(), whole.stdout)

    def test_a_failed_job_costs_only_its_own_chain(self):
        for name, text in {"sbatch": SBATCH, "srun": SRUN}.items():
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o755)

        def jobs(failing=0):
            """Gives the jobs that ran, and whether the chains were joined."""
            wrapper = ["env", f"PATH={self.folder}:{os.environ['PATH']}", f"FAILING={failing}"]
            lines = self.make("long", *SMALL, "SLURM=yes", wrapper=wrapper, status=2 if failing else 0)
            return ([int(line.split()[1]) for line in lines if line.startswith("job")],
                    any("--summarize" in line for line in lines))

        self.assertEqual(jobs(failing=2), ([1, 2, 3], False))
        self.assertEqual(jobs(), ([2], True))
        self.assertEqual(jobs(), ([], False))
        with open(self.folder / "gallery/nile.csv", "a") as file:
            file.write("1971,800\n")
        self.assertEqual(jobs(failing=3), ([1, 2, 3], False))
        self.assertEqual(jobs(), ([3], True))
        self.make("long", *SMALL, "RESULTS=local")
        self.assertEqual((self.folder / "results/long.csv").read_text(),
                         (self.folder / "local/long.csv").read_text())

    @unittest.skipUnless(
        all(map(shutil.which, SLURM_PROGRAMS)) and os.geteuid() == 0,
        "the Slurm test needs root, slurmctld, slurmd, slurm-client, munge and iproute2",
    )
    def test_slurm_gives_the_same_results(self):
        if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
            self.skipTest("the Slurm test needs a network namespace")
        self.make("grid", "long", *SMALL, "RESULTS=local")
        commands = self.make("grid", "long", *SMALL, "SLURM=yes", wrapper=[HERE / "slurm.sh"])
        self.assertTrue(all(line.lstrip().startswith(("srun", "sbatch")) for line in commands))
        self.assertEqual(len(list(self.folder.glob("results/long/chain-*.log"))), 3)
        for name in ("grid.csv", "long.csv"):
            self.assertEqual(
                (self.folder / "results" / name).read_text(),
                (self.folder / "local" / name).read_text(),
            )
