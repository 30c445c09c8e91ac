# Times a 10 x 10 self-organizing map, trained on the references' events and applied to all events, and prints one
# JSON line. The time excludes starting R and reading the file.
#
#     Rscript panel_kohonen.R FILE CHANNEL...

library(kohonen)

arguments <- commandArgs(trailingOnly = TRUE)
events <- read.csv(arguments[1], check.names = FALSE)
values <- scale(as.matrix(events[arguments[-1]]))
reference_values <- values[events$role == "reference", ]

set.seed(1)
times <- system.time({
  # FlowSOM's default is 10 passes over the events; kohonen's own is 100.
  model <- som(reference_values, grid = somgrid(10, 10), rlen = 10, keep.data = FALSE)
  nodes <- map(model, values)$unit.classif
})
stopifnot(length(nodes) == nrow(values))
cat(sprintf(
  '{"cpu_seconds": %g, "version": "%s"}\n',
  times[["user.self"]] + times[["sys.self"]], packageVersion("kohonen")
))
