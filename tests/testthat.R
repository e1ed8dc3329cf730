library(testthat)
library(cur)

test_check("cur")
