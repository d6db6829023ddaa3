"""Samplers derived from random joints. GM_JOINT_SEEDS=100:400 tries 400 seeds from 100."""

import json
import math
import os
import re
import subprocess

from commands import CommandTest, columns
from random_joints import INTS, OWN_EXTENTS, Joint

FIRST, COUNT = map(int, os.environ.get("GM_JOINT_SEEDS", "1:10").split(":"))

# Two means may be this many standard errors apart, where each has this ESS.
TOLERANCE, LEAST_ESS = 5.5, 300

# A spike whose slab has no normal conditional cannot be served.
REFUSED = "needs one normal coefficient for each element"


def nested(cells):
    """An array as the language writes it, from its cells by their indices."""
    if () in cells:
        return cells[()]
    rows = sorted({at[0] for at in cells})
    return "[" + ", ".join(nested({at[1:]: v for at, v in cells.items() if at[0] == row}) for row in rows) + "]"


class RandomJoints(CommandTest):
    def means(self, arguments):
        return {row["variable"]: row for row in self.summary(f"{arguments} -n 1500 -b 200 -j 1")["variables"]}

    def assert_alike(self, first, second):
        for name, row in first.items():
            other = second[name]
            if min(row["ess_bulk"] or 0, other["ess_bulk"] or 0) >= LEAST_ESS:
                error = math.hypot(row["mcse"], other["mcse"])
                self.assertLess(abs(row["mean"] - other["mean"]), TOLERANCE * error + 1e-9, name)

    def assert_checked(self, arguments):
        """A warning would be of a conditional that allows less than the joint."""
        self.assertNotIn("warning", self.gmrun(f"{arguments} --check").stderr)

    def hold_against_prior(self, joint):
        """Geweke's test. Once the leaves have conditionals, the chain runs over the whole joint,
        which without them is drawn forwards."""
        statistics = joint.statistics(joint.parents + joint.leaves)
        self.write("prior.gm", joint.text(after=statistics))
        written = "".join(f"{line}\n" for node in joint.leaves for line in node.lines)
        self.write("model.gm", joint.text(after=written + statistics))
        self.assert_alike(self.means("model.gm --no-check"), self.means("prior.gm"))

    def observe(self, joint):
        """The model with data drawn from it, some of them missing, and perhaps a censored parent."""
        self.write("model.gm", joint.text())
        drawn = {}
        for name, chains in columns(self.draws("model.gm -n 1 -c 1 -b 0")).items():
            array, *at = re.findall(r"\w+", name)
            drawn.setdefault(array, {})[tuple(map(int, at))] = chains[1][0]
        leaves, lines = [], []
        for node in joint.leaves:
            cells, has_gaps = drawn[node.name], node.index and joint.chance(0.4)
            gap = joint.random.choice([at for at in cells if at[:1] != (2,)])
            width = 1 if node.kind in OWN_EXTENTS and node.kind != "vector" else joint.random.choice([1, 2])
            cells = {at: "NA" if has_gaps and at[:width] == gap[:width] else v for at, v in cells.items()}
            leaves.append(f"{node.declaration('data')}{' or NA' if has_gaps else ''} = {nested(cells)}")
        for node in joint.parents:
            if node.kind in ("real", "positive", "count") and joint.chance(0.12):
                at, value = joint.random.choice(sorted(drawn[node.name].items()))
                element, room = node.at(*map(str, at)), 2 if node.kind in INTS else 0.5
                lines.append(f"log_density += log({float(value) - room} < {element} and {element} <= {float(value) + room})")
        return joint.text(leaves, lines, joint.statistics(joint.parents))

    def hold_against_joint(self, joint):
        self.write("model.gm", self.observe(joint))
        derived = self.gmrun("model.gm --derive").stdout
        self.write("derived.gm", derived)
        self.assert_checked("derived.gm")
        # The draws may differ, as where missing cells start elsewhere once they have a conditional.
        if self.draws("derived.gm --no-check -n 20 -b 20") != self.draws("model.gm -n 20 -b 20"):
            self.assert_alike(self.means("derived.gm --no-check"), self.means("model.gm"))
        conjugate = re.findall(r"^(v\d+)\S*(?: \S+\])? ~ (?:normal|\w*gamma|beta|dirichlet)\(", derived, re.MULTILINE)
        conjugate = sorted(set(conjugate))
        for names in {tuple(conjugate[:1]), tuple(conjugate[1:2]), tuple(conjugate[-2:])} - {()}:
            self.hold_collapsed(joint, names)

    def hold_collapsed(self, joint, names):
        """Not every such parent can be collapsed, but a step that is derived must be right."""
        others = [node for node in joint.parents if node.name not in names]
        self.write("collapsed.gm", self.read("model.gm").split("\nlet s_")[0] + "\nlet pad = 1\n" + joint.statistics(others) + ", pad" * bool(others))
        words = self.words(f"collapsed.gm --collapse {','.join(names)} --derive")
        result = subprocess.run(words, cwd=self.folder, capture_output=True, encoding="utf-8", check=False)
        self.assertIn(result.returncode, (0, 1))
        if others and result.returncode == 0 and " without " in result.stdout:
            self.write("derived.gm", result.stdout)
            self.assert_checked("derived.gm")
            means = self.means("derived.gm --no-check -s 3")
            self.assert_alike({key: row for key, row in means.items() if key[0] != "p"}, self.means("model.gm"))

    def test_random_joints(self):
        for seed in range(FIRST, FIRST + COUNT):
            for hold in self.hold_against_prior, self.hold_against_joint:
                joint = Joint(seed)
                with self.subTest(seed=seed, test=hold.__name__):
                    try:
                        if joint.parents:
                            hold(joint)
                    except AssertionError as failure:
                        if REFUSED in str(failure):
                            continue
                        raise AssertionError(f"{failure}\n{self.read('model.gm')}") from None
