"""The gallery's data, saved again as other programs save it, gives the same draws."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

GALLERY = Path(__file__).resolve().parents[2] / "models"
GROUPS = json.loads((GALLERY / "groups.json").read_text())
ROWS = list(zip(GROUPS["g"], GROUPS["y"]))
PIMA = json.loads((GALLERY / "pima.json").read_text())


def lines(header, row, end="\n"):
    return end.join([header, *(row(i, g, y) for i, (g, y) in enumerate(ROWS)), ""])


def comma(number):
    return str(number).replace(".", ",")


SAVED = {
    "excel.csv": lines("G,Y", lambda i, g, y: f"{g},{y}", "\r\n").encode("utf-8-sig"),
    "german.csv": lines("Größe;\n;\ng;y", lambda i, g, y: f"{g};{comma(y)}").encode("cp1252"),
    "unicode.txt": lines("g\ty", lambda i, g, y: f"{g}\t{y}", "\r\n").encode("utf-16"),
    "r.csv": lines('"","g","y"', lambda i, g, y: f'"{i + 1}","site {g:02}",{y}').encode(),
    "r.txt": lines('"g" "y"', lambda i, g, y: f'"{i + 1}" {g} {y}').encode(),
    "pandas.csv": lines(",g,y", lambda i, g, y: f"{i},{g}.0,{y:.18e}").encode(),
    "rows.json": json.dumps([{"g": g, "y": y, "note": float("nan")} for g, y in ROWS]).encode(),
    "columns.json": json.dumps({key: dict(enumerate(GROUPS[key])) for key in "gy"}).encode(),
}


class SavedAgain(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def draws(self, model, *options):
        result = subprocess.run(
            [os.environ["GMRUN"], model, "-n20", "-b0", "-o-", "--summary=none", *options],
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def without_its_data(self, name, data):
        (self.folder / name).write_text((GALLERY / name).read_text().replace(f'load "{data}"', ""))
        return name

    def test_columns(self):
        clean = self.draws(GALLERY / "groups.gm")
        model = self.without_its_data("groups.gm", "groups.json")
        for name, content in SAVED.items():
            with self.subTest(name):
                (self.folder / name).write_bytes(content)
                self.assertEqual(self.draws(model, "--data", name, "--set", "J=12"), clean)

    def test_matrix(self):
        with open(self.folder / "x.csv", "w", newline="") as file:
            csv.writer(file).writerows(
                [["", *range(8)], *([i, *x] for i, x in enumerate(PIMA["X"]))]
            )
        model = self.without_its_data("probit.gm", "pima.json")
        self.assertEqual(
            self.draws(model, "--data", "X=x.csv", "--set", f"y={PIMA['y']}"),
            self.draws(GALLERY / "probit.gm"),
        )
