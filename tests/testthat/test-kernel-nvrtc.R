test_that("the status of both compilers says what was found", {
  for (status in list(nvrtc_status(), compiler_status())) {
    expect_named(status, c("found", "path", "version", "sought", "remedy"))
    expect_true(status$found)
    expect_true(file.exists(status$path))
    expect_match(status$version, "[0-9]+[.][0-9]+")
  }
})

test_that("NVRTC is found in each usual layout", {
  real <- nvrtc_status()$path
  root <- withr::local_tempdir()
  layouts <- c(
    "CUDA_HOME and CUDA_PATH" = "toolkit/lib64", "the loader's path" = "loader",
    conda = "conda/lib",
    "pip wheels" = "venv/lib/python3.11/site-packages/nvidia/cuda_nvrtc/lib",
    "pip wheels" = "user/lib/python3.13/site-packages/nvidia/cu13/lib",
    "pip wheels" = "pyenv/versions/3.12.4/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib",
    "R packages such as cuda12.8" = "library/cuda12.8/lib"
  )
  withr::local_envvar(
    CUDA_HOME = file.path(root, "toolkit"), LD_LIBRARY_PATH = file.path(root, "loader"),
    CONDA_PREFIX = file.path(root, "conda"), VIRTUAL_ENV = file.path(root, "venv"),
    PYTHONUSERBASE = file.path(root, "user"), PYENV_ROOT = file.path(root, "pyenv")
  )
  for (folder in file.path(root, layouts)) dir.create(folder, recursive = TRUE)
  withr::local_libpaths(file.path(root, "library"), action = "prefix")
  for (i in seq_along(layouts)) {
    library <- file.path(normalizePath(root), layouts[[i]], "libnvrtc.so.12")
    file.create(library)
    place <- library_places(nvrtc_library, NULL)[[names(layouts)[[i]]]]
    expect_true(library %in% place())
  }

  # The empty file under CUDA_HOME is passed over, and a real library there is used.
  search <- find_nvrtc(list(arch = NA, driver = NA))
  expect_match(search$problems[[1]], "toolkit/lib64/libnvrtc.so.12", fixed = TRUE)
  file.symlink(real, file.path(root, "toolkit/lib64/libnvrtc.so.13"))
  expect_equal(find_nvrtc(list(arch = NA, driver = NA))$copy$path, real)
})

test_that("the setting may name the library or its folder", {
  real <- nvrtc_status()$path
  withr::local_options(cur.nvrtc = dirname(real))
  expect_equal(nvrtc_status()$path, real)
})

test_that("without NVRTC, the error gives one command that gets it", {
  for (path in c("/nowhere/libnvrtc.so.12", "libm.so.6")) {
    withr::local_options(cur.nvrtc = path)
    error <- expect_error(compile_for(gpu_target(), scale_source), class = "cur_compile_error")
    expect_match(conditionMessage(error), path, fixed = TRUE)
    expect_match(conditionMessage(error), "run: cur::cuda_install()", fixed = TRUE)
    expect_false(nvrtc_status()$found)
  }
})

test_that("compiling leaves R's locale alone", {
  codeset <- in_new_session(env = c(LC_ALL = "C.UTF-8"), function() {
    cur:::compile_for_gpu(cur:::kernel_program("__global__ void k() {}"), cur:::gpu_target())
    l10n_info()$codeset
  })
  expect_equal(codeset, "UTF-8")
})

test_that("a card that NVRTC knows gets a cubin, and a later one PTX", {
  known <- compile_for(gpu_target(arch = 80), scale_source)
  expect_equal(known$image[1:4], as.raw(c(0x7f, 0x45, 0x4c, 0x46)))
  expect_match(known$ptx, ".target sm_80", fixed = TRUE)
  later <- compile_for(gpu_target(arch = 990), scale_source)
  expect_equal(rawToChar(later$image), later$ptx)
})

test_that("an NVRTC that suits neither the driver nor the card is not used", {
  unsuitable <- function(target, pattern) {
    expect_error(compile_for(target, scale_source), pattern, class = "cur_compile_error")
  }
  unsuitable(gpu_target(arch = 80, driver = 10), "newer than the driver")
  unsuitable(gpu_target(arch = 20, driver = 13), "no longer supports compute capability 2")
})

test_that("without a C++ compiler, the error says how to get one", {
  find_compiler()
  withr::local_envvar(PATH = "")
  configured <- compiler_state$configured
  withr::defer(compiler_state$configured <- configured)
  compiler_state$configured <- "g++"
  expect_false(compiler_status()$found)
  expect_error(
    compile_for(cpu_target(), "__global__ void uncompiled() {}"), "apt-get install",
    class = "cur_compile_error"
  )
})

test_that("a C++ compiler that succeeds with nothing or rubbish to show is a classed error", {
  real <- find_compiler()
  configured <- compiler_state$configured
  withr::defer(compiler_state$configured <- configured)
  compiler_state$configured <- script <- withr::local_tempfile()
  compile <- paste(c(shQuote(real$path), real$arguments, '"$@"'), collapse = " ")
  faults <- c(
    'rm "$out"', ': > "$out"', 'echo rubbish > "$out"', 'head -c 999 /dev/zero > "$out"',
    'truncate -s 5000 "$out"'
  )
  for (step in c("*.cpp.out", "*.ii.out")) {
    for (fault in faults) {
      writeLines(con = script, c(
        "#!/bin/sh", "for out; do :; done", compile,
        sprintf("case $out in %s) %s;; esac", step, fault)
      ))
      Sys.chmod(script, "755")
      expect_cur_error(
        compile_for(cpu_target(), "__global__ void unwritten() {}"), "compile", "wrote nothing"
      )
    }
  }
  expect_false(cuda_sitrep()$compiler$found)
})

test_that("an NVRTC that succeeds with nothing to show is a classed error", {
  withr::local_options(cur.nvrtc = stand_in_folder("nvrtc"))
  expect_cur_error(compile_for(gpu_target(), scale_source), "compile", "wrote nothing")
})

test_that("Ctrl-C during a session's first compilation does not end R", {
  outcome <- in_new_session(env = c(CUR_CACHE_DIR = withr::local_tempdir()), function() {
    lines <- sprintf("x[%d] = pow(x[0], x[%d]);", 1:300, 2:301)
    program <- cur:::kernel_program(c("__global__ void slow(double *x) {", lines, "}"))
    target <- cur:::gpu_target()
    cur:::require_nvrtc(target)
    # One that comes while NVRTC starts up is ignored, so it is sent until it has been seen.
    seen <- tempfile()
    press <- "(sleep 0.7; while [ ! -e %s ] && kill -INT %d; do sleep 4; done) &"
    system(sprintf(press, seen, Sys.getpid()))
    tryCatch(interrupt = function(condition) if (file.create(seen)) "interrupted", {
      cur:::compile_program(program, target)
      Sys.sleep(20)
    })
  })
  expect_identical(outcome, "interrupted")
})
