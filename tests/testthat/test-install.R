install_quietly <- function(...) suppressMessages(cuda_install(...))

test_that("pip fetches NVRTC, which compiles a kernel and is then the first to be found", {
  wheels <- local_wheel_folder()
  write_nvrtc_wheel(wheels)
  index <- file.path(withr::local_tempdir(), "index")
  file.symlink(wheels, index)
  withr::local_envvar(
    PIP_NO_INDEX = "1", PIP_FIND_LINKS = index, PIP_REQUIRE_VIRTUALENV = "1", CUR_NVRTC = NA
  )
  said <- capture_messages(folders <- cuda_install("NV"))
  expect_match(paste(said, collapse = ""), "Downloading.*1 of 1.*Unpacking.*compiled a kernel")
  expect_identical(dir(installed_folder(), all.files = TRUE, no.. = TRUE), basename(folders))
  expect_setequal(basename(dir(folders, recursive = TRUE)), c("libnvrtc.so.12", "License.txt"))
  expect_identical(
    library_places(nvrtc_library, NULL)[[1]](),
    file.path(folders[["nvrtc"]], "nvidia/cuda_nvrtc/lib/libnvrtc.so.12")
  )
})

test_that("a folder of wheels needs no pip, and gives the headers of the NVRTC in use", {
  wheels <- local_wheel_folder()
  nvrtc <- require_nvrtc(install_target())
  version <- sprintf("#define CUDART_VERSION %d000", nvrtc$major)
  headers <- list(
    list(cuda_runtime_api.h = version, cuda_fp16.h = ""), list(a.h = ""), list(b.h = ""),
    list(curand_kernel.h = "")
  )
  wanted <- wheels_wanted("headers", cuda_release(nvrtc))
  write_headers <- function(i, version, files = headers[[i]]) {
    names(files) <- file.path("nvidia/cuda_runtime/include", names(files))
    write_wheel(wheels, wanted$project[[i]], version, files)
  }
  for (i in 1:4) write_headers(i, paste0(wanted$from[[i]], ".1"))
  write_headers(1, paste0(wanted$below[[1]], ".0"), list(cuda_fp16.h = "#error too new"))

  local({
    local_stand_in_python("exit 1")
    folder <- install_quietly("headers", from = wheels)
    expect_true(file.path(folder, "nvidia/cuda_runtime/include") %in% nvidia_header_folders(nvrtc))
  })
  write_headers(4, "10.0.2", list(curand_kernel.h = "#error does not compile"))
  expect_cur_error(install_quietly("headers", from = wheels), "unsupported", "does not compile")
})

test_that("cuBLAS is used as soon as it is installed", {
  wheels <- local_wheel_folder()
  library <- read_bytes(file.path(stand_in_folder("cublas"), "libcublas.so.12"))
  files <- list("nvidia/cublas/lib/libcublas.so.12" = library)
  write_wheel(wheels, "nvidia-cublas-cu12", "12.4.5.8", files)
  path <- on_stand_in(CUR_CUBLAS = NA, {
    cur:::library_for("cublas", 0L)
    suppressMessages(cuda_install("cublas", from = .(wheels)))
    cur:::library_for("cublas", 0L)
  })
  expect_true(startsWith(path, file.path(installed_folder(), "cublas-12.4")))
})

test_that("cuSOLVER brings what it needs, and the size is said before anything is fetched", {
  local_wheel_folder()
  wanted <- function(what, release) wheels_wanted(parts_to_install(what), numeric_version(release))
  expect_setequal(wanted("cusolver", "12.4")$part, c("cusolver", "cublas", "cusparse", "nvjitlink"))
  expect_setequal(wanted("cusparse", "11.8")$project, "nvidia-cusparse-cu11")
  expect_length(unique(wanted("all", "13.0")$part), 7)
  dir.create(file.path(installed_folder(), "cublas-12.9"), recursive = TRUE)
  expect_identical("cublas" %in% wanted("cusolver", "12.4")$part, FALSE)
  expect_identical("cublas" %in% wanted("cusolver", "13.0")$part, TRUE)
  local_stand_in_python('[ "$3" = --version ] || exit 1')
  said <- capture_messages(try(cuda_install("all", version = "11.8"), silent = TRUE))
  expect_match(said[[1]], "cusolver, cufft, cusparse for CUDA 11.8: about 1,030 MB")
})

test_that("a part replaces those of its major version, and `version` chooses among the wheels", {
  wheels <- local_wheel_folder()
  major <- require_nvrtc(install_target())$major
  project <- wheels_wanted("nvrtc", numeric_version(paste0(major, ".0")))$project
  files <- list("nvidia/cuda_nvrtc/lib/libnvrtc.so.12" = forwarding_nvrtc())
  for (minor in c(0, 8)) write_wheel(wheels, project, paste0(major, ".", minor, ".1"), files)
  dir.create(file.path(installed_folder(), "nvrtc-10.2"), recursive = TRUE)
  for (version in paste0(major, c(".8", ".0"))) {
    install_quietly("nvrtc", wheels, version)
    expect_setequal(dir(installed_folder()), paste0("nvrtc-", c("10.2", version)))
  }
  for (version in list("9.2", "latest", NA, c("12.1", "12.2"))) {
    expect_cur_error(cuda_install(version = version), "argument", "`version` must be")
  }
  expect_cur_error(named_release("13.0", gpu_target(80, 12)), "argument", "newer than the driver")
})

test_that("a failed or interrupted installation leaves the last one as it was", {
  wheels <- local_wheel_folder()
  wheel <- write_nvrtc_wheel(wheels)
  install_quietly("nvrtc", from = wheels)
  install_quietly("nvrtc", from = wheels)
  before <- installed_files()
  expect_refusal <- function(pattern, from = wheels) {
    expect_cur_error(install_quietly("nvrtc", from = from), "unsupported", pattern)
    expect_identical(installed_files(), before)
  }

  writeBin(utils::head(read_bytes(wheel), -200), wheel)
  expect_refusal("Cannot unpack")
  library <- "nvidia/cuda_nvrtc/lib/libnvrtc.so.12"
  # The digest of no bytes.
  record <- paste0(library, ",sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0")
  write_nvrtc_wheel(wheels, more = list("x.dist-info/RECORD" = record))
  expect_refusal("libnvrtc.so.12 is damaged")
  write_nvrtc_wheel(wheels, raw(), more = list("x.dist-info/RECORD" = record))
  expect_refusal("do not work here")
  write_nvrtc_wheel(wheels, "not a library")
  expect_refusal("do not work here.*libnvrtc.so.12")
  write_nvrtc_wheel(wheels, read_bytes(file.path(stand_in_folder("nvrtc"), "libnvrtc.so.12")))
  expect_refusal("wrote nothing")

  local_stand_in_python("echo 'No module named pip' >&2; exit 1")
  expect_refusal("apt-get install python3-pip.*`from`.*pip download", NULL)
  local_stand_in_python('[ "$3" = --version ] || { echo "no route" >&2; exit 1; }')
  expect_refusal("could not download.*no route", NULL)
  local_stand_in_python(
    '[ "$3" = --version ] && exit', paste("kill -INT", Sys.getpid()), "sleep 60"
  )
  expect_true(tryCatch(install_quietly(), interrupt = function(condition) TRUE))
  expect_identical(installed_files(), before)
  expect_length(dir(tempdir(), "^cur-wheels"), 0)
})

test_that("pip keeps the user's library folders, but not the system's, which R adds", {
  local_wheel_folder()
  withr::local_envvar(LD_LIBRARY_PATH = "/usr/lib/x86_64-linux-gnu:/opt/python/lib:/usr/lib64")
  local_stand_in_python('[ "$3" = --version ] || { echo "<$LD_LIBRARY_PATH>" >&2; exit 1; }')
  expect_cur_error(install_quietly(), "unsupported", "</opt/python/lib>")
})

test_that("the version suits the driver and the oldest card", {
  best <- function(arch, driver) format(suitable_releases("nvrtc", gpu_target(arch, driver))[1])
  expect_identical(
    mapply(best, c(NA, 90, 75, 70, 120, 86, 37, 90), c(NA, 13, 13, 13, 12, 11, 11, 14)),
    c("12.9", "13.0", "13.0", "12.9", "12.9", "11.8", "11.8", "13.0")
  )
  minor <- function(...) format(suitable_releases("nvrtc", gpu_target(...))[1])
  expect_identical(
    c(minor(80, 12, 2), minor(80, 12, 9), minor(80, 13, 2), minor(70, 13, 0), minor(80, 11, 4)),
    c("12.2", "12.9", "13.0", "12.9", "11.8")
  )
  expect_cur_error(best(30, 11), "unsupported", "oldest card has 3.0")
  expect_cur_error(best(70, 10), "unsupported", "Upgrade the driver")
})

test_that("an early release gets the last CCCL, and its own runtime's headers", {
  below <- function(release, project) {
    wanted <- wheels_wanted("headers", numeric_version(release))
    wanted$below[grep(project, wanted$project)]
  }
  releases <- c("11.7", "12.0", "12.4", "13.0")
  expect_identical(unname(vapply(releases, below, "", "cccl")), c("12.0", "13.0", "13.0", "13.1"))
  expect_identical(below("12.2", "runtime"), "12.3")
})

test_that("a folder's newest wheel for this machine is chosen, and one that is lacking is named", {
  wheels <- local_wheel_folder()
  file.create(file.path(wheels, paste0("nvidia_cuda_nvrtc", c(
    sprintf(
      "%s-py3-none-manylinux2010_%s.whl",
      c("-13.2.51", "_cu12-12.4.99", "_cu12-12.4.127.post1", "_cu11-11.8.89"), R.version$arch
    ),
    "_cu12-12.9.86-py3-none-win_amd64.whl", "_cu12-12.9.86-py3-none-manylinux2014_s390x.whl"
  ))))
  chosen <- function(...) {
    choose_wheels(wheels, "nvrtc", suitable_releases("nvrtc", gpu_target(...)))$version
  }
  expect_identical(
    c(chosen(90, 13), chosen(70, 13), chosen(80, 11), chosen()),
    c("13.2.51", "12.4.127", "11.8.89", "12.4.127")
  )
  later <- paste0("nvidia_cuda_runtime_cu12-12.9.79-py3-none-manylinux2010_", R.version$arch)
  file.create(file.path(wheels, paste0(later, ".whl")))
  expect_cur_error(
    choose_wheels(wheels, c("nvrtc", "headers"), numeric_version("12.9")), "argument",
    "no wheel of nvidia-cuda-runtime-cu12.*pip download.*runtime-cu12>=12.0,<12.5"
  )
})

test_that("bad arguments and a folder that cannot be written are refused", {
  wheels <- local_wheel_folder()
  for (what in list("toolkit", character(), NA, 1, NULL)) {
    expect_cur_error(cuda_install(what, wheels), "argument", "`what` must be")
  }
  for (from in list(file.path(wheels, "absent"), NA, c(wheels, wheels), TRUE)) {
    expect_cur_error(cuda_install(from = from), "argument", "`from` must be")
  }
  expect_false(dir.exists(Sys.getenv("R_USER_DATA_DIR")))
  file.create(Sys.getenv("R_USER_DATA_DIR"))
  expect_cur_error(cuda_install(from = wheels), "argument", "Cannot write in")
})

test_that("a stage that a killed R left is never searched, and is deleted once it is old", {
  local_wheel_folder()
  stages <- c(new_install_stage(), new_install_stage())
  dir.create(file.path(stages[[1]], "nvrtc-12.9"))
  expect_length(installed_parts("nvrtc"), 0)
  Sys.setFileTime(stages[[1]], Sys.time() - 48 * 3600)
  new_install_stage()
  expect_identical(dir.exists(stages), c(FALSE, TRUE))
})

test_that("whatever lacks NVRTC or cuBLAS names cuda_install()", {
  withr::local_options(cur.nvrtc = "/nowhere", cur.cublas = "/nowhere")
  report <- cuda_sitrep()
  expect_match(report$nvrtc$remedy, "cuda_install()", fixed = TRUE)
  expect_match(report$cublas$remedy, 'cuda_install("cublas")', fixed = TRUE)
  source <- c("#include <cuda_fp16.h>", "__global__ void lacking(__half* x) {}")
  expect_error(cuda_kernel(source), "cuda_install()", fixed = TRUE, class = "cur_error")
})
