# Builds gmrun's command, runs it, and turns its messages into conditions.

# Options that would take the draws or the summary away from gmrun().
not_for_fits <- c("output", "summary", "table", "check", "compare", "derive", "exact", "explain",
                  "simulate")
# The outputs are whole, but --until-ess did not reach its goal.
short_of_goal <- 3

gmrun <- function(model, data = NULL, ..., init = NULL) {
  options <- list(...)
  for (name in intersect(names(options), not_for_fits))
    stop("gmrun() gives draws and their summary; for ", name, ", call gmrun_run()", call. = FALSE)
  with_scratch(function(scratch) {
    files <- list(output = file.path(scratch, "draws.npy"),
                  summary = file.path(scratch, "summary.json"))
    call_program(scratch, model, data, init, c(options, files))
    read_fit(files$output, files$summary)
  })
}

gmrun_run <- function(model, data = NULL, ..., init = NULL) {
  with_scratch(function(scratch) call_program(scratch, model, data, init, list(...)))
}

with_scratch <- function(work) {
  scratch <- tempfile("gmrun-", tempdir(check = TRUE))
  dir.create(scratch)
  on.exit(unlink(scratch, recursive = TRUE))
  work(scratch)
}

signal <- function(how, kind, text) {
  how(structure(list(message = text, call = NULL),
                class = c(paste0("gmrun_", kind), kind, "condition")))
}

find_program <- function() {
  name <- Sys.getenv("GMRUN")
  if (!nzchar(name)) name <- "gmrun"
  found <- Sys.which(path.expand(name))
  if (!nzchar(found))
    signal(stop, "error",
           paste0("cannot find the program ", name, ": put it on PATH, or its path in GMRUN"))
  found
}

write_text <- function(lines, path) {
  writeLines(enc2utf8(lines), path, useBytes = TRUE)
  path
}

model_path <- function(scratch, model) {
  if (!is.character(model) || !length(model))
    stop("the model must be a path, or the model's text", call. = FALSE)
  is_text <- length(model) > 1 || grepl("\n", model) || grepl(".~", model) && !file.exists(model)
  # With no suffix, the text decides the language.
  if (is_text) write_text(model, file.path(scratch, "model")) else path.expand(model)
}

file_words <- function(scratch, option, sources) {
  if (is.list(sources) && !is.null(names(sources))) sources <- list(sources)
  vapply(seq_along(sources), function(number) {
    source <- sources[[number]]
    path <- if (is.list(source)) {
      write_text(dump_lines(source), file.path(scratch, paste0(option, number, ".R")))
    } else if (is.character(source) && length(source) == 1) {
      path.expand(source)
    } else {
      stop(option, " takes a named list, a data frame, a path, or a list of these", call. = FALSE)
    }
    paste0("--", option, "=", path)
  }, "")
}

# The shortest of 15 and 17 digits that reads back as the same double.
number_text <- function(value) {
  short <- sprintf("%.15g", as.double(value))
  ifelse(is.na(value) | suppressWarnings(as.double(short)) == value, short, sprintf("%.17g", value))
}

# jsonlite would round to 15 digits.
json_text <- function(value) {
  if (length(dim(value)) > 1) value <- asplit(value, 1)
  if (!is.list(value) && length(value) == 1 && is.null(dim(value))) return(number_text(value))
  cells <- if (is.list(value)) vapply(lapply(value, as.array), json_text, "") else json_cells(value)
  paste0("[", paste(cells, collapse = ","), "]")
}

json_cells <- function(value) {
  if (!is.numeric(value) && !is.logical(value)) return(quoted(as.character(value)))
  ifelse(is.finite(value), number_text(value), quoted(number_text(value)))
}

option_words <- function(name, value) {
  option <- paste0("--", chartr("_.", "--", name))
  if (is.null(value) || isFALSE(value)) return(NULL)
  if (isTRUE(value)) return(option)
  if (name == "set" && !is.null(names(value)))
    return(paste0(option, "=", names(value), "=", vapply(value, json_text, "")))
  if (is.list(value)) return(unlist(lapply(value, option_words, name = name)))
  if (is.numeric(value)) value <- number_text(value)
  paste0(option, "=", paste(value, collapse = ","))
}

call_program <- function(scratch, model, data, init, options) {
  if (sum(nzchar(names(options))) < length(options))
    stop("every option needs a name, as in draws = 500", call. = FALSE)
  words <- c(file_words(scratch, "data", data), file_words(scratch, "init", init),
             unlist(Map(option_words, names(options), options)), "--", model_path(scratch, model))
  printed <- file.path(scratch, "stdout")
  said <- file.path(scratch, "stderr")
  status <- system2(find_program(), shQuote(words), stdout = printed, stderr = said)
  lines <- readLines(said, encoding = "UTF-8")
  lines <- gsub(file.path(scratch, "model:"), "model:", lines, fixed = TRUE, useBytes = TRUE)
  lines <- iconv(lines, "UTF-8", "UTF-8", sub = "?")
  if (!status %in% c(0, short_of_goal)) {
    if (!length(lines)) lines <- paste("gmrun ended with status", status)
    signal(stop, "error", paste(lines, collapse = "\n"))
  }
  # A message's excerpt and help are indented.
  for (part in split(lines, cumsum(grepl("^\\S", lines)))) {
    text <- sub("^gmrun: (warning|note): ", "", paste(part, collapse = "\n"))
    if (grepl(": (warning|error): ", part[1])) signal(warning, "warning", text)
    else signal(message, "message", paste0(text, "\n"))
  }
  readLines(printed, encoding = "UTF-8")
}
