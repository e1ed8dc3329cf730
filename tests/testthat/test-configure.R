# Runs configure with a cargo and a rustc that print `banners`, and no others in reach.
configure_with <- function(banners) {
  root <- test_path("..", "..")
  skip_if_not(file.exists(file.path(root, "configure")), "configure is not installed with cur")
  bin <- withr::local_tempdir()
  file.symlink(Sys.which(c("uname", "sed", "cut", "sort", "head")), bin)
  for (tool in names(banners)) {
    writeLines(c("#!/bin/sh", banners[[tool]]), file.path(bin, tool))
    Sys.chmod(file.path(bin, tool), "755")
  }
  processx::run(
    "/bin/sh", "configure",
    wd = root, env = c(PATH = bin, HOME = bin), error_on_status = FALSE
  )
}

rust <- function(cargo, rustc = cargo) {
  c(cargo = paste("echo cargo", cargo, "more"), rustc = paste("echo rustc", rustc, "more"))
}

test_that("configure accepts Rust 1.88 and later", {
  for (version in c("1.88.0", "1.100.0", "1.96.0-nightly", "2.0.0")) {
    expect_identical(configure_with(rust(version))$status, 0L, info = version)
  }
})

test_that("configure says what to do about a missing, old or broken Rust", {
  cases <- list(
    "cargo is neither on the PATH" = character(),
    "rustc is neither on the PATH" = rust("1.88.0")["cargo"],
    "cargo is version 1.87.1" = rust("1.87.1"),
    "rustc is version 1.9.0" = rust("1.88.0", "1.9.0"),
    "cargo does not run" = c(cargo = "exit 1")
  )
  for (cause in names(cases)) {
    result <- configure_with(cases[[cause]])
    expect_identical(result$status, 1L)
    expect_match(result$stderr, paste0("needs Rust 1.88 or later.*", cause, ".*rustup update"))
  }
})
