"""The report, as Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess
import unittest

from commands import CommandTest

CHROMIUM = shutil.which("chromium")
LEVELS = ['<img src="x">', "=1+1", "a $b #c"]

MODEL = """# </pre><script>document.title = "broken"</script>
data int N
data int J
data real w[N]
data int g[N] in 1:J
data real rho = 0.5
var real x = -4
var real y = 4
var real mu[J] = 0
var real m[3, 4] = 0
x | y ~ normal(rho * y, var = 1 - rho^2)
y | x ~ normal(rho * x, var = 1 - rho^2)
mu[j] ~ normal(j, sd = 1)
m[i, j] ~ normal(i * j, sd = 1)
schedule blocked { block(x, y), mu, m }
"""

# The report runs no script, so a page around it takes the measurements.
PROBE = """<iframe src="report.html" width="1300" height="900" onload="
  const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const isDrawn = path => Math.max(path.getBBox().width, path.getBBox().height) > 10;
  document.body.textContent = JSON.stringify({
    figures: all('figure').filter(f => [...f.querySelectorAll('path:not(.grid)')].some(isDrawn))
                          .map(f => f.className),
    count: all('figure').length,
    foreign: all('script, img, link, iframe, [src], [href]').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    columns: all('h3').map(h => [h.textContent, h.getBoundingClientRect().x, h.getBoundingClientRect().y]),
    model: page.querySelector('.model').textContent,
    text: page.body.textContent});
"></iframe>"""


@unittest.skipUnless(CHROMIUM, "needs Chromium")
class Report(CommandTest):
    def page(self, *options):
        self.write("<m>.gm", MODEL)
        self.write("g.csv", 'w,g\n1,"<img src=""x"">"\n2,=1+1\n3,"a $b #c"\n')
        self.write("probe.html", PROBE)
        self.gmrun(["<m>.gm", "-d", "g.csv", "--report", "report.html", *options])
        browser = [CHROMIUM, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                   "--disable-background-networking", "--disable-component-update", "--disable-sync",
                   "--allow-file-access-from-files", f"--user-data-dir={self.folder / 'profile'}",
                   *(["--no-sandbox"] if os.geteuid() == 0 else []),
                   "--dump-dom", (self.folder / "probe.html").as_uri()]
        shown = subprocess.run(browser, check=True, capture_output=True, encoding="utf-8",
                               timeout=120).stdout
        page = json.loads(html.unescape(re.search("<body>(.*)</body>", shown, re.DOTALL)[1]))
        self.assertEqual(len(page["figures"]), page["count"], "a figure is blank")
        self.assertEqual((page["foreign"], page["overflow"], page["model"]), (0, 0, MODEL))
        return page

    def test_a_run_has_every_kind_of_plot_and_its_text_stays_text(self):
        page = self.page("--set", "rho=0.9999", "--schedule", "plain")
        self.assertEqual(set(page["figures"]), {"trace", "distribution", "ranks", "autocorrelation",
                                                "pair", "steps", "intervals", "heat"})
        self.assertEqual(page["figures"].count("trace"), 2 + 3 + 12)
        for text in ["<m>.gm", "0.9999", "burn-in", "R-hat is above", *LEVELS]:
            self.assertIn(text, page["text"])

    def test_schedules_stand_side_by_side(self):
        first, second = self.page("--compare", "--monitor", "x,y")["columns"][-2:]
        self.assertEqual((first[0], second[0]), ("plain", "blocked"))
        self.assertLess(first[1], second[1])
        self.assertEqual(first[2], second[2])
