"""Each function and distribution of BUGS, against its formula."""

import itertools
import math
from math import comb, exp, gamma, log, pi, sqrt

from commands import CommandTest, columns


def integral(f, lo, hi, steps=2000):
    """Simpson's rule."""
    h = (hi - lo) / steps
    return h / 3 * sum(f(lo + k * h) * (1 if k in (0, steps) else 4 if k % 2 else 2)
                       for k in range(steps + 1))


def normal(x, mu, tau):
    return sqrt(tau / (2 * pi)) * exp(-tau * (x - mu) ** 2 / 2)


def gamma_density(x, r, rate):
    return rate**r * x ** (r - 1) * exp(-rate * x) / gamma(r)


def poisson(x, mean):
    return exp(-mean) * mean**x / math.factorial(x)


def hyper(x, n1, n2, m1, psi):
    weights = [comb(n1, k) * comb(n2, m1 - k) * psi**k for k in range(m1 + 1)]
    return weights[x] / sum(weights)


def noncentral_t(x, mu, tau, k):
    """A normal over s, where s^2 is a gamma(k / 2, k / 2)."""
    return integral(lambda s: s * normal(x * s, mu, tau) * 2 * s * gamma_density(s * s, k / 2, k / 2),
                    0, 4, 200)


# Names, parameters, density, the lower end of the support (in effect), and a point.
REALS = [
    ("beta", (3, 2.5), lambda x, a, b: x ** (a - 1) * (1 - x) ** (b - 1) * gamma(a + b) / gamma(a) / gamma(b), 0, 0.4),
    ("chisqr chisq", (6,), lambda x, k: gamma_density(x, k / 2, 1 / 2), 0, 2.5),
    ("dexp", (1, 2), lambda x, mu, tau: tau * exp(-tau * abs(x - mu)) / 2, -12, 0.5),
    ("exp", (1.5,), lambda x, rate: rate * exp(-rate * x), 0, 0.7),
    ("f", (6, 5), lambda x, n, m: gamma((n + m) / 2) / gamma(n / 2) / gamma(m / 2) * (n / m) ** (n / 2)
     * x ** (n / 2 - 1) * (1 + n * x / m) ** (-(n + m) / 2), 0, 1.2),
    ("gamma", (3, 2), gamma_density, 0, 1.1),
    ("gen.gamma ggamma", (2, 0.7, 3), lambda x, r, rate, b: b * rate ** (b * r) * x ** (b * r - 1)
     * exp(-((rate * x) ** b)) / gamma(r), 0, 1.6),
    ("logis", (1, 2), lambda x, mu, tau: tau * exp((x - mu) * tau) / (1 + exp((x - mu) * tau)) ** 2, -12, 1.4),
    ("lnorm", (0.2, 4), lambda x, mu, tau: normal(log(x), mu, tau) / x, 1e-3, 1.5),
    ("nchisqr nchisq", (6, 1.5), lambda x, k, delta: sum(
        poisson(r, delta / 2) * gamma_density(x, k / 2 + r, 1 / 2) for r in range(20)), 0, 4.0),
    ("nt", (0.5, 4, 12), noncentral_t, -8, 0.8),
    ("norm", (1, 4), normal, -4, 1.3),
    ("par", (3, 2), lambda x, alpha, c: alpha * c**alpha * x ** -(alpha + 1), 2, 2.6),
    ("t", (1, 4, 9), lambda x, mu, tau, k: gamma((k + 1) / 2) / gamma(k / 2) * sqrt(tau / k / pi)
     * (1 + tau * (x - mu) ** 2 / k) ** (-(k + 1) / 2), -20, 1.4),
    ("unif", (1, 5), lambda x, a, b: 1 / (b - a), 1, 2),
    ("weib weibull", (3, 0.5), lambda x, v, rate: v * rate * x ** (v - 1) * exp(-rate * x**v), 0, 1.2),
]

COUNTS = [
    ("bern", (0.3,), lambda x, p: p if x else 1 - p, 0),
    ("bin binom", (0.3, 7), lambda x, p, n: comb(n, x) * p**x * (1 - p) ** (n - x), 2),
    ("hyper", (6, 7, 5, 1.5), hyper, 2),
    ("negbin nbinom", (0.4, 2.5), lambda x, p, r: gamma(x + r) / gamma(r) / gamma(x + 1) * p**r * (1 - p) ** x, 3),
    ("pois", (2.5,), poisson, 3),
]

# A has the determinant 5. With y - mu = (1, -1), its quadratic form is 3, and that of its inverse 7 / 5.
# B has the determinant 7, and the trace of A B is 16.
MATRICES = "A <- structure(c(2, 1, 1, 3), .Dim = c(2, 2))\nB <- structure(c(4, 1, 1, 2), .Dim = c(2, 2))\n"
ARRAYS = [
    ("cat", "c(1, 2, 5)", "2", 2 / 8),
    ("dirch dirich", "c(2, 3, 1)", "c(0.2, 0.5, 0.3)", 120 / 2 * 0.2 * 0.5**2),
    ("dirch", "c(2, 0, 1)", "c(0.2, 0, 0.8)", 2 * 0.2),
    ("mnorm", "c(0, 2), A", "c(1, 1)", sqrt(5) / (2 * pi) * exp(-3 / 2)),
    ("mnorm.vcov", "c(0, 2), A", "c(1, 1)", exp(-7 / 10) / (2 * pi * sqrt(5))),
    ("mt", "c(0, 2), A, 4", "c(1, 1)", gamma(3) / gamma(2) / (4 * pi) * sqrt(5) * (1 + 3 / 4) ** -3),
    ("multi", "c(1, 2, 5), 4", "c(1, 0, 3)", 4 * (1 / 8) * (5 / 8) ** 3),
    ("multi", "c(1, 2, 5), 0", "c(0, 0, 0)", 1),
    ("sample", "c(1, 2, 5), 2", "c(1, 0, 1)", 1 / 8 * 5 / 7 + 5 / 8 * 1 / 3),
    ("wish", "A, 4", "structure(c(4, 1, 1, 2), .Dim = c(2, 2))",
     sqrt(7) * 5**2 * exp(-8) / (2**4 * sqrt(pi) * gamma(2) * gamma(1.5))),
]

FUNCTIONS = {
    "abs(-2.5)": 2.5, "cos(0.3)": math.cos(0.3), "sin(0.3)": math.sin(0.3), "tan(0.3)": math.tan(0.3),
    "cosh(0.3)": math.cosh(0.3), "sinh(0.3)": math.sinh(0.3), "tanh(0.3)": math.tanh(0.3),
    **{f"{prefix}{name}({x})": getattr(math, "a" + name)(x) for prefix in ("a", "arc")
       for name, x in [("cos", 0.3), ("sin", 0.3), ("tan", 0.3), ("cosh", 1.3), ("sinh", 0.3), ("tanh", 0.3)]},
    "exp(0.3)": exp(0.3), "log(0.3)": log(0.3), "sqrt(0.3)": sqrt(0.3), "pow(2, -3)": 0.125,
    "logit(0.2)": log(0.25), "ilogit(log(0.25))": 0.2,
    "cloglog(0.2)": log(-log(0.8)), "icloglog(0.3)": 1 - exp(-exp(0.3)),
    "phi(0.3)": (1 + math.erf(0.3 / sqrt(2))) / 2, f"probit({(1 + math.erf(0.3 / sqrt(2))) / 2})": 0.3,
    "logfact(4)": log(24), "loggam(4)": log(6),
    "round(c(2.5, -2.5, -2.6, 0.4))": [3, -2, -3, 0], "trunc(c(2.7, -2.7))": [2, -2],
    "step(c(-0.1, 0, 2))": [0, 1, 1], "equals(c(1, 2), 2)": [0, 1],
    "equals(0.1 + 0.2, 0.3)": 1, "0.1 + 0.2 == 0.3": 0, "equals(1, 1 + 1e-9)": 0,
    "ifelse(2 > 1, 5, 6)": 5, "ifelse(c(1, 0), c(3, 4), 9)": [3, 9],
    "c(A, 7, c(8, 9))": [2, 1, 1, 3, 7, 8, 9], "c(W)": [1, 2, 3, 4, 5, 6],
    "inprod(c(1, 2), c(3, 4))": 11, "inprod(A, B)": 16, "inprod(2, 3)": 6,
    "interp.lin(2.5, c(1, 2, 4), c(0, 10, 30))": 15, "interp.lin(0, c(1, 2), c(3, 5))": 3,
    "interp.lin(9, c(1, 2), c(3, 5))": 5, "logdet(A)": log(5),
    "max(c(1, 7), 3, A)": 7, "min(c(4, 7), 3)": 3, "sum(A, 1, c(1, 1))": 10, "prod(A)": 6,
    "mean(A)": 7 / 4, "sd(c(1, 2, 6))": sqrt(7), "sum(3)": 3,
    "inverse(A)": [0.6, -0.2, -0.2, 0.4], "c(t(W))": [1, 3, 5, 2, 4, 6], "inverse(4)": 0.25,
    "sort(c(3, 1, 2))": [1, 2, 3], "rank(c(2, 1, 2, 0))": [3, 2, 4, 1], "order(c(2, 1, 2, 0))": [4, 2, 1, 3],
    "rep(c(1, 2), 2)": [1, 2, 1, 2], "rep(c(1, 2, 3), c(2, 0, 1))": [1, 1, 3], "rep(4, 2)": [4, 4],
    "length(W)": 6, "dim(W)": [2, 3], "length(W[1, ])": 3,
    "c(1, 2) %*% W": [5, 11, 17], "W %*% c(1, 0, 1)": [6, 8], "t(c(1, 2)) %*% A %*% c(1, 2)": 18,
    "c(A %*% W)": [4, 7, 10, 15, 16, 23], "2 * c(1, 2) %*% c(3, 4)": 22,
    "dinterval(2, c(1, 2, 3))": 1, "dinterval(2.1, 2)": 1, "dround(123.456, 1)": 123.5,
    "dsum(c(1, 2), c(3, 4))": [4, 6],
    "-2^2": -4, "2^3^2": 512, "2**-1": 0.5, "7 / 2 * 3": 10.5, "1 - 2 - 3": -4, "-1:2": [-1, 0, 1, 2],
    "2:4 - 1": [1, 2, 3], "2 * 1:2": [2, 4], "1 < 2 && 2 <= 1 || 3 != 4": 1, "!(2 >= 3)": 1,
    "c(1, 2) && c(0, 3)": [0, 1], "c(0, 2) || 0": [0, 1],
    "W[c(2, 1), c(3, 1)]": [6, 2, 5, 1], "W[2, 6 / 2]": 6,
}


class TableTest(CommandTest):
    def values(self, expressions, data=""):
        """The elements of each, row by row."""
        self.write("m.bug", "model {\n" + "".join(f"v{k} <- {e}\n" for k, e in enumerate(expressions)) + "}")
        self.write("d.R", MATRICES + "W <- structure(1:6, .Dim = c(2, 3))\n" + data)
        found = columns(self.draws("m.bug -d d.R -n 1 --chains 1")).items()
        groups = itertools.groupby(found, lambda column: column[0].split("[")[0])
        return [[float(draws[1][0]) for _, draws in group] for _, group in groups]

    def hold(self, wanted, tolerance):
        for (expression, value), found in zip(wanted.items(), self.values(wanted), strict=True):
            for a, b in zip(value if isinstance(value, list) else [value], found, strict=True):
                self.assertAlmostEqual(a, b, delta=tolerance * max(abs(a), 1), msg=expression)

    def test_functions(self):
        self.hold(FUNCTIONS, 1e-12)

    def test_links(self):
        self.write("m.bug", "model { log(a) <- 0.3 logit(b) <- 0.3; probit(c) = 0.3 cloglog(d) <- 0.3 }")
        found = columns(self.draws("m.bug -n 1 --chains 1"))
        wanted = [exp(0.3), 1 / (1 + exp(-0.3)), (1 + math.erf(0.3 / sqrt(2))) / 2, 1 - exp(-exp(0.3))]
        for name, value in zip("abcd", wanted):
            self.assertAlmostEqual(float(found[name][1][0]), value, 12, name)

    def test_functions_of_distributions(self):
        rows = [(names, parameters, f(x, *parameters), x, integral(lambda u: f(u, *parameters), lo, x), 0)
                for names, parameters, f, lo, x in REALS]
        rows += [(names, parameters, f(x, *parameters), x, sum(f(k, *parameters) for k in range(x + 1)), 1e-3)
                 for names, parameters, f, x in COUNTS]
        wanted = {}
        for names, parameters, density, x, mass, slack in rows:
            rest = ", ".join(map(str, parameters))
            for name in names.split():
                wanted |= {f"d{name}({x}, {rest})": density, f"logdensity.{name}({x}, {rest})": log(density),
                           f"p{name}({x}, {rest})": mass, f"q{name}({mass - slack}, {rest})": x}
        # The masses are integrals, good to about 1e-7.
        self.hold(wanted, 1e-6)

    def test_distributions(self):
        """The deviance of observed nodes is the sum of -2 log density, so one wrong term shows."""
        rows = [(names, ", ".join(map(str, row[0])), row[-1], row[1](row[-1], *row[0]))
                for names, *row in REALS + COUNTS] + ARRAYS
        lines, data, total = ["# Each node, and the error of its log density."], MATRICES, 0
        for names, parameters, value, density in rows:
            for name in names.split():
                node = f"y{len(lines)}"
                lines += [f"{node} ~ d{name}({parameters})",
                          f"gap{len(lines)} <- logdensity.{name}({node}, {parameters}) - ({log(density)})"]
                data += f"{node} <- {value}\n"
                total -= 2 * log(density)
        self.write("m.bug", "model {\n" + "\n".join(lines) + "}")
        self.write("d.R", data)
        gaps = [line.split()[0] for line in lines if line.startswith("gap")]
        found = columns(self.draws(f"m.bug -d d.R -n 1 --chains 1 -m deviance,{','.join(gaps)}"))
        for gap in gaps:
            self.assertAlmostEqual(float(found[gap][1][0]), 0, 7, lines[int(gap[3:])])
        self.assertAlmostEqual(float(found["deviance"][1][0]), total, 6)
