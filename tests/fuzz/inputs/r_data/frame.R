structure(list(y = c(1, 2), g = c("a", "b")), class = "data.frame", row.names = c(NA, -2L))
