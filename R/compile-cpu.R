# Compiling CUDA source for the CPU device, with R's C++ compiler and the headers in
# inst/include/cur/cpu. NVRTC is not involved.

# Kernels wrap on overflow and pun types freely on a GPU. The stack and control-flow guards are
# off because fibers move frames about. There is no -march: the cache may serve unlike machines.
cpu_flags <- c(
  "-O3", "-fPIC", "-shared", "-pipe", "-w", "-fvisibility=hidden", "-fwrapv",
  "-fno-strict-aliasing", "-fno-math-errno", "-ffp-contract=off", "-fno-exceptions", "-fno-rtti",
  "-fno-stack-protector", "-fcf-protection=none", "-Wl,-z,defs", "-Wl,--as-needed"
)

compile_for_cpu <- function(program, target) {
  compiler <- require_compiler()
  standard <- cpu_standard(program$options)
  folder <- tempfile("cur-compile", tempdir(check = TRUE))
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  run <- function(code, input, flags) {
    (if (is.raw(code)) write_bytes else write_text)(code, file.path(folder, input))
    run_compiler(compiler, c(standard, flags), file.path(folder, input), program)
  }
  headers <- program_headers(program)
  for (name in names(headers)) write_text(headers[[name]], file.path(folder, name))
  includes <- paste0("-I", c(own_include_folders(), package_include("cur", "groups")))
  unit <- run(translation_unit(program), "unit.cpp", c(
    "-E", "-w", "-nostdinc", "-DCUR_CPU", includes
  ))
  if (!is_preprocessed(unit)) abort_bad_output(compiler$path)
  unit <- rawToChar(unit)
  users_part <- sub('(?s)^.*?\n# \\d+ "<options>"', "", unit, perl = TRUE, useBytes = TRUE)
  tokens <- code_tokens(users_part)
  check_supported(tokens, program)
  check_cpu_can_run(tokens)
  unit <- replace_cuda_keywords(unit)
  check_source <- function() run(unit, "unit.ii", c("-S", "-w"))
  contents <- program_contents(program, tokens, check_source, "")
  entries <- sub("_1$", "", paste0("cur_entry_", seq_along(contents$kernels)))
  symbols <- sprintf("cur_variable_%d", seq_along(contents$variables$name))
  unit <- c(unit, cpu_exports(contents, entries, symbols, tokens))
  # Compiles the source with more code after it, or else links an `object` made that way.
  build <- function(ending = NULL, flags = NULL, object = NULL) {
    input <- if (is.null(object)) "unit.ii" else "unit.o"
    code <- object %||% paste(c(unit, ending, ""), collapse = "\n")
    image <- run(code, input, c(cpu_flags, flags))
    if (is_whole_elf(image)) image else abort_bad_output(compiler$path)
  }
  built <- if (program$label == generated_label) {
    list(image = build(), traits = list(list(entry = entries, cooperative = FALSE)))
  } else {
    build_within_limits(build, contents$kernels, entries, tokens, program)
  }
  c(built["image"], compiled_contents(contents, built$traits, symbols, built$image, compiler$path))
}

# Returns what the compiler wrote.
run_compiler <- function(compiler, flags, input, program) {
  output <- paste0(input, ".out")
  log <- paste0(input, ".log")
  unlink(output)
  arguments <- c(compiler$arguments, shQuote(c(input, flags, "-o", output)))
  # A compiler that is stopped leaves its scratch files, so they go where the rest will be removed.
  env <- c("LC_ALL=C", paste0("TMPDIR=", shQuote(dirname(input))))
  if (!run_command(env, shQuote(compiler$path), arguments, ">", shQuote(log), "2>&1")) {
    log <- if (is_file(log)) read_bytes(log) else raw()
    log <- rawToChar(log[log != as.raw(0L)])
    if (!nzchar(log)) log <- "The compiler stopped with no message. It may be short of memory."
    if (needs_gpu(log)) {
      abort_compilation(log, program, "unsupported", paste(
        "The CPU device does not have this part of CUDA.", gpu_only_remedy
      ))
    }
    abort_compilation(log, program)
  }
  if (!is_file(output) || file.size(output) == 0) abort_bad_output(compiler$path)
  read_bytes(output)
}

# Text that reaches from before the user's source to after it.
is_preprocessed <- function(bytes) {
  has <- function(marker) length(grepRaw(marker, bytes, fixed = TRUE)) > 0L
  !has(as.raw(0L)) && has('"<options>"') && has('"<name>"')
}

gpu_only_remedy <- "Run the kernel on a GPU, or put that code under #ifdef __CUDA_ARCH__."

# Whether the compiler failed for want of a header or a name that CUDA has.
needs_gpu <- function(log) {
  headers <- "(cuda[_/]|cub/|thrust/|cooperative_groups|mma[.]h|curand|nv/)[\\w./]*"
  names <- paste0(
    "__(shfl|ballot|any|all|activemask|match_|reduce_|half|nv_|(float|double|u?int|u?ll)2|",
    "[fd](add|sub|mul|div|rcp|sqrt)_r|fmaf?_r|v[a-z]+[24]|dp[24]a|funnelshift|",
    "u?r?hadd|nanosleep|ldcv|is[A-Z]|cvta|brkpt|pipeline|",
    "cluster)\\w*|",
    "(tex[123]D|surf[123]D|cuda[A-Z]|cyl_bessel_|r?norm[34]d)\\w*|",
    "(clock|clock_t|clock64|half|half2|nvcuda|rhypotf?|r?normf?|[jy]nf?|remquof?|atomicCAS_\\w+)"
  )
  pattern <- paste0(
    "error: '?", headers, "(: No such file|' file not found)|",
    "error: [^\n']*(to|identifier|name)? ?'(", names, ")'",
    "( (was|has) not| does not name| that depend|\n|;)|",
    "error: [^\n]*(member of|in namespace) '(cg|cooperative_groups)|only a GPU has"
  )
  grepl(pattern, log, perl = TRUE, useBytes = TRUE)
}

# Refuses what a host compiler would accept, but with another meaning.
check_cpu_can_run <- function(tokens) {
  refuse <- function(...) cur_abort("unsupported", paste(...))
  if (any(tokens %in% c("asm", "__asm", "__asm__"))) {
    refuse("The CPU device cannot run inline PTX (`asm`).", gpu_only_remedy)
  }
  if (all(c("volatile", "__shared__") %in% tokens) && !"__syncwarp" %in% tokens) {
    refuse(
      "The source uses `volatile` with `__shared__` memory, which relies on the threads of a warp",
      "running in step. They do not on the CPU device, and need not on recent GPUs.",
      "Separate the reads and writes with __syncwarp() or __syncthreads(), and drop `volatile`."
    )
  }
}

# Each CPU thread runs one block at a time, so shared memory is thread-local memory.
replace_cuda_keywords <- function(code) {
  code <- replace_in_code(code, "\\b__(device|constant|managed|global)__\\b", "")
  dynamic <- paste0(
    "\\b(?|extern\\b([^;{}]*?)\\b__shared__|__shared__\\b([^;{}]*?)\\bextern)\\b",
    "([^;{}]*?)(?<![\\w\\\\])([\\w\\\\]+)\\s*\\[\\s*\\]([^;{}]*);"
  )
  pointer <- "thread_local \\2 \\3 (*const \\4)\\5 = cur_cpu::DynamicShared();"
  code <- replace_in_code(code, dynamic, pointer)
  # An array must take up room even where this compiler could do without it, and NVRTC cannot.
  code <- replace_in_code(code, "\\b__shared__\\b", "thread_local __attribute__((used))")
  replace_in_code(code, "\\b__launch_bounds__\\s*(\\((?:[^()]++|(?2))*+\\))", "")
}

cpu_exported <- '__attribute__((visibility("default")))'

# What the runtime looks up: a function in `entries` for each kernel, and a `cur_cpu::Variable` in
# `symbols` for each variable.
cpu_exports <- function(contents, entries, symbols, tokens) {
  waits <- any(grepl("^__(syncthreads|syncwarp|(shfl\\w*|ballot|any|all)_sync)", tokens))
  c(
    '\n# 1 "<name>"', contents$code, signature_definition(contents, cpu_exported),
    sprintf(
      paste(
        'extern "C" %1$s int %2$s(const cur_launch* launch, unsigned long long first,',
        "unsigned long long end) {\n  return cur_cpu::enter<cur_cpu::run_%3$s_threads<",
        "decltype(&::%4$s), &::%4$s>, %5$s>(launch, first, end);\n}"
      ),
      cpu_exported, entries, if (waits) "cooperating" else "independent",
      vapply(contents$kernels, `[[`, "", "expression"), tolower("printf" %in% tokens)
    ),
    sprintf(
      'extern "C" { %1$s cur_cpu::Variable %2$s = {&::%3$s, sizeof(::%3$s)}; }',
      cpu_exported, symbols, as.character(contents$variables$name)
    )
  )
}

# Options that only tune a GPU's code are ignored. An unknown one might change the meaning.
cpu_standard <- function(options) {
  tuning <- paste0(
    "^--?(I.*|O[0-3]|G|w|std|use_fast_math|lineinfo|generate-line-info|device-debug|dopt|arch|",
    "gpu-architecture|maxrregcount|fmad|ftz|prec-div|prec-sqrt|restrict|disable-warnings|",
    "extra-device-vectorization|(device-as-)?default-(device|execution-space)|device-int128|",
    "diag-\\w+|Xptxas|ptxas-options)([= ].*)?$"
  )
  unknown <- grep(tuning, options, value = TRUE, invert = TRUE)
  if (length(unknown) > 0L) {
    cur_abort("unsupported", paste0(
      "The CPU device does not know the option `", unknown[[1L]], "`. Check it, or leave it out."
    ))
  }
  if (any(grepl("^--?std[= ]c\\+\\+20$", options))) "-std=c++2a" else "-std=c++17"
}
