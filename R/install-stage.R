# From wheels to an installation. Each part is unpacked into a stage that no search looks in, tried
# there, and moved into place by one rename.

# It is beside the installation, since a rename cannot cross file systems.
new_install_stage <- function() {
  # An R that was killed leaves its stage. A recent one may be in use by another.
  stages <- list.files(installed_folder(), "^[.]stage-", all.files = TRUE, full.names = TRUE)
  is_old <- file.mtime(stages) < Sys.time() - 24 * 3600
  unlink(stages[which(is_old)], recursive = TRUE, expand = FALSE)
  stage <- tempfile(".stage-", installed_folder())
  if (!dir.create(stage, showWarnings = FALSE, recursive = TRUE)) {
    cur_abort("argument", paste0(
      "Cannot write in ", installed_folder(), ". Check its permissions and your quota, or set ",
      "R_USER_DATA_DIR to another folder."
    ))
  }
  stage
}

# The folder of each part. It is named for the version of CUDA, which the first wheel of some shows.
unpack_wheels <- function(wheels, stage) {
  firsts <- wheels[!duplicated(wheels$part), ]
  own <- format(numeric_version(firsts$version)[, 1:2])
  shows_release <- firsts$part %in% c("nvrtc", "headers", "cublas")
  names <- paste0(firsts$part, "-", ifelse(shows_release, own, firsts$release))
  folders <- stats::setNames(file.path(stage, names), firsts$part)
  for (i in seq_len(nrow(wheels))) {
    cur_inform(paste("Unpacking", wheels$project[[i]], wheels$version[[i]]))
    unpack_wheel(wheels$path[[i]], wheels$part[[i]], folders[[wheels$part[[i]]]])
  }
  folders
}

# Only what the part needs is taken, with the licence: most of the headers' wheels is libraries.
unpack_wheel <- function(path, part, folder) {
  needed <- sprintf("lib/lib%s(Lt|-builtins)?[.]so[^/]*", part)
  if (part == "headers") needed <- "include/.*[^/]"
  unpack <- function() {
    entries <- utils::unzip(path, list = TRUE)
    is_needed <- grepl(paste0("^nvidia/\\w+/", needed, "$"), entries$Name, ignore.case = TRUE)
    is_licence <- grepl("^[^/]*[.]dist-info/.*licen[sc]e[^/]*$", entries$Name, ignore.case = TRUE)
    if (!any(is_needed)) stop("it has none of the files that it should")
    is_record <- grepl("^[^/]*[.]dist-info/RECORD$", entries$Name)
    is_taken <- (is_needed | is_licence | is_record) & !grepl("../", entries$Name, fixed = TRUE)
    entries <- entries[is_taken, ]
    utils::unzip(path, entries$Name, exdir = folder)
    if (!identical(file.size(file.path(folder, entries$Name)), entries$Length)) {
      stop("its files were cut short")
    }
    for (record in grep("/RECORD$", entries$Name, value = TRUE)) {
      check_digests(folder, record, entries$Name)
    }
  }
  failure <- tryCatch(unpack(), error = conditionMessage, warning = conditionMessage)
  if (!is.null(failure)) {
    abort_install(
      paste0("Cannot unpack ", path, ": ", failure, "."),
      paste("Fetch it again, and check that there is room in", installed_folder())
    )
  }
}

# R's unzip() ignores the archive's checksums, but a wheel's `record` has each file's digest.
check_digests <- function(folder, record, names) {
  listed <- utils::read.csv(
    file.path(folder, record),
    header = FALSE, col.names = c("name", "digest", "size"), colClasses = "character"
  )
  listed <- listed[listed$name %in% names & startsWith(listed$digest, "sha256="), ]
  found <- vapply(cli::hash_file_sha256(file.path(folder, listed$name)), wheel_digest, "")
  damaged <- listed$name[found != listed$digest]
  if (length(damaged) > 0L) stop(damaged[[1L]], " is damaged")
}

# From hexadecimal to the URL-safe base 64 of a record: three digits become two.
wheel_digest <- function(hex) {
  starts <- seq(1L, 64L, by = 3L)
  values <- strtoi(substring(paste0(hex, "00"), starts, starts + 2L), 16L)
  digits <- c(LETTERS, letters, 0:9, "-", "_")[rbind(values %/% 64L, values %% 64L) + 1L]
  paste(c("sha256=", digits[1:43]), collapse = "")
}

# The trial runs in another R. This one could never unload the libraries, and would go on knowing
# them by their paths in the stage.
check_staged_parts <- function(staged, target) {
  cur_inform("Trying the new files")
  files <- file.path(dirname(staged[[1L]]), c("trial.rds", "trial.log"))
  saveRDS(list(staged = staged, target = target), files[[1L]])
  libraries <- c(dirname(getNamespaceInfo("cur", "path")), .libPaths())
  passed <- run_command(
    paste0("R_LIBS=", shQuote(paste(libraries, collapse = ":"))), "R_TESTS=",
    shQuote(file.path(R.home("bin"), "Rscript")), "--vanilla -e",
    shQuote('do.call(getNamespace("cur")$try_staged_parts, readRDS(commandArgs(TRUE)))'),
    shQuote(files[[1L]]), ">", shQuote(files[[2L]]), "2>&1"
  )
  if (!passed) {
    abort_install(
      "The wheels do not work here:", log_ending(files[[2L]]),
      "Fetch them again, all from one version of CUDA."
    )
  }
}

try_staged_parts <- function(staged, target) {
  require_staged <- function(library) {
    search <- find_library(library, target, staged[[library$name]])
    search$copy %||% stop(paste(search$problems, collapse = " "), call. = FALSE)
  }
  lapply(maths_libraries[names(maths_libraries) %in% names(staged)], require_staged)
  if ("nvrtc" %in% names(staged)) target$nvrtc <- require_staged(nvrtc_library)$path
  if (any(c("nvrtc", "headers") %in% names(staged)) && nvrtc_status(target)$found) {
    headers <- staged[names(staged) == "headers"]
    program <- kernel_program(label = "the trial kernel", c(
      if (length(headers) > 0L) c("#include <cuda_fp16.h>", "#include <curand_kernel.h>"),
      "__global__ void trial() {}"
    ))
    program$options <- sprintf("-I%s", unlist(wheel_header_folders(headers)))
    compile_for_gpu(program, target)
  }
  invisible()
}

# What each replaces goes into the stage, to be deleted with it. That is any of its major version.
commit_staged_parts <- function(staged) {
  folders <- stats::setNames(file.path(installed_folder(), basename(staged)), names(staged))
  suspendInterrupts(for (part in names(staged)) {
    move <- function(from, to) suppressWarnings(file.rename(from, to))
    replaced <- paste0(staged[[part]], "-replaced")
    move(folders[[part]], replaced)
    if (!move(staged[[part]], folders[[part]])) {
      move(replaced, folders[[part]])
      cur_abort("argument", paste0("Cannot replace ", folders[[part]], ". Delete it, and retry."))
    }
    major <- sub("^.*-([0-9]+)[.].*$", "\\1", basename(folders[[part]]))
    older <- setdiff(installed_parts(part, major), folders[[part]])
    move(older, file.path(dirname(replaced), sprintf("%s-replaced", basename(older))))
  })
  folders
}

abort_install <- function(...) {
  cur_abort("unsupported", paste(c("Nothing was installed.", ...), collapse = "\n"))
}

log_ending <- function(path) {
  lines <- iconv(readLines(path, warn = FALSE), "UTF-8", "UTF-8", sub = "byte")
  sprintf("  %s", trim_long_lines(utils::tail(lines[nzchar(lines)], 20L)))
}
