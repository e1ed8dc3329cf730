# Every guide is built on the CPU device, so that it needs no GPU and leaves nothing behind.
Sys.setenv(CUR_DEVICE = "cpu", CUR_CACHE_DIR = file.path(tempdir(), "kernels"))
knitr::opts_chunk$set(collapse = TRUE, comment = "#>", fig.width = 7, fig.height = 4)
