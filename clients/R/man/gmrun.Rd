\name{gmrun}
\alias{gmrun}
\alias{gmrun_run}
\title{Run a Model}
\description{
Runs the \command{gmrun} program, which is named by the environment variable \env{GMRUN} or found
on the path. \code{gmrun} samples; \code{gmrun_run} also takes the modes that give no draws, such
as \code{derive = TRUE}.
}
\usage{
gmrun(model, data = NULL, ..., init = NULL)
gmrun_run(model, data = NULL, ..., init = NULL)
}
\arguments{
\item{model}{the path or the text of a model, in the \file{.gm} or the BUGS language.}
\item{data}{a named list, a data frame, a path, or an unnamed list of these. A factor keeps the
  order of its levels.}
\item{...}{options of the program, with \code{_} for \code{-}: \code{draws = 500},
  \code{no_check = TRUE}, \code{set = list(K = 3)}. A vector is joined with commas, and an
  unnamed list repeats the option.}
\item{init}{starts, in the forms of \code{data}: one for all chains, or one for each.}
}
\details{
The program's errors, warnings and notes are signalled as conditions of the classes
\code{gmrun_error}, \code{gmrun_warning} and \code{gmrun_message}. The draws depend on the option
\code{seed}, and not on \code{set.seed}.
}
\value{A \code{\link{gmrun_fit}}; from \code{gmrun_run}, the lines that the program prints.}
\examples{
if (nzchar(Sys.getenv("GMRUN")) || nzchar(Sys.which("gmrun"))) {
  gmrun("model { p ~ dbeta(1, 1); k ~ dbin(p, 10) }", data = list(k = 7))
}
}
