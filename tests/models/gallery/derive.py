#!/usr/bin/env python3
"""Prints the answers that the tests beside it state, found from each joint model without a Markov
chain: by enumeration, quadrature or importance sampling. It needs NumPy."""

import itertools
import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
MODELS = Path(__file__).resolve().parents[3] / "models"


def show(model: str, log_weights: Array, values: dict[str, Array]) -> None:
    weights = np.exp(log_weights - log_weights.max())
    for name, value in values.items():
        print(f"{model}: {name} mean: {np.average(value, weights=weights):.6g}")


def column(name: str) -> Array:
    return np.loadtxt(MODELS / name, delimiter=",", skiprows=1, ndmin=2)[:, -1]


def arrays(name: str, *keys: str) -> list[Array]:
    return [np.array(json.loads((MODELS / name).read_text())[key], float) for key in keys]


def grid(*ranges: tuple[float, float]) -> list[Array]:
    """Points evenly spaced in their logarithms."""
    return [axis.ravel() for axis in np.meshgrid(*(np.geomspace(*ends, 300) for ends in ranges))]


def inv_gamma(value: Array, shape: float, scale: float) -> Array:
    """The log density of the value's logarithm."""
    return -shape * np.log(value) - scale / value


def importance(
    log_density: Callable[[Array], Array], start: Array, scale: Array
) -> tuple[Array, Array]:
    """Points and log weights from a t proposal, fitted to the target in a few rounds."""
    random = np.random.default_rng(1)
    mean, factor, freedom = start, np.diag(scale), 10
    for count in [20_000] * 8 + [1_000_000]:
        steps = random.standard_normal((count, len(start)))
        steps /= np.sqrt(random.chisquare(freedom, (count, 1)) / freedom)
        points = mean + steps @ factor.T
        log_weights = np.concatenate(
            [log_density(part) for part in np.split(points, count // 10_000)]
        )
        log_weights += (freedom + len(start)) / 2 * np.log1p((steps**2).sum(1) / freedom)
        weights = np.exp(log_weights - log_weights.max())
        mean = np.average(points, 0, weights)
        factor = np.linalg.cholesky(np.cov(points.T, aweights=weights))
    return points, log_weights


def trivariate() -> None:
    covariance = np.linalg.inv([[1, -0.9, -0.05], [-0.9, 1, -0.2], [-0.05, -0.2, 0.5]])
    print("trivariate: means", covariance @ [1, 0, -1], "sds", np.sqrt(np.diag(covariance)))


def gamma_normal() -> None:
    y = np.linspace(-10, 10, 2001)
    show("gamma_normal", 2 * y - y**2 - 3 * np.log(y**2 + 4), {"x": 3 / (y**2 + 4), "y": y})


def nile() -> None:
    """The Kalman filter integrates the level out."""
    y = column("nile.csv")
    noise, step = grid((3000, 60000), (20, 30000))
    log_weights = inv_gamma(noise, 2, 10000) + inv_gamma(step, 2, 1000)
    level, variance = y[0], noise
    for flow in y[1:]:
        total = variance + step + noise
        log_weights -= (np.log(total) + (flow - level) ** 2 / total) / 2
        level, variance = flow - noise / total * (flow - level), noise * (1 - noise / total)
    show("nile", log_weights, {"obs_var": noise, "step_var": step, "level[100]": level})


def change_point() -> None:
    y = column("nile.csv")
    k = np.arange(1.0, len(y))
    parts = [np.split(y, [j]) for j in range(1, len(y))]
    scale = 10000 + np.array([sum(len(part) * part.var() for part in pair) for pair in parts]) / 2
    shape = 2 + (len(y) - 2) / 2
    before, after = np.array([[part.mean() for part in pair] for pair in parts]).T
    sigma = np.sqrt(scale) * math.exp(math.lgamma(shape - 0.5) - math.lgamma(shape))
    show(
        "change_point",
        -shape * np.log(scale) - np.log(k * (len(y) - k)) / 2,
        {"k": k, "before": before, "after": after, "sigma": sigma},
    )


def groups() -> None:
    g, y = arrays("groups.json", "g", "y")
    parts = [y[g == j] for j in np.unique(g)]
    n, means = np.array([[len(part), part.mean()] for part in parts]).T
    within = sum(len(part) * part.var() for part in parts)
    tau2, sigma2 = grid((0.02, 100), (0.05, 20))
    precision = 1 / (tau2[:, None] + sigma2[:, None] / n)
    mu = precision @ means / precision.sum(1)
    between = (np.log(precision) - precision * (means - mu[:, None]) ** 2).sum(1)
    log_weights = (
        between - np.log(precision.sum(1)) - (len(y) - len(n)) * np.log(sigma2) - within / sigma2
    ) / 2
    show(
        "groups",
        log_weights + inv_gamma(tau2, 2, 1) + inv_gamma(sigma2, 2, 1),
        {
            "mu": mu,
            "tau2": tau2,
            "sigma2": sigma2,
            "theta[1]": mu + tau2 * precision[:, 0] * (means[0] - mu),
        },
    )


def probit() -> None:
    x, y = arrays("pima.json", "X", "y")
    knots = np.linspace(-30, 30, 60001)
    log_cdf = np.log([math.erfc(-knot / math.sqrt(2)) / 2 for knot in knots])

    def log_density(beta: Array) -> Array:
        likelihood = np.interp(beta @ x.T * (2 * y - 1), knots, log_cdf).sum(1)
        return np.asarray(likelihood - (beta**2).sum(1) / 200)

    beta, log_weights = importance(log_density, np.zeros(x.shape[1]), np.full(x.shape[1], 0.25))
    show("probit", log_weights, {f"beta[{j + 1}]": beta[:, j] for j in range(3)})


def mixture() -> None:
    """Over the mode with mu[1] < mu[2], in logit(w[1]), mu and log(tau)."""
    y, repeats = np.unique(column("faithful.csv"), return_counts=True)

    def log_density(points: Array) -> Array:
        logit, low, high, log_tau = points.T[:, :, None]
        log_w, tau = -np.log1p(np.exp(-logit)), np.exp(log_tau)
        terms = np.logaddexp(
            log_w - tau * (y - low) ** 2 / 2, log_w - logit - tau * (y - high) ** 2 / 2
        )
        prior = 2 * log_w - logit - 1e-4 * (low**2 + high**2) / 2 + log_tau - tau
        return np.asarray((terms + log_tau / 2) @ repeats + prior[:, 0])

    points, log_weights = importance(
        log_density, np.array([-0.5, 55, 80, -3.5]), np.array([0.2, 1, 1, 0.2])
    )
    show(
        "mixture",
        log_weights,
        {
            "w[1]": 1 / (1 + np.exp(-points[:, 0])),
            "mu[1]": points[:, 1],
            "mu[2]": points[:, 2],
            "sigma": np.exp(-points[:, 3] / 2),
        },
    )


def ising() -> None:
    spins = np.array(list(itertools.product([-1.0, 1.0], repeat=16))).reshape(-1, 4, 4)
    bonds = (spins * (np.roll(spins, 1, 1) + np.roll(spins, 1, 2))).sum((1, 2))
    show("ising", 0.3 * bonds, {"magnetisation": np.abs(spins.mean((1, 2)))})


def lda() -> None:
    documents, words = (
        np.eye(3)[np.repeat([0, 1, 2], 4)],
        np.eye(4)[[0, 0, 1, 0, 2, 3, 3, 2, 0, 1, 2, 3]],
    )
    z = np.array(list(itertools.product([0.0, 1.0], repeat=12)))
    lgamma = np.vectorize(math.lgamma)
    log_weights = np.zeros(len(z))
    for topic in (z, 1 - z):
        log_weights += lgamma(topic @ documents + 0.5).sum(1) + lgamma(topic @ words + 0.3).sum(1)
        log_weights -= lgamma(topic.sum(1) + 4 * 0.3)
    show(
        "lda",
        log_weights,
        {
            "same_1_2": z[:, 0] == z[:, 1],
            "same_1_5": z[:, 0] == z[:, 4],
            "largest": np.maximum(z.sum(1), 12 - z.sum(1)),
        },
    )


def spike_slab() -> None:
    x, y = arrays("crime.json", "X", "y")
    (sigma2,) = grid((0.02, 5))
    used = np.array(list(itertools.product([0.0, 1.0], repeat=x.shape[1])))
    count = used.sum(1)
    log_weights = []
    for chosen, size in zip(used, count):
        spectrum, axes = np.linalg.eigh(0.1 * (x * chosen) @ x.T)
        variances = sigma2[:, None] + spectrum
        log_weights.append(
            math.lgamma(1 + size)
            + math.lgamma(1 + len(chosen) - size)
            + inv_gamma(sigma2, 1, 0.1)
            - (np.log(variances) + (y @ axes) ** 2 / variances).sum(1) / 2
        )
    by_subset = {
        "share": (1 + count) / (2 + x.shape[1]),
        "used[1]": used[:, 0],
        "used[2]": used[:, 1],
    }
    show(
        "spike_slab",
        np.concatenate(log_weights),
        {
            "sigma2": np.tile(sigma2, len(used)),
            **{name: np.repeat(value, len(sigma2)) for name, value in by_subset.items()},
        },
    )


def gaussian_process() -> None:
    """Quadrature over the three logs. For each range, the kernel's eigenvectors serve them all."""
    y = np.sqrt(column("sunspots.csv")) - 8
    year = np.arange(1965.0, 1989.0)
    height, noise = (
        axis.ravel() for axis in np.meshgrid(np.geomspace(0.1, 50, 90), np.geomspace(0.05, 6, 90))
    )
    ranges = np.geomspace(0.2, 100, 160)
    log_weights, curves = [], []
    for each in ranges:
        values, axes = np.linalg.eigh(np.exp(-((np.subtract.outer(year, year) / each) ** 2) / 2))
        variances = np.outer(height**2, values) + noise[:, None] ** 2
        prior = (math.log(each) - 1) ** 2 + (np.log(height) - 1) ** 2 + np.log(noise) ** 2
        log_weights.append(-(prior + (np.log(variances) + (y @ axes) ** 2 / variances).sum(1)) / 2)
        to = np.exp(-(((year - 1989) / each) ** 2) / 2) @ axes
        curves.append(8 + height**2 * (to * (y @ axes) / variances).sum(1))
    show(
        "gaussian_process",
        np.concatenate(log_weights),
        {
            "range": np.repeat(ranges, len(height)),
            "height": np.tile(height, len(ranges)),
            "noise": np.tile(noise, len(ranges)),
            "in_1989": np.concatenate(curves),
        },
    )


def spatial() -> None:
    """Quadrature over both variances. Along the Laplacian's eigenvectors the data are independent;
    the first is constant, and has a flat prior."""
    y, income = arrays("columbus.json", "crime", "income")
    x = income - income.mean()
    laplacian = np.zeros((len(y), len(y)))
    for i, row in enumerate(json.loads((MODELS / "columbus.json").read_text())["neighbour"]):
        laplacian[i, np.array(row) - 1] = -1
        laplacian[i, i] = len(row)
    values, axes = np.linalg.eigh(laplacian)
    values, axes = values[1:], axes[:, 1:]
    noise_var, spatial_var = grid((1, 1000), (5, 5000))
    smooth = spatial_var[:, None] / values
    weights = 1 / (noise_var[:, None] + smooth)
    xs, ys = x @ axes, y @ axes
    precision = weights @ xs**2
    slope = weights @ (xs * ys) / precision
    residuals = ys - np.outer(slope, xs)
    show(
        "spatial",
        inv_gamma(noise_var, 2, 50)
        + inv_gamma(spatial_var, 2, 200)
        + ((np.log(weights) - weights * residuals**2).sum(1) - np.log(precision)) / 2,
        {
            "slope": slope,
            "noise_var": noise_var,
            "spatial_var": spatial_var,
            "effect[1]": y.mean() + (smooth * weights * residuals) @ axes[0],
        },
    )


def ordinal() -> None:
    """Quadrature over the three coefficients and the cut point, with no latents."""
    rows = np.loadtxt(MODELS / "exercise.csv", str, delimiter=",", skiprows=1)
    ends = [(0.4, 2.2), (-0.9, 1.2), (-0.6, 0.3), (0.6, 2.2)]
    *beta, top = (axis.ravel() for axis in np.meshgrid(*(np.linspace(*end, 19) for end in ends)))
    cdf = np.vectorize(lambda z: math.erfc(-z / math.sqrt(2)) / 2)
    log_weights = -np.sum(np.square(beta), axis=0) / 200
    for (answer, sex, pulse), count in zip(*np.unique(rows, axis=0, return_counts=True)):
        eta = beta[0] + beta[1] * (sex == "Male") + beta[2] * (float(pulse) - 75) / 10
        if answer == "Some":
            log_weights += count * np.log(cdf(top - eta) - cdf(-eta))
        else:
            log_weights += count * np.log(cdf(-eta if answer == "None" else eta - top))
    show("ordinal", log_weights, {"top": top, **{f"beta[{j + 1}]": b for j, b in enumerate(beta)}})


def arma() -> None:
    """Quadrature over mu, phi and theta, with the variance integrated out."""
    y = column("huron.csv")
    phi, theta = (
        axis.ravel()[:, None] for axis in np.meshgrid(*[np.arange(-0.9975, 1, 0.005)] * 2)
    )
    mu = np.linspace(559, 599, 201)
    # Each error is a - mu * b.
    a = b = aa = ab = bb = np.zeros_like(phi)
    for last, level in itertools.pairwise(y):
        a, b = level - phi * last - theta * a, 1 - phi - theta * b
        aa, ab, bb = aa + a * a, ab + a * b, bb + b * b
    shape, scale = 2 + (len(y) - 1) / 2, 1 + (aa - 2 * mu * ab + mu**2 * bb) / 2
    first = mu + phi * (y[-1] - mu) + theta * (a - mu * b)
    values = {"mu": mu, "phi": phi, "theta": theta, "sigma2": scale / (shape - 1)}
    values |= {"ahead[1]": first, "ahead[5]": mu + phi**4 * (first - mu)}
    show(
        "arma",
        -shape * np.log(scale) - (mu - 579) ** 2 / 50,
        {name: np.broadcast_to(value, scale.shape) for name, value in values.items()},
    )


if __name__ == "__main__":
    for derive in (
        trivariate,
        gamma_normal,
        nile,
        change_point,
        groups,
        probit,
        mixture,
        ising,
        lda,
        spike_slab,
        gaussian_process,
        spatial,
        ordinal,
        arma,
    ):
        derive()
