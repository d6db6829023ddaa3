"""Bash completion and Vim highlighting."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]


def complete(*words):
    script = (
        'source share/bash-completion/gmrun; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
        '_gmrun; printf "%s\\n" "${COMPREPLY[@]}"'
    )
    result = subprocess.run(
        ["bash", "-c", script, "bash", os.environ["GMRUN"], *words],
        cwd=TOP,
        capture_output=True,
        text=True,
        check=True,
    )
    return sorted(result.stdout.split())


class Completion(unittest.TestCase):
    def test_options(self):
        self.assertEqual(complete("--summ"), ["--summarize", "--summary"])

    def test_files(self):
        self.assertEqual(complete("models/ni"), ["models/nile.gm"])
        self.assertEqual(complete("--data", "models/ni"), ["models/nile.csv"])
        self.assertEqual(complete("--data", "=", "models/ni"), ["models/nile.csv"])

    def test_names_from_the_model(self):
        self.assertEqual(complete("models/nile.gm", "--schedule", ""), ["blocked", "plain"])
        self.assertEqual(
            complete("models/nile.gm", "--block", ""), ["level", "obs_var", "step_var"]
        )
        self.assertEqual(complete("models/lda.gm", "--set", "e"), ["eta="])


@unittest.skipUnless(shutil.which("vim"), "the highlighting test needs Vim")
class Highlighting(unittest.TestCase):
    def test_groups(self):
        line = 'var real beta ~ beta(2, var = 1.5) for i in 1:N if g[i] == "a#b" # let'
        expected = {
            "var real": "gmStatement",
            "real": "gmType",
            "beta ~": "",
            "beta(": "gmFunction",
            "var =": "",
            "1.5": "gmNumber",
            "for": "gmKeyword",
            "#b": "gmString",
            "let": "gmComment",
        }
        groups = ",".join(
            f"synIDattr(synID(1, {line.index(text) + 1}, 1), 'name')" for text in expected
        )
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a.gm").write_text(line)
            subprocess.run(
                [
                    "vim",
                    "-es",
                    "-N",
                    "-u",
                    "NONE",
                    "-i",
                    "NONE",
                    "--cmd",
                    f"set runtimepath^={TOP}/share/vim | filetype on | syntax on",
                    "-c",
                    f"call writefile([{groups}], 'groups')",
                    "-c",
                    "quit",
                    "a.gm",
                ],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                check=True,
            )
            self.assertEqual(
                Path(folder, "groups").read_text().splitlines(), list(expected.values())
            )
