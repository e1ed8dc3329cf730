# Holding a user's kernel to a GPU's limits on the CPU device: its launch bounds, its static shared
# memory and the size of its parameters. The C++ compiler works each out, and R reads it as the
# size of a variable in the shared object.

static_shared_limit <- 48 * 1024
# That of CUDA 12.1 and later. Before it, and on cards before Volta, the limit is 4,096.
parameter_bytes_limit <- 32764

# The linker drops what the kernel does not use, such as the shared memory of other kernels.
pruning_flags <- c("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")

# `build()` is that of compile_for_cpu(). Gives the `image`, and for each kernel its `traits`.
build_within_limits <- function(build, kernels, entries, tokens, program) {
  measure <- function(name, value) {
    sprintf('extern "C" { %s char %s[%s]; }', cpu_exported, name, value)
  }
  expressions <- vapply(kernels, `[[`, "", "expression")
  bytes <- sprintf("1 + cur_cpu::parameter_bytes(&::%s)", expressions)
  ending <- measure(paste0(entries, "_bytes"), bytes)
  bounds <- unlist(Map(kernels, entries, f = function(kernel, entry) {
    twin <- launch_bounds_probe(kernel, tokens, paste0(entry, "_bound"))
    if (!is.null(twin)) c(twin$code, measure(paste0(entry, "_threads"), twin$call))
  }))
  several <- length(kernels) > 1L
  flags <- c(pruning_flags, if (several) "-c")
  # A declaration too intricate to copy goes unchecked. An error in the source comes again.
  output <- tryCatch(build(c(ending, bounds), flags), cur_compile_error = function(error) {
    if (is.null(bounds)) stop(error) else build(ending, flags)
  })
  image <- if (several) build(flags = pruning_flags, object = output) else output
  variables <- elf_variables(image)
  size_of <- function(name, otherwise) c(variables$size[variables$name == name], otherwise)[[1L]]
  all_need <- block_needs(variables, tokens)
  traits <- Map(kernels, entries, f = function(kernel, entry) {
    needs <- all_need
    if (several && (needs$static_shared > 0 || needs$cooperative)) {
      needs <- block_needs(elf_variables(link_alone(build, output, entry)), tokens)
    }
    check_kernel_size(kernel, program, size_of(paste0(entry, "_bytes"), 1) - 1, needs$static_shared)
    c(list(entry = entry, max_threads = size_of(paste0(entry, "_threads"), 1024)), needs)
  })
  list(image = image, traits = traits)
}

# A shared object with only what one entry uses.
link_alone <- function(build, object, entry) {
  script <- tempfile("cur-exports")
  on.exit(unlink(script))
  write_text(sprintf("{ global: %s; local: *; };", entry), script)
  build(flags = c(pruning_flags, "-Xlinker", paste0("--version-script=", script)), object = object)
}

block_needs <- function(variables, tokens) {
  list(
    static_shared = static_shared_bytes(variables, tokens),
    cooperative = any(grepl("grid_barriers_passed", variables$name, fixed = TRUE))
  )
}

check_kernel_size <- function(kernel, program, parameters, shared) {
  refuse <- function(bytes, what, limit, remedy) {
    log <- sprintf(
      "`%s` has %.0f bytes of %s, and a GPU allows %.0f.", kernel$expression, bytes, what, limit
    )
    abort_compilation(log, program, advice = remedy)
  }
  if (parameters > parameter_bytes_limit) {
    refuse(parameters, "parameters", parameter_bytes_limit, "Pass large values in a buffer.")
  }
  if (shared > static_shared_limit) {
    refuse(shared, "static shared memory", static_shared_limit, "Use smaller __shared__ arrays.")
  }
}

# Shared memory is all that is thread-local, but for cur's own state, the compiler's guards, and
# the pointers that stand for `extern __shared__` arrays.
static_shared_bytes <- function(variables, tokens) {
  matches <- function(pattern) grepl(pattern, variables$name, perl = TRUE, useBytes = TRUE)
  own <- matches("^(_ZL\\d(threadIdx|blockIdx|blockDim|gridDim)|_ZZ?N7cur_cpu|_ZGV|__tls_guard)")
  unsized <- tokens[which(tokens[-1L] == "[" & c(tokens[-(1:2)], "") == "]")]
  unsized <- unique(grep("^\\w+$", unsized, value = TRUE))
  mangled <- paste0(nchar(unsized), unsized, collapse = "|")
  pointer <- variables$size == 8 & length(unsized) > 0L &
    matches(paste0("(", mangled, ")(_\\d+)?E?$"))
  sum(variables$size[variables$thread_local & !own & !pointer])
}

# The bound may depend on the kernel's namespace and template arguments. So each declaration of
# the kernel gets a twin with the same of both, a function `name` that returns the bound. Gives
# their `code` and the `call` for the chosen kernel, or NULL if it has no bounds.
launch_bounds_probe <- function(kernel, tokens, name) {
  if (!"__launch_bounds__" %in% tokens) {
    return(NULL)
  }
  declarations <- kernel_declarations(fold_launch_bounds(tokens))
  declarations <- Filter(function(other) other$name == kernel$name, declarations)
  twins <- lapply(declarations, function(declaration) read_bounds_declaration(declaration$tokens))
  field <- function(name) vapply(twins, `[[`, "", name)
  heading <- field("heading")
  bounds <- field("bounds")
  arguments <- field("arguments")
  if (all(is.na(bounds))) {
    return(NULL)
  }
  general <- !heading %in% c("template", "template<>")
  special <- heading == "template<>" & !is.na(bounds) & nzchar(arguments)
  # Of the declarations of one function, the last with bounds counts.
  counts <- !is.na(bounds) & !duplicated(paste(general, is.na(bounds), arguments), fromLast = TRUE)
  if (!any(general & counts)) counts[match(TRUE, general)] <- TRUE
  body <- ifelse(counts, sprintf(" { return cur_cpu::most_threads(%s); }", bounds), ";")
  body[counts & is.na(bounds)] <- " { return cur_cpu::most_threads(); }"
  code <- paste0(heading, " constexpr long long ", name, arguments, "()", body)
  scope <- sub("[^:]*$", "", kernel$name)
  code <- c(code[general], code[special & counts])
  if (nzchar(scope)) code <- c(paste("namespace", sub("::$", "", scope), "{"), code, "}")
  given <- substring(kernel$expression, nchar(kernel$name) + 1L)
  list(code = code, call = paste0("::", scope, name, given, "()"))
}

# Makes one token, "@" and the arguments, of each __launch_bounds__(...).
fold_launch_bounds <- function(tokens) {
  level <- cumsum(tokens == "(") - cumsum(tokens == ")")
  keep <- rep(TRUE, length(tokens))
  for (at in which(tokens == "__launch_bounds__")) {
    span <- seq.int(at, min(at + 1000L, length(tokens)))[-1L]
    inside <- span[cumsum(level[span] == level[[at]]) == 0L][-1L]
    tokens[[at]] <- paste0("@", join_tokens(tokens[inside]))
    keep[at + seq_len(length(inside) + 2L)] <- FALSE
  }
  tokens[keep[seq_along(tokens)]]
}

join_tokens <- function(tokens) {
  word <- is_identifier(tokens) | grepl("^[0-9]", tokens)
  paste0(tokens, ifelse(word & c(word[-1L], FALSE), " ", ""), collapse = "")
}

# A declaration's template `heading`, the `arguments` that it specialises, and its `bounds`.
read_bounds_declaration <- function(tokens) {
  folded <- startsWith(tokens, "@")
  bounds <- c(NA_character_, substring(tokens[folded], 2L))
  tokens <- tokens[!folded]
  angled <- nesting(replace(tokens, nesting(tokens, "(", ")") > 0L, ""), "<", ">") > 0L
  position <- seq_along(tokens)
  start <- match("template", tokens, length(tokens) + 1L)
  in_heading <- position >= start & cumsum(position > start & !angled) == 0L
  before_parameters <- cumsum(tokens == "(" & !angled) == 0L
  list(
    heading = join_tokens(tokens[in_heading]),
    arguments = join_tokens(tokens[angled & !in_heading & before_parameters]),
    bounds = bounds[[length(bounds)]]
  )
}
