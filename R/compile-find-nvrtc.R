# Finding NVRTC, NVIDIA's run-time compiler. It does not come with the driver, and needs no GPU.

nvrtc_library <- list(
  name = "nvrtc", title = "NVRTC", wheel = "cuda_nvrtc",
  files = c("libnvrtc.so.13", "libnvrtc.so.12", sprintf("libnvrtc.so.11.%d", 2:0)),
  open = function(path) native(C_nvrtc_open, path),
  oldest_arch = function(nvrtc) min(nvrtc$archs)
)

find_nvrtc <- function(target) find_library(nvrtc_library, target, target$nvrtc)

# For cuda_sitrep(). It does not start CUDA.
nvrtc_status <- function(target = gpu_target()) {
  library_status(find_nvrtc(target), nvrtc_remedy(target))
}

require_nvrtc <- function(target) {
  search <- find_nvrtc(target)
  if (is.null(search$copy)) {
    cur_abort("compile", paste(c(
      "Compiling for a GPU needs NVRTC 11, 12 or 13, and no usable copy was found.",
      paste0("Sought in: ", paste(search$sought, collapse = "; "), "."),
      search$problems, nvrtc_remedy(target)
    ), collapse = "\n"), sought = search$sought)
  }
  search$copy
}

# Version 12 serves every card from Maxwell on. --target works where pip refuses --user.
nvrtc_remedy <- function(target) {
  paste0(
    if (!is.null(target$nvrtc)) "Correct or unset the option cur.nvrtc and CUR_NVRTC. ",
    "To get NVRTC, run: python3 -m pip install --upgrade --target ", shQuote(own_wheel_folder()),
    " nvidia-cuda-nvrtc-cu", if (identical(target$driver, 11L)) 11L else 12L
  )
}
