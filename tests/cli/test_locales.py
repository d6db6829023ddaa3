"""Neither the locale nor the way in which an editor saves a model changes a result."""

import os
import re
import shutil
import subprocess
import sys

from commands import CommandTest

MODEL = """# Größe
data real y[2], σ = 0.5
var real μ = 0.25
μ ~ normal(mean(y) + 1.5e-1, sd = σ)  # the only step
"""
RUN = "model.gm --data y.csv --set σ=1.25 --init start.json --draws 50 --burnin 0"


class Locales(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("model.gm", MODEL)
        self.write("y.csv", "y\n1234.5\n0.75\n")
        self.write("start.json", '{"μ": 2.5}')

    def results(self, **environment):
        def output(arguments):
            return self.gmrun(arguments, env={**os.environ, **environment}).stdout

        return [
            output(f"{RUN} --quantiles 2.5,97.5 -o draws.csv --coda CODA --report page.html"),
            re.sub(r'"seconds": [^,]*', "", output(f"{RUN} --summary json")),
            output(f"{RUN} --explain"),
            output("--summarize draws.csv --summary csv"),
            output("dice.gm --exact --table x,y"),
            *map(self.read, ["draws.csv", "CODAchain1.txt", "page.html"]),
        ]

    def test_decimal_comma(self):
        if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):
            self.skipTest("the locales package is not installed")
        german = {"LOCPATH": str(self.folder), "LC_ALL": "de_DE.UTF-8"}
        build = ["localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de_DE.UTF-8"]
        subprocess.run(build, check=True)
        half = "import locale; locale.setlocale(locale.LC_ALL, ''); print(locale.str(0.5))"
        self.assertEqual(subprocess.check_output([sys.executable, "-c", half], env=german), b"0,5\n")
        self.assertEqual(self.results(**german), self.results(LC_ALL="C"))

    def test_windows_model(self):
        clean = self.draws(RUN)
        (self.folder / "model.gm").write_bytes(MODEL.replace("\n", "\r\n").encode("utf-8-sig"))
        self.assertEqual(self.draws(RUN), clean)

    def test_refusals_name_the_cause(self):
        for content, cause in [
            (MODEL.encode("utf-16"), "UTF-16"),
            (MODEL.encode("cp1252", "replace"), "not UTF-8"),
            (MODEL.replace("\n", "\r").encode(), "carriage return"),
            (MODEL.replace("\n", "\r", 1).encode(), "carriage return"),
        ]:
            with self.subTest(cause):
                (self.folder / "model.gm").write_bytes(content)
                self.fails(RUN, cause)
