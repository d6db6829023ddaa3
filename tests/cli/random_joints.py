"""Seeded random joint models. Each is grown upwards from its data: a parameter is a constant, a
variable that exists, a new one, or a formula of such."""

import random
import re
from dataclasses import dataclass, field

HEAD = """data int N = 5, J = 3, K = 2
data int g[N] in 1:J = [2, 1, 2, 2, 1], on[N] = [1, 0, 1, 1, 0], n[J] = [2, 1, 3]
data real x[N] = [-0.7, 0.4, 0, 1.1, -0.2], t[N] = [0.5, 1, 2, 0.8, 1.3], u[J] = [0.6, -0.5, 1]
data real X[N, K] = columns(1, x), S[K, K] = [[1, 0.3], [0.3, 0.8]]
let line(a, b, at) = a + b * at
let half(s) = normal(0, sd = s) within(0, inf)
"""

# In a form, {kind} is a term of that kind. One that starts with "!" has tails too heavy for a parent.
# One that stands several times is the more likely.
LAWS = {
    "real": [
        *["normal({real}, sd = {positive})", "normal({real}, prec = {positive})",
          "normal({real}, var = {positive})", "normal({real}, sd = 1.5)"] * 3,
        "student_t(9, {real}, {positive})", "laplace({real}, {positive})", "logistic({real}, 0.6)",
        "normal({real}, sd = 1) within(-1, 2)", "normal(0, prec = {positive}) within({real}, inf)",
        "normal({real}, sd = 2) within(-inf, {positive})", "uniform(-{positive}, {positive})",
        "uniform(-2, 2)", "{real} + {positive} * normal(0, sd = 1)", "{real} - 2 * normal({real}, sd = 1)",
        "normal({real}, var = {positive}) / 2", "{real} + exponential(rate = {positive})",
        "if {bit} then normal({real}, sd = 1) else normal({real}, prec = {positive})",
        "if {bit} == 0 then laplace({real}, 1) else normal({real}, sd = 1)",
        "!cauchy({real}, {positive})", "!student_t({positive}, {real}, 1)", "!noncentral_t(5, 1) + {real}"],
    "positive": [
        *["gamma(4, rate = 3)", "gamma(3, rate = {positive})", "inv_gamma(5, scale = 4)"] * 3,
        "gamma(2 + {positive}, scale = {positive})", "inv_gamma(6, scale = 4 * {positive})",
        "lognormal({real} / 4, sd = 0.4)", "lognormal(0, prec = 5 + {positive})", "uniform(0.3, 3)",
        "uniform(0.2, 1 + {positive})", "chi_square(4) / 4", "5 / chi_square(7)",
        "root_inv_gamma(4, scale = {positive})", "gamma(3, rate = 2) within(0.5, 4)",
        "gamma(3, rate = {positive}) within(0.3, inf)", "normal(1, sd = 1) within(0.2, inf)",
        "weibull(3, scale = {positive})", "weibull(3, scale = {positive}^(-1 / 3))",
        "pareto(4 + {positive}, min = 0.7)", "inv_gaussian({positive}, 6)", "gig(1, 3, 2 + {positive})",
        "gen_gamma(2, {positive}, 2)", "0.5 + exponential(rate = 2)", "{positive} * gamma(5, rate = 5)",
        "!exponential(rate = {positive})", "!exponential(mean = {positive})", "!half({positive})",
        "!gamma({positive}, rate = {positive})", "!lognormal({real}, var = {positive})",
        "!lognormal({real}, sd = {positive})", "!pareto({positive}, min = {positive})",
        "!weibull(1 + {positive}, scale = 2)", "!chi_square(1 + {positive})", "!f(4, 3 + {positive})",
        "!inv_gaussian(1, {positive})", "!{positive} * noncentral_chi_square(3, 1)",
        "!uniform(0, {positive})", "!inv_gamma(3, scale = {positive})",
        "!if {bit} then exponential(rate = {positive}) else pareto({positive}, min = 0.5)", "!laplace(1, {positive}) within(0, inf)"],
    "share": [*["beta(2, 3)"] * 4, "uniform(0, 1)", "uniform(0.1, 0.8)", "beta(1 + {positive}, 2)",
              "beta(2, 2) within(0.2, 1)", "beta(1 + 4 * {share}, 2 + {positive})", "uniform(0, {share})"],
    "bit": [*["bernoulli({share})"] * 3, "bernoulli(logit = {real})", "bernoulli({bit} * {share})"],
    "label": [*["categorical({simplex})"] * 4, "uniform(1, J)", "categorical([1, {positive}, 2])",
              "categorical(log = [0, {real}, 0.3])", "1 + binomial(2, {share})"],
    "count": [
        *["poisson({positive})", "binomial(4, {share})"] * 3, "binomial({count}, {share})",
        "binomial(3, logit = {real})", "negative_binomial({positive}, 0.6)", "uniform(0, 4)",
        "beta_binomial(4, {positive}, 2)", "poisson({positive}) within(1, 6)", "{bit} + poisson({positive})",
        "if {bit} then poisson({positive}) else point(0)", "poisson({bit} * {positive})",
        "hypergeometric(4, 3, 3, {positive})", "uniform(0, 1 + {count})", "dice_sum(2, 2)",
        "!geometric({share})", "!negative_binomial(2, {share})"],
    "simplex": [*["dirichlet([1.5, 2, 1])"] * 3, "dirichlet([1 + {positive} for k in 1:J])",
                "dirichlet(1 + 3 * {simplex})"],
    "counts": ["multinomial(4, {simplex})", "multinomial(3, [1, {positive}, 2])"],
    "vector": [*["mvnormal({vector}, prec = {matrix})", "mvnormal({vector}, cov = {matrix})"] * 3,
               "mvnormal(info = {vector}, prec = S)", "mv_student_t(9, {vector}, scale = {matrix})"],
    "matrix": [*["wishart(6, scale = S / 5)", "inv_wishart(8, scale = 5 * S)"] * 2,
               "wishart(6, scale = {matrix} / 6)", "inv_wishart(8, scale = 5 * {matrix})"],
}

FORMULAS: dict[str, list[str]] = {
    "real": ["{real} + {real}", "{real} + {real} * {covariate}", "line({real}, {real}, {covariate})",
             "{real} * {real} / 2", "{real} - {real} / 2", "{bit} * {real}", "log({positive})", "sin({real})",
             "(if {bit} then {real} else {real})", "(if {covariate} > 0 then {real} else 0.5)",
             "dot({row}, {vector})", "{row} @ {vector}", "({vector})[2]", "{positive}", "{share}", "{count} / 3",
             "{mean}", "{mean}", "{real} / {positive}", "({matrix})[1, 2]", "({counts})[1] / 2",
             "(if {real} > 0 then 1 else -1)", "max({real}, 0)"],
    "positive": ["{positive} * {exposure}", "{positive} * {positive}", "1 / {positive}", "sqrt({positive})",
                 "1 / sqrt({positive})", "{positive}^2", "{positive}^-2", "{positive} + {positive}",
                 "exp({real} / 4)", "{positive} / {exposure}", "(if {bit} then {positive} else 2)",
                 "0.5 + {share}", "1 + {count}", "({matrix})[1, 1]", "2 * {share}", "{positive}^{exposure}"],
    "share": ["inv_logit({real})", "1 - {share}", "{share} * {share}", "cdf({real} / 3, normal(0, sd = 1))",
              "(if {bit} then {share} else 0.3)", "({simplex})[2]", "{share} / 2", "1 / (1 + {positive})"],
    "bit": ["1 - {bit}", "{bit} * {bit}", "({label} == 2)", "({count} > 1)"],
    "label": ["1 + {bit}"],
    "count": ["{count} + {bit}", "2 + {count}"],
    "simplex": ["[{share}, 0.5, 0.2] / 2"],
    "counts": [],
    "vector": ["[{real}, {real}]", "{vector} + {vector}", "S @ {vector}", "{real} * {row}", "{vector} / 2"],
    "matrix": ["{positive} * {matrix}", "{matrix} / {positive}", "inverse({matrix})", "{matrix} + S",
               "diag([{positive}, 1])", "{positive} * identity(K)"],
}

# Two models in three do without these, so that long chains of conjugate steps are common.
NOT_CONJUGATE = re.compile(r"student_t|logi|cauchy|noncentral|gig|gen_gamma|\bf\(|hyperg|beta_binom|sin\(|max\(|exp\(|cdf"
                           r"|\}\) within|within\(\{|half|log =|\d \+ \{positive|\+ S|\(\{matrix\}\)\[")

CONSTANTS = {"real": ["0", "0.5", "-1"], "positive": ["1", "2", "0.7"], "share": ["0.4"], "bit": ["1"],
             "label": ["2"], "count": ["3"], "simplex": ["[0.2, 0.5, 0.3]"], "counts": ["[1, 0, 2]"],
             "vector": ["[0, 0.5]"], "matrix": ["S"]}
OF_DATA = {"covariate": {"i": "x[i]", "j": "u[j]", "": "0.8"}, "row": {"i": "X[i, :]", "j": "S[1, :]", "": "S[2, :]"},
           "exposure": {"i": "t[i]", "j": "n[j]", "": "1.5"}}
OWN_EXTENTS = {"simplex": ["J"], "counts": ["J"], "vector": ["K"], "matrix": ["K", "K"]}
EXTENTS: dict[str, list[str]] = {"i": ["N"], "j": ["J"], "": [], "r": ["j in 1:J", "n[j]"]}
INTS = ("bit", "label", "count", "counts")


@dataclass
class Node:
    """A variable. `index` is what it runs over: i, j, nothing, or for "r" the ragged rows."""

    name: str
    kind: str
    index: str
    lines: list[str] = field(default_factory=list)
    bounds: str = ""

    def at(self, *indices: str) -> str:
        subscripts = [index for index in indices if index]
        if not subscripts:
            return self.name
        return f"{self.name}[{', '.join(subscripts + [':'] * len(OWN_EXTENTS.get(self.kind, [])))}]"

    def declaration(self, word: str) -> str:
        extents = ", ".join(EXTENTS[self.index] + OWN_EXTENTS.get(self.kind, []))
        kind = "int" if self.kind in INTS else "real"
        return f"{word} {kind} {self.name}{f'[{extents}]' if extents else ''}{self.bounds}"


class Joint:
    """The `leaves` are the variables that no other reads."""

    def __init__(self, seed: int):
        self.random = random.Random(seed)
        self.parents: list[Node] = []
        self.indicators: list[Node] = []
        self.lets: list[str] = []
        self.is_conjugate = seed % 3 > 0
        self.names, self.room = 0, self.random.randint(2, 6)
        self.leaves = [self.node(self.random.choice([*LAWS, "real", "real", "positive", "count"]),
                                 self.random.choice(["i", "i", "i", "j", "r", ""]), 0)
                       for _ in range(self.random.choice([1, 1, 2]))]

    def chance(self, p: float) -> bool:
        return self.random.random() < p

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def fill(self, form: str, index: str, depth: int) -> str:
        return re.sub(r"\{(\w+)\}", lambda hole: self.term(hole[1], index, depth), form)

    def law(self, kind: str, index: str, depth: int) -> str:
        forms = [form for form in LAWS[kind] if (depth == 0 or form[0] != "!") and (depth or "{" in form)]
        forms = [form for form in forms if not (self.is_conjugate and NOT_CONJUGATE.search(form))]
        return self.fill(self.random.choice(forms).lstrip("!"), index, depth)

    def node(self, kind: str, index: str, depth: int) -> Node:
        node = Node(self.name("v" if depth else "y"), kind, "j" if index == "r" and kind in OWN_EXTENTS else index)
        index = node.index
        if kind == "label" and self.chance(0.7):
            node.bounds = " in 1:J"
        if index == "r":
            node.lines = [f"{node.name}[j, r] ~ {self.law(kind, 'j', depth)}"]
        elif depth and index == "i" and kind in ("real", "bit", "label") and self.chance(0.35):
            self.chain(node, depth)
        elif depth and kind == "real" and self.chance(0.06):
            used = Node(self.name("v"), "bit", index)
            used.lines = [f"{used.at(index)} ~ bernoulli({self.term('share', '', depth + 1)})"]
            self.indicators.append(used)
            slab = self.fill("normal({real}, prec = {positive})", "", depth + 1)
            node.lines = [*used.lines, f"{node.at(index)} ~ if {used.at(index)} then {slab} else point(0)"]
        elif index == "i" and self.chance(0.15):
            parts = self.random.choice([("i in 1:2", "i in 3:N"), ("i in 1:N if on[i]", "i in 1:N if not on[i]")])
            node.lines = [f"{node.at('i')} ~ {self.law(kind, 'i', depth)} for {part}" for part in parts]
        else:
            is_whole = kind not in OWN_EXTENTS and self.chance(0.15)
            node.lines = [f"{node.at('' if is_whole else index)} ~ {self.law(kind, '' if is_whole else index, depth)}"]
        return node

    def chain(self, node: Node, depth: int) -> None:
        first, rest, before = self.random.choice([("1", "2:N", "i - 1"), ("N", "1:N - 1", "i + 1")])
        previous = node.at(before)
        if node.kind == "label":
            law = f"categorical({self.parent('simplex', 'j', depth).at(previous)})"
        elif node.kind == "bit":
            law = self.fill(f"bernoulli(if {previous} then {{share}} else {{share}})", "i", depth)
        else:
            law = self.fill(f"normal({{share}} * {previous}, prec = {{positive}})", "i", depth)
        node.lines = [f"{node.at(first)} ~ {self.law(node.kind, '', depth)}", f"{node.at(f'i in {rest}')} ~ {law}"]

    def parent(self, kind: str, index: str, depth: int) -> Node:
        known = [node for node in self.parents if (node.kind, node.index) == (kind, index)]
        if known and (self.room <= 0 or self.chance(0.5)):
            return self.random.choice(known)
        self.room -= 1
        self.parents.append(self.node(kind, index, depth + 1))
        return self.parents[-1]

    def read(self, kind: str, index: str, depth: int) -> str:
        own = self.random.choice({"i": ["", "j", "j", "i"], "j": ["", "j", "j"], "": ["", "", "", "j"]}[index])
        node = self.parent(kind, own, depth)
        if not own:
            return node.name
        if own == index:
            last = "N" if own == "i" else "J"
            return node.at(self.random.choice([own] * 6 + [f"{last} + 1 - {own}", f"max({own} - 1, 1)", "2"]))
        if self.chance(0.35):
            return node.at(self.parent("label", index, depth).at(index))
        return node.at("g[i]" if index else self.random.choice("123"))

    def let(self, kind: str, index: str, depth: int) -> str:
        node = Node(self.name("w"), kind, index)
        value = self.term(kind, index, depth)
        if index == "i" and kind == "real" and self.chance(0.5):
            step = f"{node.at('i - 1')} / 2 + " if self.chance(0.6) else ""
            self.lets += [f"let {node.name}[1] = 1.0 * {self.term(kind, '', depth)}",
                          f"let {node.name}[i in 2:N] = {step}1.0 * {value}"]
        else:
            self.lets.append(f"let {node.name}{f'[{index} in 1:{EXTENTS[index][0]}]' if index else ''} = {value}")
        return node.at(index)

    def term(self, kind: str, index: str, depth: int) -> str:
        if kind in OF_DATA:
            return OF_DATA[kind][index]
        if kind == "mean":
            name = self.parent("real", "j", depth).name
            return self.random.choice([f"mean({name})", f"sum({name}[1:2])", f"dot(u, {name})",
                                       f"sum({name}[m] for m in 1:J if m != {'g[i]' if index == 'i' else index or 1})"])
        has_own = any(node.kind == kind for node in self.parents)
        if self.chance(0.22 * depth) or (self.room <= 0 and not (has_own and self.chance(0.6))):
            return self.random.choice(CONSTANTS[kind])
        if self.chance(0.12):
            return self.let(kind, index, depth)
        forms = [form for form in FORMULAS[kind] if not (self.is_conjugate and NOT_CONJUGATE.search(form))]
        if forms and self.chance(0.35):
            return f"({self.fill(self.random.choice(forms), index, depth)})"
        return self.read(kind, index, depth)

    def text(self, leaves: list[str] | None = None, lines: list[str] | None = None, after: str = "") -> str:
        """`leaves` declares those, which are otherwise variables. `lines` go into the joint."""
        declarations = [node.declaration("var") for node in self.indicators + self.parents]
        declarations += leaves or [node.declaration("var") for node in self.leaves]
        lines = [line for node in self.leaves + self.parents for line in node.lines] + (lines or [])
        body = "".join(f"  {line}\n" for line in lines)
        return HEAD + "\n".join(declarations + self.lets) + f"\njoint {{\n{body}}}\n{after}\n"

    def statistics(self, nodes: list[Node]) -> str:
        """Monitors of bounded functions: of each element, and of the product of two variables."""
        lets = [f"let s_{node.name} = atan({node.name})\nlet q_{node.name} = 1 / (1 + {node.name}^2)" for node in nodes]
        names = [f"{letter}_{node.name}" for node in nodes for letter in "sq"]
        for first, second in zip(nodes, nodes[1:]):
            means = [f"mean(s_{node.name})" if node.index or node.kind in OWN_EXTENTS else f"s_{node.name}"
                     for node in (first, second)]
            lets.append(f"let p_{first.name} = {' * '.join(means)}")
            names.append(f"p_{first.name}")
        return "\n".join(lets) + f"\nmonitor {', '.join(names)}"
