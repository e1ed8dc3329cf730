# Compiling for a GPU, with NVRTC. No host compiler is involved.

compile_for_gpu <- function(program, target) {
  nvrtc <- require_nvrtc(target)
  flags <- nvrtc_flags(program, nvrtc, target)
  run <- function(code, headers = program_headers(program), expression = NULL) {
    native(C_nvrtc_compile, nvrtc$path, code, headers, flags, expression)
  }
  checked <- function(result) {
    if (!result$ok) abort_compilation(result$log, program, advice = nvrtc_advice(result$log))
    result
  }
  check_source <- function() checked(run(translation_unit(program)))
  kernels <- find_kernels(code_tokens(preprocess_with_nvrtc(program, run)))
  kernel <- choose_kernel(kernels, program$name, check_source)
  unit <- translation_unit(program, c(
    if (program$label != generated_label) "#include <cur/signature-narrow.h>",
    signature_definition(kernel$expression, "__device__")
  ))
  result <- run(unit, expression = paste0("&::", kernel$expression))
  # An error in the source is clearer without those that it causes in the lines added to it.
  if (!result$ok) check_source()
  checked(result)
  list(
    image = if (length(result$cubin) > 0L) result$cubin else charToRaw(result$ptx),
    entry = result$entry, name = kernel$expression, ptx = result$ptx,
    parameters = kernel_parameters(ptx_variable(result$ptx, "cur_signature"), kernel, nvrtc$path),
    compiler = nvrtc$path
  )
}

nvrtc_flags <- function(program, nvrtc, target) {
  given <- function(pattern) any(grepl(pattern, program$options))
  # A cubin saves the driver a compilation, and loads even where NVRTC is a little newer than it.
  arch <- if (target$arch %in% nvrtc$archs && nvrtc$has_cubin) {
    paste0("sm_", target$arch)
  } else {
    paste0("compute_", max(min(nvrtc$archs), nvrtc$archs[which(nvrtc$archs <= target$arch)]))
  }
  c(
    if (!given("^(-arch|--gpu-architecture)")) paste0("--gpu-architecture=", arch),
    if (!given("^--?std")) "--std=c++17",
    "--disable-warnings",
    # NVRTC's own cache would start CUDA, and so keep this process's forks from using it.
    if (nvrtc$major * 100L + nvrtc$minor >= 1209L) "--no-cache",
    paste0("-I", c(package_include("cur", "std"), package_include())),
    setdiff(program$options, c("-w", "--disable-warnings", "--no-cache", "-O2", "-O3")),
    sprintf("-I%s", toolkit_includes(nvrtc$path))
  )
}

# Where cuda_fp16.h and the like are, if they came with this NVRTC.
toolkit_includes <- function(library) {
  root <- dirname(dirname(library))
  folders <- c(
    file.path(root, "include", c(".", "cccl")),
    file.path(dirname(root), c("cuda_runtime", "cuda_cccl", "cuda_nvcc"), "include")
  )
  # A system folder such as /usr/include has host headers too, which NVRTC cannot read.
  folders[dir.exists(folders) & !file.exists(file.path(folders, "stdio.h"))]
}

nvrtc_advice <- function(log) {
  if (grepl("cannot open source file|could not open source file", log, useBytes = TRUE)) {
    "Add its folder to `options` with -I. Headers for host code cannot be used."
  } else if (grepl("nvrtc: error", log, fixed = TRUE, useBytes = TRUE)) {
    "Check `options` against NVRTC's."
  }
}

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
    "#undef __global__\n",
    "#define CUR_QUOTE(...) #__VA_ARGS__ \" \"\n",
    "#define CUR_TEXT(...) CUR_QUOTE(__VA_ARGS__)\n",
    'extern "C" __device__ const char cur_text[] = " "\n', as_strings(code, local), ";"
  )), headers)
  # A source that fails here is probably broken, which the real compilation will report.
  if (!result$ok) {
    return(paste(program_code(program), collapse = "\n"))
  }
  bytes <- ptx_variable(result$ptx, "cur_text")
  text <- rawToChar(bytes[bytes != as.raw(0L)])
  gsub("CUR_CLOSE", ")", gsub("CUR_OPEN", "(", text, fixed = TRUE), fixed = TRUE)
}

as_strings <- function(code, local_headers) {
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
