"""What a user gives as data, a start, a monitor or a schedule is used, or is named in a message."""

import json

from commands import CommandTest, columns

# Nothing moves, so the first draw is the start.
STILL = """
data real y[3] or NA = [NA, 4, NA]
var real s = 1, m[2, 2] = 2
s | s ~ point(s)
m[i, j] | m[i, j] ~ point(m[i, j])
y[i] | y[i] ~ point(y[i])
monitor s, m, y
"""

SHOWN = """
data int N
data real y[N]
var real x[N] = 0
x ~ point(y)
"""


class Inputs(CommandTest):
    def first_draws(self, arguments, chains=1):
        """Each chain's first draw, and the messages."""
        result = self.gmrun(f"{arguments} -c {chains} -n 1 -b 0 -o - --summary none")
        found = columns(result.stdout).values()
        return [[float(column[c + 1][0]) for column in found] for c in range(chains)], result.stderr

    def starts(self, *files):
        self.write("still.gm", STILL)
        for i, content in enumerate(files):
            self.write(f"{i}.txt", content if isinstance(content, str) else json.dumps(content))
        return self.first_draws("still.gm" + "".join(f" --init {i}.txt" for i in range(len(files))),
                                len(files))

    def test_starts_of_r_and_winbugs(self):
        draws, messages = self.starts(
            '".RNG.name" <- "base::Mersenne-Twister"\ns <- 3\nm <- structure(5:8, dim = c(2, 2))',
            "list(.RNG.seed = 1, y = c(7, NA, 9), m = structure(.Data = 5:8, .Dim = c(2, 2)))")
        self.assertEqual((draws, messages), ([[3, 5, 7, 6, 8, 4, 4, 4], [1, 5, 6, 7, 8, 7, 4, 9]], ""))

    def test_a_factor_keeps_its_order(self):
        self.write("m.gm", "data int J\n" + SHOWN.replace("real y[N]", "int y[N] in 1:J"))
        self.write("d.r", 'y <- structure(c(3L, 1L), levels = c("low", "mid", "high"), class = "factor")')
        self.assertEqual(self.first_draws("m.gm -d d.r"), ([[3, 1]], ""))

    def test_the_decimal_mark_can_be_named(self):
        self.write("m.gm", SHOWN)
        for text, mark, y in [("i;y\n1;1.234\n", "point", 1.234), ("i;y\n1;1.234\n", "comma", 1234),
                              ("i;y\n1;1,234\n", "comma", 1.234), ("i;y\n1;1,234\n", "point", 1234),
                              ('i,y\n1,"1,234"\n', "comma", 1.234), ("y\n1.234\n", "comma", 1234),
                              ("i,y\n1,1.234\n", "comma", 1.234)]:
            self.write("d.csv", text)
            self.assertEqual(self.first_draws(f"m.gm -d d.csv --decimal {mark}"), ([[y]], ""), text)
        self.write("d.csv", "i;y\n1;1.234\n")
        self.fails("m.gm -d d.csv", "--decimal point")
        self.write("d.csv", "i;y\n1;1.5\n")
        self.fails("m.gm -d d.csv --decimal comma", "another decimal mark")
        self.fails("m.gm --decimal dot", "point or comma", 2)

    def test_another_letter_case_replaces_no_default(self):
        self.write("m.gm", "data real K = 3, y\nvar real x = 0\nx ~ point(K + y)")
        for text in ['{"Y": 1, "k": 7}', "Y,k\n1,7\n"]:
            self.write("d.txt", text)
            self.fails("m.gm -d d.txt", "K has a default")
            self.assertEqual(self.first_draws("m.gm -d d.txt -D K=3"), ([[4]], ""))

    def test_draws_serve_as_data(self):
        self.write("gen.gm", "let z[j in 1:2] ~ point(9)\nlet y[j in 1:3] ~ point(j)\n")
        self.write("m.gm", SHOWN)
        self.gmrun("gen.gm -c 1 -n 1 -o d.csv --summary none")
        self.assertEqual(self.first_draws("m.gm -d y=d.csv"), ([[1, 2, 3]], ""))

    def test_an_empty_array_sets_only_the_size_that_must_be_0(self):
        for sizes, data, expected in [("N, P = 2", {"X": [], "y": []}, [0, 2]),
                                      ("P = 2, N", {"X": [], "y": []}, [0, 2]),
                                      ("N, P", {"X": [], "y": [5, 6, 7]}, [3, 0]),
                                      ("P, N = 4", {"X": [], "y": 1, "P": 0}, [4, 0])]:
            self.write("m.gm", f"data int {sizes}\ndata real X[N, P], y[N]\n"
                               "let n ~ point(N)\nlet p ~ point(P)\n")
            self.write("d.json", json.dumps(data))
            self.assertEqual(self.first_draws("m.gm -d d.json"), ([expected], ""), sizes)

    def test_starts_name_elements(self):
        self.assertEqual(self.starts({"m[2,1]": 7}), ([[1, 2, 2, 7, 2, 4, 4, 4]], ""))
        self.assertEqual(self.starts('s,"m[1,2]",y[3]\n5,6,7\n', {"m": 3}),
                         ([[5, 2, 6, 2, 2, 4, 4, 7], [1, 3, 3, 3, 3, 4, 4, 4]], ""))

    def test_missing_cells_take_starts(self):
        for y, expected in [([7, None, 8], [7, 4, 8]), ([7, 4, None], [7, 4, 4]), (9, [9, 4, 9])]:
            self.assertEqual(self.starts({"y": y}), ([[1, 2, 2, 2, 2, *expected]], ""))
        draws, said = self.starts({"y": [5, None, 6]}, {"y": [7, 7, 7]})
        self.assertEqual([draw[5:] for draw in draws], [[5, 4, 6], [7, 4, 7]])
        self.assertIn("y[2] is observed, so its start in 1.txt is not used", said)
        self.write("inf.json", '{"y": "Inf"}')
        self.fails("still.gm --init inf.json", "y[1] in inf.json is not finite")

    def test_an_unused_start_is_named(self):
        for name in ("mm", "m[3,1]", ".RNG.seed"):
            self.assertIn(f"'{name}', which is not used", self.starts({"s": 5, name: 1})[1])
        self.assertIn("'t', which is not used", self.starts(",s,t\n0,5,6\n")[1])
        self.write("d.json", '{"y": [1, 2, null], "s": 5}')
        self.assertIn("s is a var, so its value in d.json", self.first_draws("still.gm -d d.json")[1])
        self.write("none.json", '{"t": 5}')
        self.fails("still.gm --init none.json", "gives no start")
        self.write("list.json", '[{"s": 5}, {"s": 6}]')
        self.fails("still.gm --init list.json -c 2", "one --init file for each chain")

    def test_an_object_for_each_chain_is_no_vector(self):
        self.write("list.json", '[{"b": 1}, {"b": 2}]')
        self.write("b.gm", "var real b[2] = 0\nb[j] ~ normal(0, sd = 1)\n")
        self.write("b.bug", "model { for (j in 1:2) { b[j] ~ dnorm(0, 1) } }")
        for model in ("b.gm", "b.bug"):
            self.fails(f"{model} --init list.json -c 2", "list.json is a list of 2 objects")

    def test_a_name_is_no_index_of_a_monitor(self):
        self.write("d.csv", "arm\nplacebo\ndrug\n")
        self.write("m.gm", 'load "d.csv"\ndata int N, K\ndata int arm[N] in 1:K\nvar real d[K] = 0\n'
                           "d[k] ~ point(k)\nlet gap[j in 1:K, k in 1:K] = 10 * d[j] + d[k]\n")
        for arguments in ("-m d[placebo]", "-m gap[placebo,placebo]", "--collapse d[placebo]"):
            self.fails(f"m.gm {arguments}", 'write "placebo", or its number, 2')
        self.fails("m.gm -m gap[1,other]", "other is not declared")
        self.assertEqual(self.first_draws("m.gm -m gap[i,i]"), ([[11, 22]], ""))

    def test_what_an_option_loses_is_named(self):
        for arguments, words in [("dice.gm -m x -m y", "--monitor is given 2 times"),
                                 ("dice.gm --schedule y,x --schedule x,y", "--schedule is given 2"),
                                 ("dice.gm -m y --table x", "--monitor is not used"),
                                 ("mixed.gm -m mu,z[3:2]", "has no element"),
                                 ("mixed.gm --block z[3:2]", "nothing to draw")]:
            self.assertIn(words, self.gmrun(f"{arguments} -n 10").stderr)

    def test_compare_runs_every_schedule(self):
        rows = self.summary("dice.gm --compare --schedule y,x --schedule plain --schedule x,y,x "
                            "--block x,y -n 100")["schedules"]
        self.assertEqual([(row["schedule"], row["refused"]) for row in rows],
                         [(name, None) for name in ("plain", "y, x", "x, y, x", "block(x, y)")])
