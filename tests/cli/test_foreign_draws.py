"""--summarize reads what Stan, JAGS and the BUGS programs write, or says why not."""

import random
import subprocess

from commands import CommandTest
from test_draws import needs_r


def walk(seed, length=60):
    generator, x = random.Random(seed), 0
    return [x := round(0.8 * x + generator.gauss(0, 1), 4) for _ in range(length)]


CHAINS = [walk(1), walk(2)]
ROWS = [(c + 1, i + 1, x) for c, chain in enumerate(CHAINS) for i, x in enumerate(chain)]


def table(header, rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header.split(","), *rows])


def coda(values, first=1, thin=1):
    return "".join(f"{first + i * thin}  {x}\n" for i, x in enumerate(values))


class ForeignDraws(CommandTest):
    def rows(self, arguments):
        return self.summary(f"--summarize {arguments}")["variables"]

    def clean(self):
        self.write("clean.csv", table(".chain,.iteration,x", ROWS))
        return self.rows("clean.csv")

    def test_rows_in_any_order_under_any_usual_header(self):
        clean, rows = self.clean(), random.Random(3).sample(ROWS, len(ROWS))
        for header in (".chain,.iteration,x", ".chain,.draw,x", "chain,draw,x", "Chain,Iteration,x",
                       "chain__,iter__,x", "CHAIN,iter,x"):
            self.write("d.csv", table(header, rows))
            self.assertEqual(self.rows("d.csv"), clean, header)
        for text in (table("chain,draw,x", rows, "\t"), table("chain,draw,x", rows) + ",,\n",
                     table("chain,draw,x", rows, ";").replace(".", ",")):
            self.write("d.csv", text)
            self.assertEqual(self.rows("d.csv"), clean, text[:30])
        self.write("d.csv", "chain;x\n1;1.000\n")
        self.fails("--summarize d.csv", "d.csv:2: with semicolons")

    def test_variables_may_be_called_as_counters_are(self):
        self.write("d.csv", ".chain,.iteration,.draw,chain,draw,iteration\n1,1,1,5,6,7\n")
        self.assertEqual([row["mean"] for row in self.rows("d.csv")], [5, 6, 7])

    def test_an_iteration_that_comes_twice_is_refused(self):
        self.write("d.csv", table("run,.iteration,x", ROWS))
        self.fails("--summarize d.csv", "are both iteration 1 of one chain")

    def test_stan(self):
        top = "# method = sample (Default)\n#     save_warmup = {}\nlp__,x,m.2.1,a.b\n"
        for c, chain in enumerate(CHAINS):
            self.write(f"{c}.csv", top.format(["true", "1"][c]) + "0,99,9,9\n" * 30 +
                       "# Adaptation terminated\n# 1, 1\n" + "".join(f"0,{x},1,2\n" for x in chain))
        self.assertEqual(self.rows("0.csv 1.csv -m x"), self.clean())
        self.assertEqual([row["variable"] for row in self.rows("0.csv -m m,a.b")], ["m[2,1]", "a.b"])
        self.write("d.csv", top.format("true") + "0,99,9,9\n")
        self.fails("--summarize d.csv", "warm-up")

    def test_coda_under_its_usual_names(self):
        clean = self.clean()
        self.write("CODAchain0.txt", coda([7] * 60))
        for index, chain in [("CODAindex.txt", "CODAchain{}.txt"), ("codaIndex.txt", "coda{}.txt"),
                             ("bugs.ind", "bugs{}.out")]:
            self.write(index, "x\t1\t60\r\n")
            for c, values in enumerate(CHAINS):
                self.write(chain.format(c + 1), coda(values))
            self.assertEqual(self.rows(index), clean, index)
        self.write("CODAindex0.txt", "pD 1 60\n")
        self.assertEqual(self.rows("CODAindex0.txt")[0]["mean"], 7)
        self.write("bugs.out", coda([8] * 60))
        self.assertEqual(self.rows("bugs.ind")[0]["mean"], 8)

    def test_coda_elements_keep_the_iterations_that_all_have(self):
        self.write("a.ind", "a 1 10\nb 11 14\n")
        self.write("a.out", coda(range(1, 11)) + coda([50, 70, 90, 110], first=5, thin=2))
        result = self.gmrun("--summarize a.ind -o - --summary none")
        self.assertEqual(result.stdout.split()[1:], ["1,1,1,5,50", "1,2,2,7,70", "1,3,3,9,90"])
        self.assertIn("using the 3 that all have", result.stderr)
        self.write("a.out", coda(range(10)) + coda(range(4), first=11))
        self.fails("--summarize a.ind", "share no")

    def test_repeated_chains_are_refused(self):
        for model in ("mixed.gm", "dice.gm"):
            self.gmrun(f"{model} -c 2 -n 200 -o a.csv")
            self.gmrun(f"{model} -c 2 -n 300 --first-chain 2 -o b.npy")
            self.fails("--summarize a.csv b.npy", "chain 1 of b.npy repeats chain 2 of a.csv")
        self.gmrun("counter.gm -n 200 -o a.csv")
        self.assertEqual(self.summary("--summarize a.csv a.csv")["chains"], 8)

    @needs_r
    def test_r_finds_the_same(self):
        self.write("d.csv", table(".chain,.iteration,x", random.Random(3).sample(ROWS, len(ROWS))))
        self.write("CODAindex.txt", "x 1 60\n")
        for c, values in enumerate([[7] * 60, *CHAINS]):
            self.write(f"CODAchain{c}.txt", coda(values))
        said = subprocess.run(["Rscript", "-e", """
            library(posterior)
            for (draws in list(as_draws_df(read.csv("d.csv")), coda::read.openbugs(quiet = TRUE)))
              cat(unlist(summarise_draws(draws, mean, rhat, ess_bulk)[-1]), "\\n")"""],
            cwd=self.folder, capture_output=True, text=True, check=True).stdout
        for name, line in zip(("d.csv", "CODAindex.txt"), said.splitlines(), strict=True):
            for key, text in zip(("mean", "rhat", "ess_bulk"), line.split(), strict=True):
                self.assertAlmostEqual(self.rows(name)[0][key] / float(text), 1, 5, (name, key))
