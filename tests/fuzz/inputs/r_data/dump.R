N <- 2L
"y" <- c(a = 1.5, NA_real_, -Inf, 0x1p3, as.integer(3:1), TRUE)
X <- structure(1:6, dim = 2:3, dimnames = list(NULL, c("a", 'b', "c\"")))
g <- structure(c(2L, NA, 1L), levels = c("low", "high"), class = "factor")
.RNG.seed <- 1 # ignored
