# Writes data in the form of dump(). dump() itself is slow, and keeps classes that gmrun refuses.

dump_lines <- function(values) {
  if (is.null(names(values)) || !all(nzchar(names(values))))
    stop("every member of a list of data or starts needs a name", call. = FALSE)
  paste(quoted(names(values)), "<-", mapply(dump_value, values, names(values)))
}

quoted <- function(text) {
  escaped <- gsub("\n", "\\n", gsub('(["\\\\])', "\\\\\\1", enc2utf8(text)), fixed = TRUE)
  ifelse(is.na(text), "NA", paste0('"', escaped, '"'))
}

dump_cells <- function(value) {
  if (!length(value)) return("numeric(0)")
  numbers <- is.numeric(value) || is.logical(value)
  cells <- if (numbers) sprintf("%.17g", as.double(value)) else quoted(as.character(value))
  paste0("c(", paste(cells, collapse = ","), ")")
}

dump_value <- function(value, name) {
  if (is.data.frame(value) || isS4(value)) value <- as.matrix(value)
  if (inherits(value, "POSIXlt")) value <- format(value)
  if (is.list(value) && all(vapply(value, is_row, NA)))
    return(paste0("list(", paste(vapply(value, dump_cells, ""), collapse = ","), ")"))
  if (!is.null(value) && !is.atomic(value) || is.complex(value))
    stop("cannot pass ", name, " to gmrun: give numbers, text, a factor, or a list of rows",
         call. = FALSE)
  if (is.factor(value))
    return(sprintf('structure(%s, levels = %s, class = "factor")',
                   dump_cells(as.integer(value)), dump_cells(levels(value))))
  if (is.null(dim(value))) return(dump_cells(value))
  sprintf("structure(%s, dim = %s)", dump_cells(value), dump_cells(dim(value)))
}

is_row <- function(value) {
  is.null(value) || (is.numeric(value) || is.logical(value)) && length(dim(value)) < 2
}
