# Headers that are not the user's own: cur's stand-ins, NVIDIA's, and the host's.

# NVIDIA's headers for device code, and a pattern for the names that each declares.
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
  "thrust/(complex|pair|tuple|functional|swap)[.]h" = "^thrust$",
  "nv/target" = "^NV_",
  "nvfunctional" = "^nvstd$",
  ".*[.]cuh>" = "."
)

# For each directive, what it includes, as `<name>` or `"name"`; otherwise "".
included_names <- function(directives) {
  pattern <- '(?s)^#\\s*include\\s*(<[^>\n]*>|"[^"\n]*").*|^.*'
  sub(pattern, "\\1", directives, perl = TRUE)
}

header_name <- function(includes) substr(includes, 2L, nchar(includes) - 1L)

# Whether each names a header that neither the program nor cur holds.
is_absent_header <- function(includes, program) {
  names <- header_name(includes)
  is_held <- names %in% names(program$headers) | is_file(package_include("cur", "std", names))
  nzchar(names) & !is_held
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
  wheels <- file.path(c(own_header_folder(), python_libraries()), "nvidia")
  toolkits <- c(
    setdiff(Sys.getenv(c("CUDA_HOME", "CUDA_PATH")), ""), Sys.glob("/usr/local/cuda*"), "/opt/cuda",
    Sys.glob(file.path(conda_prefixes(), "targets", "*"))
  )
  # Later headers count on what later versions of NVRTC have built in.
  suitable <- 1000L * nvrtc$major + 10L * seq.int(0L, nvrtc$minor)
  suits <- function(folders) any(header_versions(folders) %in% suitable)
  others <- Filter(suits, lapply(c(file.path(wheels, "cu13"), wheels, toolkits), header_folders_in))
  beside <- c(header_folders_in(root), header_folders_in(dirname(root), toolkit = FALSE))
  unique(normalizePath(c(beside, unlist(others))))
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

own_header_folder <- function() file.path(tools::R_user_dir("cur", "data"), "headers")

header_remedy <- function(nvrtc) {
  has_suffix <- nvrtc$major < 13L
  parts <- c("cuda-runtime", "cuda-cccl", if (has_suffix) "cuda-nvcc" else "cuda-crt", "curand")
  # cuRAND's versions are not CUDA's.
  versions <- ifelse(parts == "curand", "", sprintf("==%d.%d.*", nvrtc$major, nvrtc$minor))
  wheels <- paste0("nvidia-", parts, if (has_suffix) paste0("-cu", nvrtc$major), versions)
  paste(
    "This is one of NVIDIA's headers, which do not come with NVRTC. To get them, run:",
    "python3 -m pip install --upgrade --no-deps --target", shQuote(own_header_folder()),
    paste(shQuote(wheels), collapse = " ")
  )
}

# Whether NVRTC failed for want of one of NVIDIA's headers.
lacks_nvidia_header <- function(log) {
  pattern <- '(cannot|could not) open source file "\\K[^"]*'
  name <- regmatches(log, regexpr(pattern, log, perl = TRUE, useBytes = TRUE))
  any(!is.na(header_use(sprintf('"%s"', name))) | grepl("^(crt/|curand)", name))
}
