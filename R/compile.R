# From a program to code for one device.

# Returns the `image`, `entry` and traits that C_kernel_load takes, the `parameters` that
# C_kernel_new takes, the kernel's C++ `name`, and for a GPU its `ptx`. A module has `members`,
# `variables` and `deferred` too: see program_contents().
compile_program <- function(program, target) {
  compiler <- if (is.null(target$arch)) compile_for_cpu else compile_for_gpu
  cached_compilation(list(program, target), function() {
    for (code in program_code(program)) check_source_nesting(code)
    compile <- function(program) compiler(program, target)
    if (program$label == generated_label) {
      return(compile(program))
    }
    compile_device_code(with_system_macros(program), compile)
  })
}

# A driver may refuse a cubin, and yet take the PTX that it was made from.
load_compiled <- function(compiled, load) {
  tryCatch(load(compiled$image), cur_driver_error = function(refusal) {
    if (is.null(compiled$ptx)) stop(refusal)
    load(charToRaw(compiled$ptx))
  })
}

# Compilers recurse on brackets, and NVRTC would take R down with it.
check_source_nesting <- function(code) {
  characters <- as.integer(charToRaw(bare_code(code)))
  steps <- (characters %in% utf8ToInt("([{")) - (characters %in% utf8ToInt(")]}"))
  if (max(0L, cumsum(steps)) > nesting_limit) {
    cur_abort("argument", paste(
      "The source nests brackets past the limit of", nesting_limit, "deep. Split the expression."
    ))
  }
}

cpu_target <- function() list(platform = R.version$arch)

# `arch` is the compute capability times ten. `driver` and `minor` are the version of CUDA that the
# driver supports. With `arch = NA` the result is PTX for the oldest card that NVRTC knows.
gpu_target <- function(arch = NA_integer_, driver = NA_integer_, minor = NA_integer_) {
  list(
    arch = as.integer(arch), driver = as.integer(driver), minor = as.integer(minor),
    nvrtc = setting("nvrtc")
  )
}

# For checking a kernel without a card: one that has what most kernels ask of a card.
checking_target <- function() gpu_target(arch = 90L)

device_target <- function(device) {
  if (device < 0L) {
    return(cpu_target())
  }
  properties <- native(C_cudaGetDeviceProperties, device)
  version <- native(C_driver_state)$version
  gpu_target(10L * properties$major + properties$minor, version %/% 1000L, version %% 1000L %/% 10L)
}

# Raises the compiler's complaint, with the `file` and `line` of its first error as fields.
abort_compilation <- function(log, program, kind = "compile", advice = NULL) {
  log <- iconv(log, "UTF-8", "UTF-8", sub = "byte")
  log <- gsub(' in the compilation of "/dev/null/kernel.cu"', "", log, fixed = TRUE)
  lines <- log_lines(log)
  places <- error_places(lines)
  file <- places$file[1L]
  line <- places$line[1L]
  where <- program$label
  if (!is.na(file)) {
    where <- paste0(file, ", line ", line)
    lines <- append(lines, missing_excerpt(program, file, line, log), places$at[[1L]])
  }
  if (identical(file, "<name>")) {
    where <- "the kernel that `name` picks"
    advice <- "Check the template arguments, and that no other function has the same name."
  }
  lines <- lines[nzchar(lines) & !startsWith(lines, "nvrtc: warning")]
  if (length(lines) > 30L) lines <- c(lines[1:30], "(The condition's `log` holds the rest.)")
  message <- c(paste0("Cannot compile ", where, ":"), trim_long_lines(lines), advice)
  left_out <- program$left_out
  if (!is.null(left_out)) message <- c(message, left_out_advice(left_out, log, lines))
  cur_abort(kind, paste(message, collapse = "\n"), file = file, line = line, log = log)
}

log_lines <- function(log) unlist(strsplit(as.character(log), "\n", fixed = TRUE))

error_lines <- function(log) grep("error", log_lines(log), fixed = TRUE, value = TRUE)

# The `file` and `line` of each error, and where it is `at` among a log's `lines`.
error_places <- function(lines) {
  place <- "^(.+?)(?|\\((\\d+)\\)|:(\\d+):\\d+): (?:catastrophic |fatal )?error.*"
  at <- grep(place, lines, perl = TRUE)
  part <- function(group) sub(place, group, lines[at], perl = TRUE)
  list(at = at, file = part("\\1"), line = as.integer(part("\\2")))
}

unknown_name_pattern <-
  "undefined|undeclared|unknown|not (been )?declared|not (name )?a |no member|must be a"

abort_bad_output <- function(compiler) {
  cur_abort("compile", paste0(
    "The compiler ", compiler, " reported success, but wrote nothing that cur can use. ",
    "Check that it is a working compiler, and that the disk under ", tempdir(), " is not full."
  ), file = NA_character_, line = NA_integer_, log = "")
}

# Some compilers quote the offending line only if they can read it from a file.
missing_excerpt <- function(program, file, line, log) {
  code <- if (identical(file, program$label)) strsplit(program$text, "\n", fixed = TRUE)[[1L]][line]
  if (length(code) == 1L && !is.na(code) && !grepl(trimws(code), log, fixed = TRUE)) {
    paste0("  ", code)
  }
}
