# The package against the program in $GMRUN. Ends with a count of the tests.
library(gmrun)

passed <- failed <- 0
test <- function(name, code, needs = NULL) {
  if (!all(vapply(needs, requireNamespace, NA, quietly = TRUE)))
    return(cat("skipped: needs the R package", needs, "\n"))
  tryCatch({
    suppressMessages(suppressWarnings(code, "gmrun_warning"), "gmrun_message")
    passed <<- passed + 1
  }, error = function(e) {
    cat("FAIL:", name, "\n", conditionMessage(e), "\n")
    failed <<- failed + 1
  })
}
same <- function(found, wanted) stopifnot(identical(as.double(found), as.double(wanted)))
says <- function(code, pattern) stopifnot(grepl(pattern, tryCatch(code, error = conditionMessage)))

# A run of one draw, in which the `let` called e shows what the program read.
echo <- function(declarations, ...) {
  gmrun(c(declarations, "var real u = 0", "u ~ normal(0, sd = 1)"), ...,
        monitor = "e", chains = 1, draws = 1)
}

# The posterior of mu is normal, with mean sum(y) / (N + 1) = 1.5 and variance 1 / (N + 1) = 1 / 4.
normal <- "
data int N
data real y[N]
var real mu
joint {
  mu ~ normal(0, sd = 1)
  y[i] ~ normal(mu, sd = 1) for i in 1:N
}
let log_lik[i in 1:N] = logpdf(y[i], normal(mu, sd = 1))"
bugs <- "model { mu ~ dnorm(0, 1); for (i in 1:3) { y[i] ~ dnorm(mu, 1) } }"
data <- list(y = 1:3)
counter <- "data int step = 1\nvar int t = 0\nlet minus = -t\nt | t ~ point(t + step)"
counted <- function() {
  gmrun(counter, init = list(list(t = 0), list(t = 100)), chains = 2, draws = 3, burnin = 1,
        thin = 2, set = list(step = 10), no_check = TRUE, monitor = c("t", "minus"),
        quantiles = c(0.1, 90), report = NULL, seed = 1e15)
}
counts <- c(30, 50, 70, 130, 150, 170)

test("files and text in both languages give the posterior", {
  files <- tempfile("a b'", fileext = c(".gm", ".csv"))
  writeLines(normal, files[1])
  write.csv(data, files[2])
  for (given in list(list(normal, data), list(bugs, data), files)) {
    fit <- gmrun(given[[1]], given[[2]], chains = 2, draws = 2000)
    same(dim(as.array(fit)), c(2000, 2, 1))
    stopifnot(abs(mean(fit$draws) - 1.5) < 5 * 0.5 / sqrt(4000),
              abs(summary(fit)$mean - mean(fit$draws)) < 1e-12)
  }
  stopifnot(grepl("mu +1\\.", capture.output(fit)[3]))
})

test("options and starts reach the program", {
  fit <- counted()
  same(fit$draws, c(counts, -counts))
  stopifnot("q0.1" %in% names(summary(fit)), fit$info$seed == 1e15)
  exact <- read.csv(text = gmrun_run(normal, data, exact = TRUE, summary = "csv"))
  stopifnot(abs(exact$sd - 0.5) < 1e-9)
})

test("arrays keep their shape and every digit", {
  x <- array(1e-7 / 1:24, 2:4)
  fit <- echo("data real x[2, 3, 4]\nlet e[i in 1:2, j in 1:3, k in 1:4] = x[i, j, k]", list(x = x))
  same(fit$draws, aperm(x))
  same(fit$draws[, , "e[2,1,3]"], x[2, 1, 3])
})

test("settings keep their shape and every digit", {
  fit <- echo("data real a, m[2, 3], z[2] or NA\nlet e = [a, m[1, 2], is_na(z[1]), max(z[2], -9)]",
              set = list(a = 1 / 3, m = matrix(1:6, 2), z = c(NA, -Inf)))
  same(fit$draws, c(1 / 3, 3, 1, -9))
})

test("missing, infinite, ragged, short and empty data", {
  fit <- echo("data int J, N, M
    data int n[J]
    data real y[j in 1:J, n[j]], one[N], none[M], z[2] or NA, X[2, 2]
    let e = [n[1], n[2], n[3], y[3, 1], N, M, is_na(z[1]), max(z[2], -9), X[1, 2]]",
    list(y = list(1:2, NULL, 5), one = TRUE, none = numeric(), z = c(NA, -Inf),
         X = data.frame(a = 1:2, b = 3:4)))
  same(fit$draws, c(2, 0, 1, 5, 1, 0, 1, -9, 3))
})

test("a data frame with levels", {
  order <- c("z\"\u00e9\\", "unused", "a")
  frame <- data.frame(g = factor(c("a", order[1]), order), site = c("w", "e"), dry.weight = 2:3,
                      day = as.Date(c("2020-01-01", NA)))
  fit <- echo("data int N, J, K
    data int g[N] in 1:J, site[N] in 1:K
    data real dry_weight[N]
    let e = [g[1], g[2], J, site[1], dry_weight[2]]", frame)
  same(fit$draws, c(3, 1, 3, 2, 3))
  stopifnot(identical(fit$info$levels$g, order))
})

test("posterior takes the fit", needs = "posterior", {
  draws <- posterior::as_draws_array(counted())
  same(posterior::extract_variable_matrix(draws, "minus"), -counts)
  same(posterior::as_draws_df(counted())$.chain, rep(1:2, each = 3))
})

test("coda takes the fit", needs = "coda", {
  chains <- coda::as.mcmc.list(counted())
  same(chains[[2]][, "t"], counts[4:6])
  same(time(chains[[1]]), c(3, 5, 7))
})

test("loo takes the fit", needs = "loo", {
  # Given the other two, y[i] is normal with mean (6 - y[i]) / 3 and variance 4 / 3.
  exact <- dnorm(data$y, (6 - data$y) / 3, sqrt(4 / 3), log = TRUE)
  found <- loo::loo(gmrun(normal, data, monitor = c("mu", "log_lik")))
  stopifnot(abs(found$pointwise[, "elpd_loo"] - exact) < 0.05)
  says(loo::loo(counted()), "has no log_lik")
})

test("errors and warnings are conditions", {
  error <- tryCatch(gmrun("var real x = 0\nx ~ nrmal(0, sd = 1)"), gmrun_error = conditionMessage)
  stopifnot(grepl("^model:2:\\d+: error: .*nrmal", error))
  warning <- tryCatch(gmrun(counter, draws = 100, no_check = TRUE), gmrun_warning = conditionMessage)
  stopifnot(grepl("^the chains disagree[^\n]*\n +help: [^\n]*$", warning))
  says(gmrun("absent.gm"), "absent.gm")
  says(gmrun(counter, no_such = 1), "--no-such")
  says(gmrun(counter, output = "d.csv"), "gmrun_run")
  says(gmrun(normal, list(1:3)), "named list")
  says(gmrun(normal, list(y = mean)), "cannot pass y")
  says(gmrun(normal, data, 500), "needs a name")
  Sys.setenv(GMRUN = tempfile())
  says(gmrun(counter), "cannot find the program")
})

cat(passed, "passed,", failed, "failed\n")
quit(status = failed > 0)
