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
            (MODEL.replace("\n", "\u2028", 1).encode(), "looks like a line break"),
        ]:
            with self.subTest(cause):
                (self.folder / "model.gm").write_bytes(content)
                self.fails(RUN, cause)

    def test_bugs_refusals_name_the_cause(self):
        model = "model {\n a ~ dnorm(-1, 1) # – one\n b ~ dnorm(0, 1)\n}\n"
        self.write("clean.bug", model)
        clean = self.draws("clean.bug --draws 5")
        for content in (model.encode("cp1252"), model.replace(" ", "\u00A0").encode("utf-8-sig")):
            (self.folder / "model.bug").write_bytes(content)
            self.assertEqual(self.draws("model.bug --draws 5"), clean)
        for content, cause in [
            (model.encode("utf-16"), "UTF-16"),
            (model.replace("-", "–").encode("cp1252"), "not UTF-8"),
            (model.replace("-", "−").encode(), "plain minus sign"),
            (model.replace(" ~", "\u200B~").encode(), "U+200B"),
            (model.replace("one\n", "one\u2028").encode(), "looks like a line break"),
        ]:
            with self.subTest(cause):
                (self.folder / "model.bug").write_bytes(content)
                self.fails("model.bug", cause)
