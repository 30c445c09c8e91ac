#!/usr/bin/env Rscript
# Draws from a tilted Dirichlet with JAGS, and writes the draws as CSV.
#
#   Rscript tilted_jags.R ALPHA,ALPHA,... selection|exp-selection SIGMA DRAWS OUT.csv
#
# It prints one JSON line. cpu_seconds covers adapting and sampling; starting R and writing the file are left out.

suppressMessages(library(rjags))

#' @param alpha numeric vector
#' @param tilt character, "selection" or "exp-selection"
#' @param sigma numeric
#' @param draws integer
#' @return a matrix with a row for each draw
sample_tilted <- function(alpha, tilt, sigma, draws) {
  # An observed Poisson zero with mean c - log g multiplies the density by g.
  log_g <- if (tilt == "selection") "log(1 + sigma * h)" else "sigma * h"
  text <- sprintf("model {
    for (i in 1:m) { x[i] ~ dgamma(alpha[i], 1) }
    p <- x / sum(x)
    h <- inprod(p, p)
    zero ~ dpois(abs(sigma) + 1 - %s)
  }", log_g)
  model <- jags.model(textConnection(text), list(m = length(alpha), alpha = alpha, sigma = sigma, zero = 0),
                      list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 1), n.adapt = 1000, quiet = TRUE)
  t(jags.samples(model, "p", draws, progress.bar = "none")$p[, , 1])
}

args <- commandArgs(TRUE)
used <- system.time(p <- sample_tilted(as.numeric(strsplit(args[1], ",")[[1]]), args[2], as.numeric(args[3]), as.integer(args[4])))
colnames(p) <- paste0("p", seq_len(ncol(p)))
write.csv(signif(p, 7), args[5], row.names = FALSE, quote = FALSE)
cat(sprintf('{"cpu_seconds": %g}\n', used[["user.self"]] + used[["sys.self"]]))
