\name{gmrun_fit}
\alias{gmrun_fit}
\alias{as.array.gmrun_fit}
\alias{print.gmrun_fit}
\alias{summary.gmrun_fit}
\alias{as_draws.gmrun_fit}
\alias{as.mcmc.list.gmrun_fit}
\alias{loo.gmrun_fit}
\title{The Result of a Run}
\description{
What \code{\link{gmrun}} returns. \code{posterior::as_draws_array} and its kin,
\code{coda::as.mcmc.list} and \code{loo::loo} take it as it is.
}
\details{
\code{loo::loo(fit, variable = "log_lik")} needs a monitored variable that holds the log
likelihood of each observation. Its other arguments go to the \pkg{loo} package.
}
\value{
\item{draws}{an array (iteration, chain, element), which \code{as.array} returns.}
\item{summary}{a data frame with a row for each element, which \code{summary} returns.}
\item{info}{the other keys of the program's JSON summary, such as \code{levels}.}
}
