# What the native side needs in order to compile the fused kernels of device vectors by itself: see
# `Toolchain` in src/rust/ops/vector/toolchain.rs.

#' @export
grant_request.cur_toolchain_wanted <- function(report, arguments) { # nolint
  device <- report$fields$device
  found <- tryCatch(
    find_toolchain(device_target(device)),
    cur_compile_error = function(error) list(problem = enc2utf8(conditionMessage(error)))
  )
  native(C_toolchain_keep, device, found)
}

find_toolchain <- function(target) {
  if (is.null(target$arch)) {
    compiler <- require_compiler()
    flags <- c(compiler$arguments, "-std=c++17", "-nostdinc", "-DCUR_CPU", cpu_flags)
  } else {
    compiler <- require_nvrtc(target)
    flags <- c(
      architecture_flag(compiler, target), "--std=c++17", "--fmad=false", quiet_flags(compiler)
    )
  }
  # These versions of NVRTC compute exp() and its kin just as the interpreter's does.
  is_alike <- is.null(target$arch) || (compiler$major * 100L + compiler$minor) %in% 1108:1305
  list(
    compiler = compiler$path, flags = flags, includes = paste0("-I", own_include_folders()),
    stamp = paste(
      compiling_digest, R.version$arch, compiler$path,
      toString(sprintf("%.0f", file_stamp(compiler$path)))
    ),
    matches_interpreter = is_alike,
    cache_folder = path_bytes(cache_folder()), scratch_folder = path_bytes(tempdir())
  )
}
