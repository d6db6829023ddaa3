"""BUGS models: their language, their traps and their errors. Each answer is derived beside its test,
and a mean may be five Monte Carlo standard errors from it."""

import json
from math import erf, exp, log, pi, sqrt

from commands import CommandTest


def phi(x):
    return (1 + erf(x / sqrt(2))) / 2


def mean_under(weight, lo, hi, steps=4000):
    """By the midpoint rule."""
    points = [lo + (k + 0.5) * (hi - lo) / steps for k in range(steps)]
    return sum(x * weight(x) for x in points) / sum(map(weight, points))


class BugsTest(CommandTest):
    def files(self, model, data):
        self.write("m.bug", model if "model" in model else f"model {{\n{model}\n}}\n")
        self.write("d.json", json.dumps(data))
        return "m.bug -d d.json" if data else "m.bug"

    def rows(self, arguments):
        return {row["variable"]: row for row in self.summary(f"{arguments} -n 2000")["variables"]}

    def means(self, model, data, wanted, options=""):
        """Also of the .gm file that --derive prints."""
        command = f"{self.files(model, data)} {options} -m {','.join(wanted)}"
        self.write("derived.gm", self.gmrun(f"{command} --derive").stdout)
        for arguments in (command, command.replace("m.bug", "derived.gm")):
            rows = self.rows(arguments)
            for name, value in wanted.items():
                self.assertAlmostEqual(rows[name]["mean"], value, msg=f"{name} of {arguments}",
                                       delta=5 * (rows[name]["mcse"] or 0) + 1e-9)

    def refuses(self, model, data, *words):
        said = self.gmrun(f"{self.files(model, data)} -n 5 -b 5", 1).stderr
        for word in words:
            self.assertIn(word, said)


class LanguageTest(BugsTest):
    def test_which_files_are_bugs(self):
        text = "# A comment.\n/* Another. */ model\n{ x ~ dbern(0.5); }"
        for name in ("a.bug", "a.bugs", "a.JAGS", "model.txt"):
            self.write(name, text)
            self.assertEqual(list(self.rows(name)), ["x"])
        self.write("a.gm", text)
        self.gmrun("a.gm", 1)
        self.write("b.txt", "# model {\nvar int x = 0\nx ~ bernoulli(0.5)\nschedule model { x }")
        self.assertEqual(list(self.rows("b.txt")), ["x"])

    def test_comments_in_latin_1_and_old_line_ends(self):
        (self.folder / "m.bug").write_bytes(b"model { # Sch\xe4tzung\r x <- 2\r}")
        self.assertEqual(self.rows("m.bug")["x"]["mean"], 2)

    def test_names(self):
        self.means("""T <- 2  I = 3  c <- c(T, I)  sd <- sd(c)  phi <- phi(0)  length <- length(c)
                      var <- 4  if <- var + 1  a.b. <- 6  alpha.Base ~ dbern(0.25)  beta <- 7
                      i <- 10  for (i in 1:2) { x[i] <- i + beta[1] + a.b. }  y <- i""", {},
                   {"sd": sqrt(0.5), "phi": 0.5, "length": 2, "if": 5, "alpha.Base": 0.25, "x[2]": 15, "y": 10})

    def test_data_match_exactly_and_spare_data_are_ignored(self):
        rows = self.rows(self.files("y ~ dbern(0.25)  a_b ~ dbern(0.75)", {"Y": 1, "a.b": 0, "k": "text"}))
        self.assertEqual(list(rows), ["y", "a_b"])

    def test_colon_binds_tighter_than_minus(self):
        self.means("s <- sum(q[2:N-1])  for (i in 1:2+1) { x[i] <- i }  n <- length(x)",
                   {"q": [1, 10, 100, 1000], "N": 4}, {"s": 111, "n": 3})

    def test_loops_that_are_empty_ragged_or_over_a_vector(self):
        self.means("""for (i in 1:none) { never[i] ~ dnorm(absent[i], 1) }
                      for (i in 1:3) { for (j in 1:n[i]) { p[i, j] ~ dbeta(i, j) } }
                      for (k in some) { x[k] ~ dpois(k) }
                      for (i in 1:2) { w[some[i], i] <- i }""",
                   {"none": 0, "n": [2, 0, 1], "some": [4, 2]},
                   {"p[1,2]": 1 / 3, "p[3,1]": 3 / 4, "x[4]": 4, "x[2]": 2, "w[2,2]": 2})

    def test_ragged_vectors_of_two_lengths(self):
        # With X all 1 and unit precisions, b[i, k] has the mean sum(y[i, ]) / (1 + n[i] * K[i]).
        self.means("""for (i in 1:3) { b[i, 1:K[i]] ~ dmnorm(z[1:K[i]], I[1:K[i], 1:K[i]])
                          y[i, 1:n[i]] ~ dmnorm(X[1:n[i], 1:K[i]] %*% b[i, 1:K[i]], I[1:n[i], 1:n[i]]) }""",
                   {"K": [2, 3, 2], "n": [3, 2, 2], "z": [0, 0, 0], "X": [[1] * 3] * 3,
                    "I": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "y": [[1, 2, 4], [5, 9, None], [-2, -3, None]]},
                   {"b[1,2]": 1, "b[2,3]": 2, "b[3,1]": -1})

    def test_a_random_index_reads_only_what_its_bounds_allow(self):
        # Each p[i, ] is Dirichlet, with 1 added for each count.
        self.means("for (i in 1:2) { p[i, 1:K[i]] ~ ddirch(a[1:K[i]])  for (j in 1:2) { y[i, j] ~ dcat(p[i, 1:K[i]]) } }",
                   {"K": [2, 3], "a": [1, 1, 1], "y": [[1, None], [3, 3]]}, {"p[1,1]": 2 / 3, "p[2,3]": 3 / 5})
        # A random lag is no cycle. x[4] is normal about x[3] = 0 + noise, or about x[2] = 0.
        lag_1, lag_2 = exp(-4 / 4) / sqrt(2), exp(-4 / 2)
        self.means("k ~ dcat(c(1, 1))  for (t in 3:4) { x[t] ~ dnorm(x[t - k], 1) }", {"x": [0, 0, None, 2]},
                   {"k": 1 + lag_2 / (lag_1 + lag_2), "x[3]": lag_1 / (lag_1 + lag_2)})

    def test_an_array_that_is_data_random_defined_and_undefined(self):
        model = "x[2] ~ dnorm(x[1], 1)  x[3] <- 2 * x[2]  x[5] ~ dnorm(x[3], 1)  z[1] <- 0  z[3] ~ dbern(0.5)"
        data = {"x": [1, None, None, None, 4]}
        # x[2] has the precision 1 + 4, and the mean (1 + 2 * 4) / 5.
        self.means(model, data, {"x[2]": 1.8, "x[3]": 3.6})
        self.assertEqual(sorted(self.rows(self.files(model, data))), ["x[2]", "z[3]"])

    def test_an_array_of_counts_and_reals(self):
        self.means("N[1] ~ dunif(2, 4)  for (t in 2:3) { N[t] ~ dpois(N[t - 1] + 1) }", {}, {"N[3]": 5})

    def test_the_first_element_of_a_repetition_in_a_loop(self):
        self.means("for (i in 1:2) { y[i] <- rep(3 * i, i)[1] }", {}, {"y[1]": 3, "y[2]": 6})

    def test_dimensions_of_length_one(self):
        self.means("""for (i in 1:1) { y[i] ~ dnorm(inprod(b[], X[i, ]) + X[i, 1:K] * 0, 1) }
                      b[1:K] ~ dmnorm(m[], P[, ])  z ~ dcat(m[])""",
                   {"y": 5, "X": [[2]], "K": 1, "m": 1, "P": 1}, {"b[1]": 11 / 5, "z": 1})

    def test_uniform_of_whole_numbers_is_continuous(self):
        self.means("u ~ dunif(0, n)  small <- u < 0.5", {"n": 2}, {"small": 0.25})

    def test_wishart_has_the_mean_k_over_r(self):
        self.means("W[1:2, 1:2] ~ dwish(R[, ], 3)", {"R": [[2, 0], [0, 4]]}, {"W[1,1]": 1.5, "W[2,2]": 0.75})

    def test_a_wishart_prior_is_conjugate(self):
        # The posterior is dwish(R + y y', 4), and the inverse of [[3, 2], [2, 8]] is [[8, -2], [-2, 3]] / 20.
        self.means("W[1:2, 1:2] ~ dwish(R[, ], 3)  y[] ~ dmnorm(c(0, 0), W[, ])",
                   {"R": [[2, 0], [0, 4]], "y": [1, 2]}, {"W[1,1]": 1.6, "W[1,2]": -0.4}, "--schedule plain")
        self.assertIn("W ~ wishart(4,", self.read("derived.gm"))

    def test_a_censored_weibull(self):
        # With the shape 2, lambda is a gamma(1 + 1, 1 + 1^2 + 2^2), and t[2]^2 is 4 plus an exponential.
        self.means("""for (i in 1:2) { t[i] ~ dweib(2, lambda)  over[i] ~ dinterval(t[i], 2) }
                      lambda ~ dgamma(1, 1)  short <- t[2]^2 < 10""", {"t": [1, None], "over": [0, 1]},
                   {"lambda": 2 / 6, "short": 1 - (6 / 12) ** 2})

    def test_the_rate_of_a_weibull_is_conjugate(self):
        self.means("t ~ dweib(2, lambda)  lambda ~ dgamma(1, 1)", {"t": 3}, {"lambda": 2 / 10})
        self.assertIn("lambda ~ gamma(2,", self.read("derived.gm"))

    def test_an_observed_element_may_end_a_loop(self):
        self.means("""for (i in 1:2) { k[i] ~ dpois(2) }
                      for (j in 1:k[1]) { y[j] ~ dpois(m) }  m ~ dgamma(1, 1)""",
                   {"k": [2, None], "y": [1, 2, 50]}, {"m": 4 / 3, "k[2]": 2})

    def test_deviance_leaves_out_what_is_missing(self):
        self.means("for (i in 1:3) { y[i] ~ dpois(2) }", {"y": [0, None, 1]}, {"deviance": 8 - 2 * log(2)})

    def test_zero_times_anything_is_zero(self):
        # The zeros trick for a likelihood of p^2 (1 - p), with terms of 0 * log(0) and 0 * NaN.
        self.means("""for (i in 1:3) {
                        zeros[i] ~ dpois(C - y[i] * log(y[i] * p) - (1 - y[i]) * log((1 - p) * (1 - 2 * y[i])))
                      }
                      p ~ dunif(0, 1)  C <- 1e10  v <- sum(y * log(y))""",
                   {"y": [1, 1, 0], "zeros": [0, 0, 0]}, {"p": 3 / 5, "v": 0})

    def test_a_linear_predictor_gets_no_guard(self):
        command = self.files("for (i in 1:2) { y[i] ~ dnorm(b * z[i] * log(x[i]), 1) }  b ~ dnorm(0, 1)",
                             {"y": [1, 2], "z": [0, 1], "x": [2, 3]})
        self.assertIn("normal(b * z[i] * log(x[i]), prec", self.gmrun(f"{command} --derive").stdout)

    def test_the_ones_trick(self):
        self.means("one ~ dbern(p^2 / 1e10)  p ~ dunif(0, 1)", {"one": 1}, {"p": 3 / 4})

    def test_edges_of_parameters(self):
        self.means("""for (i in 1:2) { y[i] ~ dpois(z * e[i]) }  z ~ dbern(0.5)
                      p[1:3] ~ ddirch(a[])  n[1:3] ~ dmulti(p[], 0)  k ~ dcat(a[])""",
                   {"y": [0, 0], "e": [0, 1], "a": [1, 0, 3], "n": [0, 0, 0]},
                   {"z": 1 / (1 + exp(1)), "p[1]": 1 / 4, "p[2]": 0, "k": 10 / 4})

    def test_partial_starts(self):
        self.write("i.R", 'x <- c(NA, 1)\n".RNG.name" <- "base::Wichmann-Hill"\n".RNG.seed" <- 1\nX <- 3\n')
        command = self.files("for (i in 1:2) { x[i] ~ dnorm(0, 1) }  y ~ dnorm(x[1] + x[2], 1)", {"y": 1})
        said = self.gmrun(f"{command} --init i.R -n 100").stderr
        self.assertIn("a start for 'X', which is not used", said)
        self.assertNotIn("RNG", said)


class DataBlockTest(BugsTest):
    def test_transformed_data(self):
        model = "for (i in 1:D[1]) { z[i] ~ dpois(m) }  m ~ dgamma(1, 1)"
        block = "D <- dim(y)  for (i in 1:2) { z[i] <- sqrt(y[i]) }"
        self.means(f"data {{ {block} }} model {{ {model} }}", {"y": [4, 9]}, {"m": 6 / 3})
        # WinBUGS has no data block.
        self.means("for (i in 1:2) { z[i] <- sqrt(y[i])  z[i] ~ dpois(m) }  m ~ dgamma(1, 1)",
                   {"y": [4, 9]}, {"m": 6 / 3})

    def test_it_may_leave_nodes_to_the_model(self):
        self.means("var z[3]; data { z[2] <- 5 } model { for (i in 1:3) { z[i] ~ dpois(m) }  m ~ dgamma(1, 1) }",
                   {}, {"m": 3, "z[3]": 3})

    def test_a_block_that_costs_too_much_gives_no_results(self):
        # 2e6 sums of 2e6 exponentials are beyond the limit of 1e13 additions.
        self.refuses("""data { for (i in 1:N) { x[i] <- sin(i)  s[i] <- sum(exp(x * x[i])) }
                               y ~ dnorm(mean(s), 1) }
                        model { mu ~ dnorm(0, 1)  y ~ dnorm(mu, 1) }""", {"N": 2000000}, "the limit is 1e+13")

    def test_drawn_data_are_drawn_once_for_a_seed(self):
        command = self.files("""data { for (i in 1:400) { y[i] ~ dnorm(truth, 4) }  truth ~ dunif(10, 20) }
                                model { for (i in 1:400) { y[i] ~ dnorm(mu, 4) }  mu ~ dnorm(0, 1e-6)
                                        spread <- sd(y)  known <- truth }""", {})
        runs = [self.rows(f"{command} -m mu,spread,known --seed {seed}") for seed in (1, 2)]
        for rows in runs:
            self.assertEqual(rows["known"]["sd"], 0)
            self.assertAlmostEqual(rows["mu"]["mean"], rows["known"]["mean"], delta=5 * 0.5 / sqrt(400))
            self.assertAlmostEqual(rows["spread"]["mean"], 0.5, delta=5 * 0.5 / sqrt(800))
        self.assertNotEqual(runs[0]["known"]["mean"], runs[1]["known"]["mean"])


class BoundsTest(BugsTest):
    PRIOR = "mu ~ dnorm(0, 1)"

    @staticmethod
    def mu(likelihood):
        return {"mu": mean_under(lambda m: exp(-m * m / 2) * likelihood(m), -6, 6)}

    def test_truncation_is_normalised(self):
        self.means(f"y ~ dnorm(mu, 1) T(0, )  {self.PRIOR}", {"y": 0.5},
                   self.mu(lambda m: exp(-((0.5 - m) ** 2) / 2) / phi(m)))

    def test_censoring_is_not(self):
        # The bound of an observed value says nothing.
        self.means(f"for (i in 1:2) {{ y[i] ~ dnorm(mu, 1) I(lo[i], ) }}  {self.PRIOR}",
                   {"y": [0.5, None], "lo": [0.5, 2]},
                   self.mu(lambda m: exp(-((0.5 - m) ** 2) / 2) * phi(m - 2)))

    def test_bounds_of_priors_and_of_counts(self):
        self.means("s ~ dnorm(0, 1) I(0, )  k ~ dbin(p, 2) I(1, )  p ~ dbeta(1, 1)", {},
                   {"s": sqrt(2 / pi), "k": 1.5, "p": 5 / 8})

    def test_dinterval(self):
        self.means(f"""for (i in 1:3) {{ y[i] ~ dinterval(t[i], cuts[])  t[i] ~ dnorm(mu, 1) }}  {self.PRIOR}
                       above ~ dinterval(t[3], 0)""", {"y": [0, 1, 2], "cuts": [0, 2]},
                   self.mu(lambda m: phi(-m) * (phi(2 - m) - phi(-m)) * phi(m - 2)) | {"above": 1})

    def test_dround(self):
        self.means(f"y ~ dround(t, 0)  t ~ dnorm(mu, 1)  {self.PRIOR}", {"y": 2},
                   self.mu(lambda m: phi(2.5 - m) - phi(1.5 - m)))

    def test_dsum(self):
        # Given their sum, Poissons are multinomial, and normals share it by their variances.
        self.means("""n ~ dsum(a, b)  a ~ dpois(1)  b ~ dpois(3)
                      m ~ sum(k[])  for (j in 1:3) { k[j] ~ dpois(j) }
                      for (i in 1:2) { y[i] ~ dsum(u[i], v[i])  u[i] ~ dnorm(0, 1)  v[i] ~ dnorm(0, 1 / 2) }""",
                   {"n": 8, "m": 12, "y": [3, None]},
                   {"a": 2, "b": 6, "k[1]": 2, "k[3]": 6, "u[1]": 1, "v[1]": 2, "v[2]": 0})

    def test_sums_of_whole_arrays_and_within_one_array(self):
        self.means("""y ~ dsum(a[], b[])  for (i in 1:2) { a[i] ~ dpois(i)  b[i] ~ dpois(2) }
                      for (i in 1:2) { x[i, 1] ~ dpois(1)  x[i, 2] ~ dpois(3)  r[i] ~ dsum(x[i, 1], x[i, 2]) }""",
                   {"y": [3, 8], "r": [4, 8]}, {"a[1]": 1, "b[2]": 4, "x[1,1]": 1, "x[2,2]": 6})
        self.means("""for (i in 1:2) { for (j in 1:2) { u[i, j] ~ dpois(i * j)  v[i, j] ~ dpois(j) } }
                      n ~ sum(u)  r ~ sum(v[1, ])  s ~ dsum(v[2, 1], v[2, 2])""",
                   {"n": 18, "r": 3, "s": 6}, {"u[1,2]": 4, "u[2,2]": 8, "v[1,2]": 2, "v[2,1]": 2})

    def test_observable_functions_are_plain_at_missing_values(self):
        self.means("""for (i in 1:2) { t[i] ~ dnorm(0, 1)  c[i] ~ dinterval(t[i], 1)
                                       a[i] ~ dpois(1)  b[i] ~ dpois(3)  y[i] ~ dsum(a[i], b[i]) }
                      twice <- 2 * y[2]""", {"c": [0, None], "y": [8, None]},
                   {"c[2]": 1 - phi(1), "t[1]": -exp(-1 / 2) / sqrt(2 * pi) / phi(1), "twice": 8, "b[1]": 6})


class ErrorTest(BugsTest):
    def test_errors(self):
        for model, data, *words in [
            ("x ~ dnorm(0, 1", {}, "m.bug:3:1: error: expected", "this ( is still open"),
            ("if (a > 1) { x <- 1 }", {}, "ifelse(condition, a, b)"),
            ("model { x <- 1 }\nlist(N = 3)", {}, "files of their own"),
            ("x <- 1 /* open", {}, "not closed"),
            ("x <- 5 %% 2", {}, "no operator %%"),
            ("x ~ dnrom(0, 1)", {}, "did you mean dnorm?"),
            ("x ~ dnorm(0)", {}, "write dnorm(mu, tau)"),
            ("x <- dnorm(0, 1)", {}, "for a random node x ~ dnorm"),
            ("sqrt(x) <- 2", {}, "not a link function"),
            ("x ~ dnormmix(a, a, a)", {"a": [1, 1]}, "JAGS's mix module", "dcat"),
            ("x[1:2] ~ car.normal(a[], a[], a[], 1)", {"a": [1, 1]}, "car.normal belongs to WinBUGS"),
            ("x ~ dnorm(0, 1)  y <- cut(x)", {}, "cut belongs to WinBUGS"),
            ("x ~ dnorm(mu, 1)", {"Mu": 1}, "m.bug:2:11: error: mu is neither in the data nor defined"),
            ("x <- 1\nx ~ dnorm(y, 1)\nx <- 2", {"y": 1}, "x is defined twice"),
            ("for (i in 1:2) { x ~ dnorm(0, 1) }", {}, "at each turn of the loop over i"),
            ("for (i in 1:3) { x[i] ~ dnorm(0, 1) }\nx[2] ~ dnorm(1, 1)", {}, "m.bug:3:1: error: x[2] is defined twice"),
            ("for (i in 1:3) { x[i] ~ dnorm(0, 1) }\nx[1] <- 0", {}, "x[1] is defined twice"),
            ("m ~ dnorm(0, 1)  for (i in 1:2) { y[g[i]] ~ dnorm(m, 1) }", {"y": [1, 2], "g": [2, 2]},
             "y[2] is defined twice"),
            ("y <- 2  x ~ dnorm(y, 1)", {"y": 1}, "in the data too"),
            ("x[1] ~ dnorm(0, 1)  x[3] ~ dnorm(x[2], 1)", {}, "reads x[2], which no relation defines"),
            ("b ~ dnorm(0, 1)  for (i in 1:2) { y[i] ~ dnorm(b * x[i], 1) }", {"y": [1, 2], "x": [1, None]}, "x[2]"),
            ("a ~ dnorm(b, 1)  b ~ dnorm(c, 1)  c <- 2 * a", {}, "part of a cycle"),
            ("for (i in 1:2) { x[i] ~ dnorm(x[3 - i], 1) }", {}, "x[1] is part of a cycle"),
            ("a <- b + 1  b <- a", {}, "depends on"),
            ("for (j in 1:2) { m[j] ~ dnorm(0, 1) }  for (i in 1:2) { y[i] ~ dnorm(m[g[i]], 1) }",
             {"y": [1, 2], "g": [1, 3]}, "m.bug:2:", "is 3", "1:2"),
            ("x <- y[1.5]", {"y": [1, 2]}, "not a whole number"),
            ("x <- Y[1]", {"Y": [[1, 2], [3, 4]]}, "takes 2 indices"),
            ("y ~ dnorm(0, 1)", {"y": [1, 2]}, "write a loop"),
            ("p ~ dbeta(1, 1)  for (i in 1:2) { y[i] ~ dbin(p, 3) }", {"y": [1, 4]}, "y[2]"),
            ("m ~ dexp(1)  y ~ dpois(m)", {"y": 1.5}, "1.5, which is not an int"),
            ("k ~ dcat(p[])  x[k] <- 1", {"p": [1, 1]}, "index on the left must be data"),
            ("k ~ dcat(p[])  x <- sum(p[1:k])", {"p": [1, 1]}, "must be data"),
            ("var y[3]; model { x <- y[1] }", {"y": [1, 2]}, "declared as a vector of 3"),
            ("y ~ dinterval(t, 1)  t ~ dnorm(0, 1)", {"y": 2}, "gives 0 to 1"),
            ("y ~ dsum(exp(a), exp(a))  a ~ dnorm(0, 1)", {"y": 2}, "none of these serves"),
        ]:
            with self.subTest(model):
                self.refuses(model, data, *words)

    def test_limits(self):
        self.refuses("x <- 1" + " " * 2**20, {}, "1 MiB")
        self.refuses("x <- " + "-(" * 600 + "1" + ")" * 600, {}, "nested more than 500")
        self.refuses("for (i in 1:1) {" * 5 + "}" * 5, {}, "nested more than 4")
        self.refuses("x <- " + "dround(1, " * 40 + "1" + ")" * 40, {}, "more than 65536 parts")
