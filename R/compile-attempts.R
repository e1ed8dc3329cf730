# Compiling as much of a user's source as a device can take. `compile()` takes a program.

compile_device_code <- function(program, compile) {
  tryCatch(compile_wanted(program, compile), cur_unsupported_error = function(error) {
    if (!is_whole_module(program)) stop(error)
    compile_supported_kernels(program, compile, error)
  })
}

# A source that may be all device code is first tried as it is.
compile_wanted <- function(program, compile) {
  if (is_whole_program(program)) {
    return(compile_cut(program, compile))
  }
  tryCatch(compile(program), cur_error = function(error) {
    if (!is_refusal(error)) stop(error)
    if (may_pruning_help(program, error)) compile_cut(program, compile) else stop(error)
  })
}

# Whether a program that failed with `error` is worth compiling again with only the wanted kernels
# and what they use. That helps if it has host code, or if another kernel is one that the device
# cannot run. A mistake in another kernel is still reported, as is source with no device code.
may_pruning_help <- function(program, error) {
  cut <- device_program(program)
  code <- program_code(cut)
  has <- function(words) any(grepl(paste(words, collapse = "|"), code))
  is_smaller <- !identical(code, program_code(program)) && has("__global__")
  cut$left_out$has_host_code && has(c("__global__", device_words)) ||
    is_smaller && inherits(error, "cur_unsupported_error") ||
    length(outdated_functions(error$log)) > 0L
}

# The guesses of device_program() are right for most programs that compile with them. Any other may
# still compile without.
compile_cut <- function(program, compile, without = character()) {
  tryCatch(compile_trimmed(program, compile, without), cur_error = function(error) {
    if (!is_refusal(error) || !device_program(program, without)$left_out$has_guesses) stop(error)
    tryCatch(
      compile_trimmed(program, compile, c(without, guesses)),
      cur_error = function(second) stop(if (is_refusal(second)) error else second)
    )
  })
}

is_refusal <- function(error) inherits(error, c("cur_compile_error", "cur_unsupported_error"))

# A host's type or constant stays if a kernel merely has a variable of the same name. So those that
# use a name which the compiler does not know go too. If one is needed, its own error stands.
compile_trimmed <- function(program, compile, without) {
  cut <- device_program(program, without)
  tryCatch(c(compile(cut), list(without = without)), cur_compile_error = function(error) {
    broken <- c(types_lacking_names(cut$left_out$types, error$log), outdated_functions(error$log))
    if (all(broken %in% without)) stop(error)
    fewer <- c(without, broken)
    tryCatch(compile_trimmed(program, compile, fewer), cur_compile_error = function(rest) {
      complaints <- gsub("^.*?error|did you mean.*", "", error_lines(rest$log), perl = TRUE)
      # NVRTC does not repeat an unknown name that stands before `::`.
      shown <- conditionMessage(rest)
      scopes <- unlist(regmatches(shown, gregexpr("\\w+(?= *::)", shown, perl = TRUE)))
      stop(if (any(broken %in% c(unlist(strsplit(complaints, "\\W+")), scopes))) error else rest)
    })
  })
}

types_lacking_names <- function(types, log) {
  anywhere <- error_places(error_lines(log))
  of_names <- error_places(grep(unknown_name_pattern, error_lines(log), value = TRUE))
  holds <- function(type) {
    places <- if (type$has_unusable) anywhere else of_names
    any(places$line[places$file == type$file] %in% type$lines[[1L]]:type$lines[[2L]])
  }
  unlist(lapply(Filter(holds, types), `[[`, "names"))
}

# Programs from before CUDA 8 define atomicAdd() for doubles, which CUDA now has itself.
outdated_functions <- function(log) {
  clash <- 'atomicAdd\\(double \\*, double\\)" has already been defined|redefinition of .*atomicAdd'
  if (any(grepl(clash, log))) "atomicAdd"
}

# The module without the kernels that this device does not support. Those are deferred, so that
# asking for one gives its own reason. If no kernel is left, the module's `error` stands.
compile_supported_kernels <- function(program, compile, error) {
  kernels <- device_program(program)$left_out$kernels
  is_refused <- function(name) {
    alone <- replace(program, "name", name)
    inherits(tryCatch(compile_cut(alone, compile), cur_error = identity), "cur_unsupported_error")
  }
  refused <- vapply(kernels$name, is_refused, NA)
  if (all(refused) || !any(refused)) stop(error)
  compiled <- compile_cut(program, compile, kernels$name[refused])
  compiled$deferred <- unique(c(compiled$deferred, kernels$qualified[refused]))
  compiled
}
