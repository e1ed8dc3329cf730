skip_if_not_installed("knitr")

cuda_chunk <- function(header, ...) c(paste0("```{cuda ", header, "}"), ..., "```")
doubling <- "__global__ void twice(double* x) { x[threadIdx.x] *= FACTOR; }"
mistaken <- c("__global__ void k(int* x) {", "  *x = undeclared;", "}")

knit_lines <- function(..., envir = new.env()) {
  # R may have been built without png(), which knitr opens for each chunk.
  kept <- knitr::opts_chunk$get()
  withr::defer(knitr::opts_chunk$restore(kept))
  knitr::opts_chunk$set(dev = "pdf")
  suppressMessages(knitr::knit(text = c(...), envir = envir, quiet = TRUE))
}

test_that("a chunk becomes a module for the chunks that follow", {
  text <- knit_lines(
    cuda_chunk("kernels, cuda.options = '-DFACTOR=2'", doubling),
    "```{r}", "x <- to_device(c(1, 2, 3))", "kernels$twice(x, .grid = 1, .block = 3)",
    "to_host(x)", "```"
  )
  expect_match(text, "cpp\n__global__ void twice.*## \\[1\\] 2 4 6")
})

test_that("output.var, echo and eval are honoured", {
  document <- new.env()
  text <- knit_lines(
    cuda_chunk("hidden, output.var = 'm', echo = FALSE, cuda.options = '-DFACTOR=2'", doubling),
    cuda_chunk("shown, eval = FALSE", mistaken),
    envir = document
  )
  expect_identical(lapply(document, names), list(m = "twice"))
  expect_match(text, "undeclared")
  expect_false(grepl("twice|Error", text))
})

test_that("a cached chunk still makes its module", {
  withr::local_dir(withr::local_tempdir())
  for (run in 1:2) {
    document <- new.env()
    chunk <- cuda_chunk("m, cache = TRUE, cuda.options = '-DFACTOR=2'", doubling)
    knit_lines(chunk, envir = document)
    expect_named(document$m, "twice")
  }
})

test_that("a chunk that comes from a file finds the headers beside it", {
  folder <- withr::local_tempdir()
  writeLines("#define FACTOR 2", file.path(folder, "factor.cuh"))
  writeLines(c('#include "factor.cuh"', doubling), file.path(folder, "twice.cu"))
  document <- new.env()
  knit_lines(cuda_chunk(sprintf("m, file = '%s/twice.cu'", folder)), envir = document)
  expect_named(document$m, "twice")
})

test_that("an error gives the chunk's own line, and is shown or raised as the chunk asks", {
  with_error <- function(options) knit_lines("", "", cuda_chunk(options, mistaken))
  expect_match(with_error("k, error = TRUE"), "## Error: Cannot compile <source>, line 2")
  expect_identical(expect_cur_error(with_error("k, error = FALSE"), "compile")$line, 2L)
  expect_cur_error(with_error("k, output.var = 1"), "argument", "`output.var` must be")
})

test_that("the engine is there whichever package is loaded first, and cur does not load knitr", {
  has_engine <- function(first, second) {
    loadNamespace(first)
    alone <- !isNamespaceLoaded(second)
    loadNamespace(second)
    alone && is.function(knitr::knit_engines$get("cuda"))
  }
  expect_true(callr::r(has_engine, list("cur", "knitr")))
  expect_true(callr::r(has_engine, list("knitr", "cur")))
})
