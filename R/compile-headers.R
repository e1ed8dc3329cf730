# Headers that are not the user's own: cur's stand-ins, NVIDIA's, and the host's.

# NVIDIA's and R's headers that device code may use, and a pattern for the names that each declares.
device_headers <- c(
  "cuda_fp16[.]h" = "half|^__h[a-z]|^h2?(exp|log|sqrt|rsqrt|rcp|sin|cos|rint|floor|ceil|trunc)",
  "cuda_bf16[.]h" = "bfloat16|half",
  "cuda_fp[468][.]h" = "_fp[468]|half|bfloat16",
  "cooperative_groups([.]h|/.*)" = "^cooperative_groups$",
  "cub/.*" = "^cub$|^CUB_",
  "curand_.*[.]h" = "^curand",
  "mma[.]h" = "^nvcuda$|half|bfloat16",
  "cuda_(pipeline|awbarrier).*[.]h" = "^nvcuda$|^__(pipeline|mbarrier)",
  "cuda/.*" = "^cuda$",
  "thrust/(complex|pair|tuple|functional)[.]h" = "^thrust$",
  "nv/target" = "^NV_",
  "nvfunctional" = "^nvstd$",
  "R(internals)?[.]h" = "^(PI|TRUE|FALSE|ISNAN?|R(boolean|complex|byte))$|^(NA|R)_",
  "Rmath[.]h" = "^M_",
  ".*[.]cuh>" = "."
)

# For each directive, what it includes, as `<name>` or `"name"`; otherwise "".
included_names <- function(directives) {
  pattern <- '(?s)^#\\s*include\\s*(<[^>\n]*>|"[^"\n]*").*|^.*'
  sub(pattern, "\\1", directives, perl = TRUE)
}

header_name <- function(includes) substr(includes, 2L, nchar(includes) - 1L)

# Whether each names a header that is not always there: neither the program's own, nor standard.
is_absent_header <- function(includes, program) {
  names <- header_name(includes)
  is_standard <- is_file(package_include("cur", "std", names)) & is.na(header_use(includes))
  nzchar(names) & !names %in% names(program$headers) & !is_standard
}

# The pattern from `device_headers` for each, or NA.
header_use <- function(includes) {
  use <- rep(NA_character_, length(includes))
  for (header in rev(names(device_headers))) {
    use[grepl(paste0("^.", header, ".?$"), includes)] <- device_headers[[header]]
  }
  use
}

is_header_used <- function(includes, words) {
  is_used <- function(pattern) !is.na(pattern) && any(grepl(pattern, words, useBytes = TRUE))
  vapply(header_use(includes), is_used, NA, USE.NAMES = FALSE)
}

own_include_folders <- function() c(package_include("cur", "std"), package_include())

# Where NVRTC looks for headers, in order. cur's cooperative groups are enough for most kernels,
# but NVIDIA's have more, and come first if all that they need is there.
nvrtc_include_folders <- function(nvrtc, program) {
  if (program$label == generated_label) {
    return(own_include_folders())
  }
  given <- substring(grep("^-I", program$options, value = TRUE), 3L)
  nvidia <- c(given, nvidia_header_folders(nvrtc))
  has <- function(name) any(file.exists(file.path(nvidia, name)))
  own <- package_include("cur", "groups")
  has_groups <- has("cooperative_groups.h") && has("cuda/std/type_traits")
  folders <- if (has_groups) c(nvidia, own) else c(own, nvidia)
  c(own_include_folders(), package_include("cur", "nvidia"), folders)
}

# Those that came with this NVRTC, and then those of other wheels and toolkits that suit it.
nvidia_header_folders <- function(nvrtc) {
  root <- dirname(dirname(nvrtc$path))
  wheels <- wheel_header_folders(c(installed_parts("headers"), python_libraries()))
  toolkits <- c(
    setdiff(Sys.getenv(c("CUDA_HOME", "CUDA_PATH")), ""), Sys.glob("/usr/local/cuda*"), "/opt/cuda",
    Sys.glob(file.path(conda_prefixes(), "targets", "*"))
  )
  # Later headers count on what later versions of NVRTC have built in.
  suitable <- 1000L * nvrtc$major + 10L * seq.int(0L, nvrtc$minor)
  suits <- function(folders) any(header_versions(folders) %in% suitable)
  others <- Filter(suits, c(wheels, lapply(toolkits, header_folders_in)))
  beside <- c(header_folders_in(root), header_folders_in(dirname(root), toolkit = FALSE))
  unique(normalizePath(c(beside, unlist(others))))
}

# A set of folders for each way in which wheels may lie in each of `homes`.
wheel_header_folders <- function(homes) {
  lapply(c(file.path(homes, "nvidia", "cu13"), file.path(homes, "nvidia")), header_folders_in)
}

# `root` is a toolkit, or the folder `nvidia` that wheels are unpacked into.
header_folders_in <- function(root, toolkit = TRUE) {
  wheels <- c("cuda_runtime", "cuda_cccl", "cuda_nvcc", "curand")
  folders <- c(
    if (toolkit) file.path(root, "include", c(".", "cccl")),
    file.path(root, wheels, "include")
  )
  # A system folder such as /usr/include has host headers too, which NVRTC cannot read.
  folders[dir.exists(folders) & !file.exists(file.path(folders, "stdio.h"))]
}

# The version of CUDA that each of the folders states: 12080 for 12.8.
header_versions <- function(folders) {
  files <- Filter(is_file, file.path(folders, "cuda_runtime_api.h"))
  lines <- unlist(lapply(files, readLines, 400L))
  as.integer(gsub("\\D", "", grep("^#define CUDART_VERSION", lines, value = TRUE)))
}

# What to do if NVRTC has failed for want of one of NVIDIA's headers, or inside one that it is too
# old for. NULL if it failed for another reason.
header_remedy <- function(log, nvrtc) {
  found <- function(pattern) regmatches(log, regexpr(pattern, log, perl = TRUE, useBytes = TRUE))
  lacking <- found('(cannot|could not) open source file "\\K[^"]*')
  is_nvidias <- any(!is.na(header_use(sprintf('"%s"', lacking))) | grepl("^(crt/|curand)", lacking))
  failing <- found("(?m)^[^\n(]*(?=\\(\\d+\\): (catastrophic )?error)")
  culprit <- c(if (is_nvidias) lacking, failing)[1L]
  library <- c(CUB = "cub", Thrust = "thrust")
  is_culprit <- vapply(paste0("(^|/)", library, "/"), grepl, NA, culprit, useBytes = TRUE)
  library <- names(library)[is_culprit]
  later <- paste(
    "To get that, run cur::cuda_install() under a driver for CUDA 12 or later, and unset any",
    "option cur.nvrtc and CUR_NVRTC."
  )
  has_headers <- function() any(dir.exists(file.path(nvidia_header_folders(nvrtc), "cuda", "std")))
  if (length(library) > 0L && nvrtc$major == 11L) {
    paste(library[[1L]], "needs NVRTC 12 or later for this header.", later)
  } else if (is_nvidias && startsWith(lacking, "cuda/") && has_headers()) {
    sprintf(
      "NVIDIA's headers for NVRTC %s lack this one. Check its name; it may need a later NVRTC. %s",
      cuda_release(nvrtc), later
    )
  } else if (is_nvidias) {
    paste(
      "This is one of NVIDIA's headers, which do not come with NVRTC.",
      'To get them, run: cur::cuda_install("headers")'
    )
  } else if (length(library) > 0L && length(lacking) > 0L) {
    paste(
      "This part of", library[[1L]], "is only for host code, or is too old for NVRTC. For the",
      'latest, run cur::cuda_install("headers"). If that fails too, see <cuda/std/...>.'
    )
  }
}
