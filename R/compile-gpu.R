# Compiling for a GPU, with NVRTC. No host compiler is involved.

compile_for_gpu <- function(program, target) {
  nvrtc <- require_nvrtc(target)
  flags <- nvrtc_flags(program, nvrtc, target)
  check_popped_macros(program)
  program <- with_leading_attributes(program)
  run <- function(code, headers = program_headers(program), names = NULL) {
    if (isTRUE(program$left_out$uses_gnuc)) {
      code <- with_host_compiler(code)
      headers <- with_host_compiler(headers)
    }
    with_flags <- function(all) {
      native(C_nvrtc_compile, nvrtc$path, escape_letters(code), escape_letters(headers), all, names)
    }
    result <- with_flags(flags)
    if (lacks_whole_powers(result)) with_flags(c(flags, "-DCUR_OWN_POW")) else result
  }
  checked <- function(result) if (result$ok) result else abort_nvrtc(result$log, program, nvrtc)
  check_source <- function() checked(run(translation_unit(program)))
  tokens <- code_tokens(preprocess_with_nvrtc(program, run))
  check_supported(tokens, program)
  check_attributes(tokens)
  contents <- program_contents(program, tokens, check_source, "__global__")
  unit <- translation_unit(program, c(
    if (program$label != generated_label) "#include <cur/signature-narrow.h>",
    contents$code, signature_definition(contents, "__device__")
  ))
  kernels <- vapply(contents$kernels, `[[`, "", "expression")
  variables <- contents$variables %||% list(name = character(), managed = logical())
  result <- run(unit, names = paste0("&::", c(kernels, variables$name[!variables$managed])))
  # An error in the source is clearer without those that it causes in the lines added to it.
  if (!result$ok) check_source()
  checked(result)
  entries <- result$symbols[seq_along(kernels)]
  traits <- Map(list, entry = entries, cooperative = waits_for_grid(result$ptx, entries))
  symbols <- replace(variables$name, !variables$managed, result$symbols[-seq_along(kernels)])
  symbols[variables$managed] <- managed_symbols(result$ptx, symbols[variables$managed])
  described <- ptx_variable(result$ptx, "cur_signature")
  image <- if (length(result$cubin) > 0L) result$cubin else charToRaw(result$ptx)
  c(
    list(image = image, ptx = result$ptx),
    compiled_contents(contents, unname(traits), symbols, described, nvrtc$path)
  )
}

# NVRTC before 12.2 declares pow() with an integer exponent, and has no code for it.
lacks_whole_powers <- function(result) {
  missing <- "extern (function '|[.]func [^\n]*)_Z.powi"
  any(grepl(missing, c(result$log, result$ptx), perl = TRUE, useBytes = TRUE))
}

# NVRTC will not say what it calls a __managed__ variable. A mangled name ends in the parts of the
# C++ one, each after its length.
managed_symbols <- function(ptx, names) {
  pattern <- "[.]attribute\\([.]managed\\)( [.]\\w+( \\d+)?)* \\K\\w+"
  symbols <- regmatches(ptx, gregexpr(pattern, ptx, perl = TRUE))[[1L]]
  vapply(strsplit(names, "::", fixed = TRUE), function(parts) {
    mangled <- paste0(nchar(parts), parts, collapse = "L?")
    plain <- paste(parts, collapse = "::")
    c(intersect(plain, symbols), grep(paste0(mangled, "E?$"), symbols, value = TRUE), plain)[[1L]]
  }, "")
}

# A grid's barrier is in memory that the driver gives only to a cooperative launch, through this
# register. A kernel that calls a function which was not inlined may reach any such function.
waits_for_grid <- function(ptx, entries) {
  register <- "%envreg2;"
  if (!grepl(register, ptx, fixed = TRUE)) {
    return(logical(length(entries)))
  }
  bodies <- strsplit(ptx, "\n(?=([.]\\w+ +)*[.](entry|func) )", perl = TRUE)[[1L]]
  waits <- grepl(register, bodies, fixed = TRUE)
  in_function <- any(waits & !grepl(".entry ", bodies, fixed = TRUE))
  waits <- waits | in_function & grepl("\\bcall\\b", bodies)
  entry_waits <- function(start) any(waits & grepl(start, bodies, fixed = TRUE))
  vapply(paste0(".entry ", entries, "("), entry_waits, NA, USE.NAMES = FALSE)
}

nvrtc_flags <- function(program, nvrtc, target) {
  given <- function(pattern) any(grepl(pattern, program$options))
  c(
    if (!given("^(-arch|--gpu-architecture)")) architecture_flag(nvrtc, target),
    if (!given("^--?std")) "--std=c++17",
    quiet_flags(nvrtc),
    # All that is left of a whole program is device code, constexpr functions included.
    if (!is.null(program$left_out) && !given("^--?(default-device|device-as)")) "-default-device",
    if (needs_int128(program) && !given("^--?device-int128")) "--device-int128",
    program$options[!grepl("^(-I.*|-w|--disable-warnings|--no-cache|-O[23])$", program$options)],
    paste0("-I", nvrtc_include_folders(nvrtc, program))
  )
}

# A cubin saves the driver a compilation, and loads even where NVRTC is a little newer than it.
architecture_flag <- function(nvrtc, target) {
  paste0("--gpu-architecture=", if (target$arch %in% nvrtc$archs && nvrtc$has_cubin) {
    paste0("sm_", target$arch)
  } else {
    paste0("compute_", max(min(nvrtc$archs), nvrtc$archs[which(nvrtc$archs <= target$arch)]))
  })
}

# NVRTC's own cache would start CUDA, and so keep this process's forks from using it.
quiet_flags <- function(nvrtc) {
  c("--disable-warnings", if (nvrtc$major * 100L + nvrtc$minor >= 1209L) "--no-cache")
}

# Not every NVRTC has the option for it, so it is given only when it is needed.
needs_int128 <- function(program) {
  program$label != generated_label && any(grepl("__u?int128", program_code(program)))
}

abort_nvrtc <- function(log, program, nvrtc) {
  remedy <- header_remedy(log, nvrtc)
  if (!is.null(remedy)) {
    # What was left out of the program is not the cause.
    program$left_out <- NULL
    abort_compilation(log, program, c("compile", "unsupported"), remedy)
  }
  applies <- vapply(names(nvrtc_advice), grepl, NA, log, useBytes = TRUE)
  abort_compilation(log, program, advice = unname(nvrtc_advice[applies]))
}

# What to do, by a pattern for NVRTC's complaint.
nvrtc_advice <- c(
  "(cannot|could not) open source file" = "Add its folder to `options` with -I.",
  "nvrtc: error" = "Check `options` against NVRTC's.",
  "\"__(shfl(_up|_down|_xor)?|any|all|ballot)\"|without '.sync'" = paste(
    "Cards from Volta on have only the `_sync` shuffles and votes. Use those, or with NVRTC 11",
    'or 12 compile for older cards: options = "-arch=compute_60".'
  )
)

# The bytes that a variable is initialised with.
ptx_variable <- function(ptx, name) {
  pattern <- paste0("\\b", name, "\\[\\d+\\] = \\{\\K[^}]*+")
  values <- regmatches(ptx, regexpr(pattern, ptx, perl = TRUE, useBytes = TRUE))
  as.raw(as.integer(unlist(strsplit(values, ",", fixed = TRUE))))
}

# NVRTC cannot print preprocessed source, and macros or #if may decide what a kernel and its
# parameters are called. So it compiles a copy in which each stretch of code between directives
# is expanded and made into a string, and the strings are read back from the PTX.
preprocess_with_nvrtc <- function(program, run) {
  code <- bare_code(program$code)
  plain <- length(program$headers) + length(program$macros) == 0L &&
    !grepl("(?m)^[ \t]*#[ \t]*(define|if)", code, perl = TRUE)
  # cur writes its own kernels' declarations out in full.
  if (plain || program$label == generated_label) {
    return(code)
  }
  local <- names(program$headers)
  headers <- vapply(program$headers, function(header) as_strings(bare_code(header$code), local), "")
  result <- run(translation_unit(program, code = paste0(
    "#define CUR_QUOTE(...) #__VA_ARGS__ \" \"\n",
    "#define CUR_TEXT(...) CUR_QUOTE(__VA_ARGS__)\n",
    'extern "C" __device__ const char cur_text[] = " "\n',
    paste0("#undef ", c("__global__", device_words), "\n", collapse = ""),
    as_strings(code, local), ";"
  )), headers)
  # A source that fails here is probably broken, which the real compilation will report.
  if (!result$ok) {
    return(paste(program_code(program), collapse = "\n"))
  }
  bytes <- ptx_variable(result$ptx, "cur_text")
  text <- rawToChar(bytes[bytes != as.raw(0L)])
  hidden <- c(CUR_LETTER = "\\U", CUR_OPEN = "(", CUR_CLOSE = ")")
  for (name in names(hidden)) {
    text <- gsub(name, hidden[[name]], text, fixed = TRUE, useBytes = TRUE)
  }
  text
}

as_strings <- function(code, local_headers) {
  # In a string, an escaped letter would come back as one byte of it.
  code <- gsub("\\U", "CUR_LETTER", escape_letters(code), fixed = TRUE)
  lines <- strsplit(code, "\n", fixed = TRUE)[[1L]]
  included <- sub('^\\s*#\\s*include\\s*"([^"]*)".*', "\\1", lines)
  irrelevant <- grepl("^\\s*#\\s*(include|line|error|pragma(?!\\s+once))", lines, perl = TRUE)
  lines <- lines[!irrelevant | included %in% local_headers]
  directive <- grepl("^\\s*#", lines)
  stretches <- split(lines, cumsum(directive | c(TRUE, directive[-length(directive)])))
  pieces <- vapply(stretches, function(stretch) {
    if (grepl("^\\s*#", stretch[[1L]])) {
      return(stretch)
    }
    paste0("CUR_TEXT(", hide_unmatched_brackets(paste(stretch, collapse = " ")), ")")
  }, "")
  paste0(paste(pieces, collapse = "\n"), "\n")
}

# A macro's argument must have matching brackets, and a directive can fall between a pair.
hide_unmatched_brackets <- function(code) {
  characters <- strsplit(code, "", fixed = TRUE)[[1L]]
  step <- (characters == "(") - (characters == ")")
  unmatched <- function(step) diff(c(0L, cummin(pmin(cumsum(step), 0L)))) < 0L
  characters[unmatched(step)] <- " CUR_CLOSE "
  characters[rev(unmatched(-rev(step)))] <- " CUR_OPEN "
  paste(characters, collapse = "")
}
