library(testthat)
library(cur)

# The whole suite takes far longer than CRAN allows, and needs NVRTC. Set NOT_CRAN=true to run it.
quick <- "^(black-scholes|copy|devices|handles|implied-vol|knitr-engine|streams)$"
test_check("cur", filter = if (Sys.getenv("NOT_CRAN") != "true") quick)
