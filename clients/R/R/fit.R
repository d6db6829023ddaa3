# The result of a run, and its forms for other packages.

# A .npy file of doubles shaped (chain, draw, element), as an array (draw, chain, element).
read_draws <- function(path) {
  names <- readLines(paste0(path, ".names"), encoding = "UTF-8")
  input <- file(path, "rb")
  on.exit(close(input))
  readBin(input, "raw", 8) # the magic string and the version
  size <- readBin(input, "integer", size = 2, signed = FALSE, endian = "little")
  header <- rawToChar(readBin(input, "raw", size))
  shape <- as.numeric(strsplit(sub(".*\\((.*)\\).*", "\\1", header), ",")[[1]])
  endian <- if (grepl(">f8", header, fixed = TRUE)) "big" else "little"
  values <- readBin(input, "double", prod(shape), endian = endian)
  dim(values) <- rev(shape)
  draws <- aperm(values, c(2, 3, 1))
  dimnames(draws) <- list(iteration = NULL, chain = NULL, variable = names)
  draws
}

read_fit <- function(draws, summary) {
  info <- jsonlite::read_json(summary, simplifyVector = TRUE)
  rows <- info$variables
  info$variables <- NULL
  # A column that is null throughout is read as logical.
  rows[] <- lapply(rows, function(x) if (is.logical(x) && all(is.na(x))) as.double(x) else x)
  structure(list(draws = read_draws(draws), summary = rows, info = info), class = "gmrun_fit")
}

as.array.gmrun_fit <- function(x, ...) x$draws

summary.gmrun_fit <- function(object, ...) object$summary

print.gmrun_fit <- function(x, rows = 20, digits = 4, ...) {
  cat(ncol(x$draws), "chains of", nrow(x$draws), "draws\n")
  print(utils::head(x$summary, rows), digits = digits, row.names = FALSE, ...)
  if (nrow(x$summary) > rows) cat("and", nrow(x$summary) - rows, "more in summary()\n")
  invisible(x)
}

as_draws.gmrun_fit <- function(x, ...) posterior::as_draws_array(x$draws)

as.mcmc.list.gmrun_fit <- function(x, ...) {
  coda::mcmc.list(lapply(seq_len(ncol(x$draws)), function(chain) {
    draws <- matrix(x$draws[, chain, ], nrow(x$draws), dimnames = list(NULL, dimnames(x$draws)[[3]]))
    coda::mcmc(draws, start = x$info$burnin + x$info$thin, thin = x$info$thin)
  }))
}

loo.gmrun_fit <- function(x, variable = "log_lik", r_eff = NULL, ...) {
  wanted <- sub("\\[.*", "", dimnames(x$draws)[[3]]) %in% variable
  if (!any(wanted))
    stop("the fit has no ", variable[1], ": monitor the log likelihood of each observation, ",
         "and give its name as `variable`", call. = FALSE)
  log_lik <- x$draws[, , wanted, drop = FALSE]
  # Scaling each likelihood changes no ESS, and keeps exp() from underflowing.
  if (is.null(r_eff)) r_eff <- loo::relative_eff(exp(sweep(log_lik, 3, apply(log_lik, 3, max))))
  loo::loo(log_lik, r_eff = r_eff, ...)
}
