"""Large models run, and those past a limit are refused, within 1 GiB of address space."""

import random
import resource
import subprocess

from commands import GMRUN, CommandTest, columns


def within_a_gib():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))


# A sanitizer reserves far more than that before the program starts.
IS_CAPPED = subprocess.run([GMRUN, "--version"], preexec_fn=within_a_gib, capture_output=True,
                           check=False).returncode == 0
CAP = {"preexec_fn": within_a_gib} if IS_CAPPED else {}

X = "var real x = 0\nx ~ normal(0, sd = 1)\n"
VECTOR = "var real x[5] = 0\nx ~ normal(0, sd = 1)\n"

# The subject and the two reads of a let that is the mean of the last two.
SCALAR = ("", "", "")
INDEXED = ("[j in 1:5]", "[j]", "[j]")
SHUFFLED = ("[j in 1:5]", "[j % 5 + 1]", "[6 - j]")


def lines(count, line):
    return "".join(line(i) + "\n" for i in range(1, count + 1))


def sixty_lets(form, start, body="({} + {}) / 2"):
    """a60 is a mean of values of `start`."""
    subject, first, second = form
    return lines(60, lambda i: f"let a{i}{subject} = " + (
        start if i < 3 else body.format(f"a{i - 1}{first}", f"a{i - 2}{second}")))


class LimitTest(CommandTest):
    def run_model(self, text, options=""):
        """The first chain's draws, by name."""
        self.write("large.gm", text)
        result = self.gmrun(f"large.gm -n 4 -b 2 --output - --summary none {options}", **CAP)
        return {name: [float(value) for value in chains[1]]
                for name, chains in columns(result.stdout).items()}

    def refuses(self, text, words):
        self.write("large.gm", text)
        self.fails("large.gm --summary summary.csv", words, **CAP)
        self.assertEqual(self.new_files(), [])

    def assert_close(self, found, expected):
        for a, b in zip(found, expected, strict=True):
            self.assertAlmostEqual(a, b, delta=1e-6 * (1 + abs(b)))


class Refusals(LimitTest):
    def test_open_brackets(self):
        for bracket in ("(", "[", "exp(", "-"):
            self.refuses("let a = " + bracket * 10**5, "nested more than 500 deep")

    def test_large_arrays(self):
        self.refuses("var real x[10000000, 10000000] = 0", "at most 268435456 elements")
        self.refuses(lines(5, lambda i: f"var real x{i}[16000, 16000] = 0"),
                     "5:10: error: with this, the data and variables have 1280000000 elements")
        self.refuses("var real x[16000, 16000] = 0\nx ~ normal(0, sd = 1)",
                     "256000000 elements are monitored")

    def test_more_memory_than_there_is(self):
        if not IS_CAPPED:
            self.skipTest("this build cannot start within 1 GiB")
        self.refuses(X + "data real d[16000, 16000] = 0", "out of memory")

    def test_large_files(self):
        self.refuses(X + "#" * 2**23, "over the limit of 8 MiB")
        with open(self.folder / "large.csv", "wb") as sparse:
            sparse.truncate(2**30 + 1)
        self.fails("dice.gm --data large.csv", "over the limit of 1024 MiB", **CAP)

    def test_endless_work_on_data(self):
        total = "sum(sin(i * j) for i in 1:10000000, j in 1:10000000)"
        for line in (f"data real d = {total}", f"var real y = 0  y ~ normal({total}, sd = 1)"):
            self.refuses(X + line, "the limit is 1e+13")

    def test_too_many_states(self):
        self.refuses("var int z[40] in 0:1 = 0\nz[i] ~ bernoulli(logit = sum(z) - z[i])\n"
                     "schedule s { block(z) }", "65536")

    def test_too_many_loops_inside_each_other(self):
        runs = ", ".join(f"i{k} in 1:2" for k in range(13))
        self.refuses(X + f"let a = sum(x for {runs})", "more than 12 indices")

    def test_too_deep_a_chain_of_lets(self):
        text = lines(1100, lambda i: f"let a{i} = {'sin(' * 99}a{i - 1}{')' * 99}")
        self.refuses(X + "let a0 = x\n" + text, "more than 100000 operations deep")

    def test_too_many_terms_in_a_derived_mean(self):
        self.refuses("var real x[5] = 0, y[5] = 0\n" + sixty_lets(SHUFFLED, "x[j]") +
                     "x ~ normal(y / 2, sd = 1)\ny ~ normal(a60, sd = 1)\n"
                     "schedule s { block(x, y) }", "too many terms")

    def test_binary_files(self):
        noise = random.Random(1).randbytes(10**6)
        self.write("reader.gm", X + "data int N\ndata real y[N]")
        for start in (b"", b"\x7fELF\0", b"PK\3\4", b"\xff\xfe", b'{"y": [', b"y\n"):
            (self.folder / "noise").write_bytes(start + noise)
            for arguments in ("noise", "reader.gm --data noise", "reader.gm --data y=noise",
                              "--summarize noise", "dice.gm --checkpoint noise"):
                with self.subTest(start=start, arguments=arguments):
                    message = self.gmrun(arguments, 1, errors="replace", **CAP).stderr
                    self.assertIn("noise", message)
                    self.assertLess(len(message), 10**4)

    def test_cut_and_altered_checkpoints(self):
        arguments = "dice.gm -c 1 -b 4095 -n 3 --summary none --checkpoint saved"
        self.gmrun(arguments)
        whole = (self.folder / "saved").read_bytes()
        for at in range(0, len(whole), 13):
            for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]):
                (self.folder / "saved").write_bytes(damaged)
                self.fails(arguments, "cannot continue from saved", **CAP)
                self.assertEqual((self.folder / "saved").read_bytes(), damaged)


class LongSums(LimitTest):
    def total(self, declarations, term):
        terms = " + ".join(term.format(i) for i in range(1, 10**5 + 1))
        return self.run_model(f"{X}{declarations}\nlet s = {terms}\nmonitor s, x")

    def test_of_constants(self):
        self.assertEqual(self.total("", "{}")["s"], [10**5 * (10**5 + 1) / 2] * 4)

    def test_of_one_variable(self):
        draws = self.total("", "x")
        self.assert_close(draws["s"], [10**5 * x for x in draws["x"]])

    def test_of_elements(self):
        draws = self.total("var int v[100000] = 0\nv[i] ~ point(i)", "v[{}]")
        self.assertEqual(draws["s"], [10**5 * (10**5 + 1) / 2] * 4)

    def test_a_wrong_one_is_diagnosed(self):
        terms = " + ".join(f"{i} * x" for i in range(10**4))
        self.refuses(f"{X}var real y = 0\ny ~ normal({terms}, sd = 1)", "one joint distribution")


class ManyLets(LimitTest):
    def test_sixty_that_read_the_last_two(self):
        for form, name in ((SCALAR, "a60"), (INDEXED, "a60[2]"), (SHUFFLED, "a60[2]")):
            lets = sixty_lets(form, "x")
            with self.subTest(form=form, reader="a monitor"):
                draws = self.run_model(f"{X}{lets}monitor x, a60")
                self.assert_close(draws[name], draws["x"])
            with self.subTest(form=form, reader="a density"):
                draws = self.run_model(f"var real x = 0.5\n{lets}x ~ density(log = "
                                       f"if abs({name} - 0.5) < 0.1 then 0 else -inf)")
                self.assertTrue(all(0.4 < x < 0.6 for x in draws["x"]))
                self.assertEqual(len(set(draws["x"])), 4)
            with self.subTest(form=form, reader="a conditional that leaves a term out"):
                draws = self.run_model("var int z[3] = 1\ntally x = sum(z[i] for i in 1:3)\n"
                                       f"{lets}z[i] ~ point(round({name} / 2))", "--no-check")
                self.assertEqual(draws["z[3]"], [1] * 4)

    def test_sixty_under_the_checks_and_in_a_block(self):
        for form, name in ((SCALAR, "a60"), (INDEXED, "a60[2]")):
            pair = (f"var real x = 0, y = 0\n{sixty_lets(form, 'x')}y ~ normal({name}, sd = 1)\n"
                    "x ~ normal(y / 2, var = %s)\nschedule s { block(x, y) }")
            self.write("pair.gm", pair % 0.5)
            self.gmrun("pair.gm --check", **CAP)
            # x ~ normal(0, sd = 1), and y adds as much variance again.
            self.assertIn("1.41421", self.gmrun("pair.gm --exact", **CAP).stdout)
            self.refuses(pair % 2, "no joint distribution")

    def test_sixty_as_a_condition(self):
        draws = self.run_model(VECTOR + sixty_lets(INDEXED, "x[j] > 0", "{} and {}") +
                               "let n = sum(1 for i in 1:2 if a60[i])\nmonitor n, x")
        self.assertEqual(draws["n"], [(a > 0) + (b > 0) for a, b in zip(draws["x[1]"], draws["x[2]"])])

    def test_a_chain_of_ten_thousand(self):
        chain = lines(10**4, lambda i: f"let a{i} = a{i - 1} + 1")
        draws = self.run_model(f"{X}let a0 = x\n{chain}monitor x, a10000")
        self.assert_close(draws["a10000"], [x + 10**4 for x in draws["x"]])


class ManyStatements(LimitTest):
    def test_a_ring_of_variables(self):
        for count in (500, 5000):
            text = lines(count, lambda i: f"var real x{i} = 0") + lines(
                count, lambda i, n=count:
                f"x{i} ~ normal((x{(i - 2) % n + 1} + x{i % n + 1}) / 4, sd = 1)")
            last = [draws[-1] for draws in self.run_model(text).values()]
            # The variance is 2 / sqrt(3); the mean square's standard error is under 2 / sqrt(count).
            self.assertAlmostEqual(sum(x * x for x in last) / count, 2 / 3**0.5,
                                   delta=10 / count**0.5)
