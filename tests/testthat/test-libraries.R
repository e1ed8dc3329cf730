# Finding NVIDIA's libraries and doing without them, against stand-ins for them and for the driver.
# The machine's own copies are out of the search.

# A wheel's folder with a cuBLAS that is linked to the cuBLASLt of this `build`, with no path to it.
local_cublas_wheel <- function(build, frame = parent.frame()) {
  home <- normalizePath(withr::local_tempdir(.local_envir = frame))
  folder <- file.path(home, "nvidia", "cublas", "lib")
  dir.create(folder, recursive = TRUE)
  link <- function(name, source, ...) {
    file <- sprintf("lib%s.so.12", name)
    processx::run("gcc", wd = folder, c(
      "-shared", "-fPIC", paste0("-Wl,--no-as-needed,-soname,", file),
      file.path(stand_in_sources, source), ..., "-o", file
    ))
  }
  link("cublasLt", "cublas-lt.c", paste0("-DBUILD=", build))
  link("cublas", "cublas.c", "libcublasLt.so.12")
  list(home = home, folder = folder)
}

# In the other R: `only_in(homes)` leaves the search those wheels and the loader's name for CUDA 12,
# and `heard(code)` gives the value and cur's messages.
searching <- quote({
  only_in <- function(homes, names = character()) {
    places <- cur:::library_places
    utils::assignInNamespace("library_places", ns = "cur", function(library, chosen) {
      if (!is.null(chosen) || library$name == "nvrtc") {
        return(places(library, chosen))
      }
      folders <- cur:::wheel_folders(homes, library)
      list(here = function() c(cur:::copies_in(folders, library), names))
    })
  }
  heard <- function(code) {
    said <- character()
    value <- withCallingHandlers(code, cur_message = function(message) {
      said <<- c(said, conditionMessage(message))
      invokeRestart("muffleMessage")
    })
    list(value = value, said = said)
  }
})

test_that("a library gets its own siblings, and not those on the loader's path", {
  wheel <- local_cublas_wheel(1)
  system <- local_cublas_wheel(2)
  withr::local_envvar(
    LD_LIBRARY_PATH = paste(system$folder, Sys.getenv("LD_LIBRARY_PATH"), sep = ":")
  )
  loaded <- on_stand_in(CUR_CUBLAS = wheel$home, {
    c(cur:::library_for("cublas", 0L), cur:::loaded_library("libcublasLt"))
  })
  expect_identical(dirname(loaded), rep(wheel$folder, 2))
})

test_that("where another package has loaded a cuBLAS of its own, the halves are never mixed", {
  wheel <- local_cublas_wheel(1)
  torch <- local_cublas_wheel(2)
  seen <- on_stand_in(CUR_CUBLAS = NA, {
    .(searching)
    lapply(file.path(.(torch$folder), c("libcublasLt.so.12", "libcublas.so.12")), dyn.load)
    only_in(.(wheel$home), "libcublas.so.12")
    found <- heard(cur:::library_for("cublas", 0L))
    options(cur.cublas = .(wheel$home))
    list(found = found, named = failure(cur:::library_for("cublas", 0L)))
  })
  expect_identical(
    seen$found, list(value = file.path(torch$folder, "libcublas.so.12"), said = character())
  )
  expect_cur_error(stop(seen$named), "argument", "cuBLASLt of another build.*loaded already")
})

test_that("a library that does not suit the card gives one message, unless it was named", {
  wheel <- local_cublas_wheel(1)
  for (card in list(c(120, "too old for compute capability 12"), c(87, "Jetson"))) {
    seen <- on_stand_in(CUR_CUBLAS = NA, arch = card[[1]], {
      .(searching)
      only_in(.(wheel$home))
      found <- heard(c(cur:::library_for("cublas", 0L), cur:::library_for("cublas", 0L)))
      options(cur.cublas = .(wheel$home))
      list(found = found, named = failure(cur:::library_for("cublas", 0L)))
    })
    expect_identical(seen$found$value, c("", ""))
    expect_match(seen$found$said, paste0("goes on without.*", card[[2]]))
    expect_length(seen$found$said, 1)
    expect_cur_error(stop(seen$named), "argument", card[[2]])
  }
})

test_that("so is one that fails on the card", {
  wheel <- local_cublas_wheel(1)
  seen <- on_stand_in(CUR_CUBLAS = NA, cublas_status = 8, {
    .(searching)
    only_in(.(wheel$home))
    x <- as_cuda(matrix(0, 50, 40))
    # cur's own kernels take over, and the stand-in driver cannot run those.
    heard(lapply(1:2, function(turn) conditionMessage(failure(as_cuda(crossprod)(x)))))
  })
  expect_match(seen$said, "goes on without.*status 8 in cublasCreate")
  expect_length(seen$said, 1)
  expect_no_match(unlist(seen$value), "cuBLAS")
})

test_that("without a library the call is R's, and one message names the remedy", {
  seen <- on_stand_in(CUR_CUSOLVER = NA, CUR_CUFFT = NA, {
    .(searching)
    only_in(character())
    x <- diag(120) + 1
    on_card <- as_cuda(x)
    same <- function(f) identical(to_host(as_cuda(f)(on_card)), f(x))
    found <- heard(c(same(chol), same(chol), same(fft), same(mvfft)))
    options(cur.cublas = FALSE, cur.fallback = "error")
    list(found = found, off = heard(conditionMessage(failure(as_cuda(chol2inv)(as_cuda(x))))))
  })
  expect_true(all(seen$found$value))
  remedies <- sub('(?s).*cuda_install\\("(\\w+)"\\).*', "\\1", seen$found$said, perl = TRUE)
  expect_identical(remedies, c("cusolver", "cufft"))
  expect_match(seen$off$value, "because cuBLAS is not available")
  expect_length(seen$off$said, 0)
})

test_that("a routine's workspace counts in the ledger and against the limit", {
  seen <- on_stand_in(CUR_CUSOLVER = stand_in_folder("cusolver"), {
    factorise <- function() cur:::factorised(as_cuda(diag(120)), "qr", FALSE, 1, wait = FALSE)
    cur:::attempt(factorise(), globalenv())
    options(cur.memory_limit = "16MiB")
    list(
      routine = Sys.getenv("STAND_IN_ROUTINE"), memory = cuda_memory(),
      limited = failure(cur:::attempt(factorise(), globalenv()))
    )
  })
  expect_identical(seen$routine, "geqrf 120, in 48 MiB")
  expect_gt(seen$memory$peak_bytes, 48 * 2^20)
  expect_lt(seen$memory$bytes, 2^20)
  expect_s3_class(seen$limited, "cur_memory_error")
})

test_that("the report has a line for each library", {
  named <- stand_in_folder("cusolver")
  report <- on_stand_in(CUR_CUSOLVER = named, CUR_CUFFT = "off", CUR_CUSPARSE = "/nowhere", {
    cuda_sitrep()
  })
  expect_output(print(report), "cuSOLVER +11.6, at .*cuFFT +Not available. The setting cur.cufft")
  expect_match(report$cusparse$remedy, 'cuda_install("cusparse")', fixed = TRUE)
})

test_that("under the default threshold, a triangular solve that R does at once is left to it", {
  withr::local_options(cur.threshold = "auto")
  triangle <- as_cuda(diag(200))
  reason_for <- function(columns) {
    sides <- matrix(1, 200, columns)
    attempt(return(is_cuda(device_backsolve(triangle, sides))), emptyenv(), list(.least = 1e5))
  }
  expect_identical(reason_for(1), too_little)
  if (!on_gpu()) expect_true(reason_for(30))
})

test_that("under the default threshold, a library starts for one large call or a third small one", {
  is_worth <- function(operations) {
    attempt(return(is_worth_starting("cufft", operations)), emptyenv(), list(.least = 1e5))
  }
  withr::local_options(cur.threshold = "auto")
  withr::defer(library_wishes$cufft <- NULL)
  library_wishes$cufft <- NULL
  expect_identical(vapply(rep(1e6, 4), is_worth, NA), c(FALSE, FALSE, TRUE, TRUE))
  library_wishes$cufft <- NULL
  expect_identical(vapply(c(1e9, 1e6), is_worth, NA), c(TRUE, TRUE))
})

test_that("a usual chol() does without cuSOLVER once its precision may be lowered", {
  seen <- on_stand_in(CUR_CUSOLVER = stand_in_folder("cusolver"), empty = "turn_triangle", {
    x <- as_cuda(diag(120) + 1)
    routine <- function() {
      Sys.setenv(STAND_IN_ROUTINE = "none")
      suppressMessages(chol(x))
      Sys.getenv("STAND_IN_ROUTINE")
    }
    before <- c(routine(), routine())
    Sys.setenv(CUBLAS_EMULATE_DOUBLE_PRECISION = 1)
    while_set <- routine()
    Sys.unsetenv("CUBLAS_EMULATE_DOUBLE_PRECISION")
    c(before, while_set, routine())
  })
  expect_identical(seen, c("potrf", "potrf", "none", "none"))
})
