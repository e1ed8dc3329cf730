#' Report on the driver, the compilers and the settings
#'
#' Says where each part that cur relies on was found, or where it was sought and what to do about
#' it. Run it first when a GPU is missing, and include its output in a bug report. It starts CUDA,
#' but opens no context, and a broken part does not make it fail. Each compiler is tried on an
#' empty kernel, NVRTC for the driver and cards that it would serve.
#'
#' @return A list that prints as a report. `driver`, `nvml`, `nvrtc`, `cublas`, `cusolver`, `cufft`,
#'   `cusparse` and `compiler` (the C++ compiler for the CPU device) are each a list of `found`,
#'   which is `TRUE` if the part works, `path`, `version`, `sought`, `remedy` and `notes`. `device`
#'   describes the current device, `cards` is [smi()]'s table or `NULL`, and `settings` has the
#'   values that are set.
#' @seealso [cuda_install()], [smi()], [cuda_available()]
#' @examples
#' report <- cuda_sitrep()
#' report
#' report$driver$found
#' @export
cuda_sitrep <- function() {
  or_else <- function(value, fallback) {
    tryCatch(suppressMessages(value), error = function(error) fallback(conditionMessage(error)))
  }
  failed_part <- function(message) component_status(FALSE, remedy = message)
  first <- list(
    version = format(utils::packageVersion("cur")),
    driver = driver_status(),
    nvml = nvml_status(),
    nvrtc = or_else(gpu_compiler_status(), failed_part)
  )
  libraries <- lapply(maths_libraries, function(library) {
    or_else(maths_status(library, card_targets()[[1]]), failed_part)
  })
  structure(class = "cuda_sitrep", c(first, libraries, list(
    compiler = or_else(cpu_compiler_status(), failed_part),
    device = or_else(describe_current_device(), function(message) paste("none.", message)),
    cards = or_else(smi(), function(message) NULL),
    settings = current_settings()
  )))
}

driver_status <- function() {
  driver <- native(C_driver_state)
  path <- loaded_library("libcuda")
  status <- switch(driver$state,
    ready = component_status(
      TRUE, path, format_cuda_version(driver$version),
      notes = if (length(driver$missing) > 0) {
        paste0("It lacks ", toString(driver$missing), ". Upgrade it to use what needs those.")
      }
    ),
    absent = component_status(FALSE, path, remedy = paste0(
      "There is no GPU to use, because ", driver$reason, ". ", absent_driver_remedy(path)
    )),
    broken = component_status(
      FALSE, path,
      # That advice has been taken.
      remedy = sub("Run cuda_sitrep.*", unknown_remedy, driver$reason)
    )
  )
  status$sought <- loader_search("libcuda.so.1")
  status$notes <- as.character(c(status$notes, stub_notes()))
  status
}

unknown_remedy <- paste(
  "If nvidia-smi fails too, the driver or a card needs an administrator. If not, look the status",
  "up under CUresult in NVIDIA's driver API reference. CUR_DEVICE=cpu avoids the driver."
)

absent_driver_remedy <- function(path) {
  if (is.na(path)) {
    paste(
      "If this machine has an NVIDIA card, install its driver; in a container, pass the card in",
      "with --gpus all (Docker) or --nv (Apptainer)."
    )
  } else if (!is.na(Sys.getenv("CUDA_VISIBLE_DEVICES", NA))) {
    "CUDA_VISIBLE_DEVICES may be hiding the cards: correct or unset it, and restart R."
  } else {
    "On a cluster, ask the scheduler for a GPU. Otherwise see whether nvidia-smi finds one."
  }
}

# A toolkit's stub shadows the driver for other programs, even where cur gets past it.
stub_notes <- function() {
  folders <- loader_folders()
  is_stub <- basename(folders) == "stubs" & lengths(lapply(folders, dir, "^libcuda[.]so")) > 0
  sprintf(
    "%s holds a toolkit's stub of the driver, which cur ignores. Take it off LD_LIBRARY_PATH.",
    folders[is_stub]
  )
}

nvml_status <- function() {
  nvml <- native(C_nvml_state)
  sought <- loader_search("libnvidia-ml.so.1")
  if (nvml$state == "ready") {
    return(component_status(TRUE, loaded_library("libnvidia-ml"), nvml$version, sought))
  }
  cause <- if (nvml$state == "absent") {
    "It is part of NVIDIA's driver, and is not installed."
  } else {
    paste0("It failed to start: ", nvml$reason, ". Reboot, or reinstall the driver.")
  }
  component_status(FALSE, sought = sought, remedy = paste(
    cause, "Only smi(), smi_processes() and smi_trace() use it; CUDA works without it."
  ))
}

# The verdict is for the current card, or else the first. Other cards that fail get a note.
gpu_compiler_status <- function() {
  targets <- card_targets()
  verdicts <- lapply(targets, function(target) {
    status_after_trial(nvrtc_status(target), compile_for_gpu, target)
  })
  status <- verdicts[[1]]
  for (i in seq_along(targets)[-1]) {
    if (status$found && !verdicts[[i]]$found) {
      status$notes <- c(status$notes, paste0(
        "It cannot compile for the cards of compute capability ", targets[[i]]$arch %/% 10L, ".",
        targets[[i]]$arch %% 10L, ". ", verdicts[[i]]$remedy
      ))
    }
  }
  status
}

cpu_compiler_status <- function() {
  status_after_trial(compiler_status(), compile_for_cpu, cpu_target())
}

loaded_library <- function(name) {
  mappings <- grep(paste0("/", name, ".so"), readLines("/proc/self/maps"), fixed = TRUE,
                   useBytes = TRUE, value = TRUE)
  sub("^[^/]*", "", mappings[1], useBytes = TRUE)
}

loader_folders <- function() {
  setdiff(strsplit(Sys.getenv("LD_LIBRARY_PATH"), ":", fixed = TRUE, useBytes = TRUE)[[1]], "")
}

loader_search <- function(file) {
  c(file.path(loader_folders(), file), paste(file, "in the system's library folders"))
}

describe_current_device <- function() {
  device <- cudaGetDevice()
  # A device that has faulted says so here. One that is not open stays closed.
  if (device %in% native(C_devices_open)) cudaMemGetInfo()
  paste0(device, ", ", cudaGetDeviceProperties(device)$name)
}

current_settings <- function() {
  names <- c(
    "device", "memory_limit", "fallback", "threshold", "threads", "nvrtc", names(maths_libraries),
    "cache_dir"
  )
  options <- lapply(stats::setNames(nm = paste0("cur.", names)), getOption)
  variables <- Sys.getenv(unset = NA, c(
    paste0("CUR_", toupper(names)), "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_HOME"
  ))
  c(Filter(Negate(is.null), options), variables[!is.na(variables)])
}

#' @export
print.cuda_sitrep <- function(x, ...) {
  cat("cur ", x$version, " on ", R.version.string, "\n\n", sep = "")
  print_part("Driver", x$driver)
  print_part("NVML", x$nvml)
  print_part("NVRTC", x$nvrtc)
  for (library in maths_libraries) {
    if (!is.null(x[[library$name]])) print_part(library$title, x[[library$name]])
  }
  print_part("C++", x$compiler)
  print_entry("Device", wrap_entry(x$device))
  settings <- sprintf("%s = %s", names(x$settings), vapply(x$settings, deparse, "", nlines = 1))
  print_entry("Settings", if (length(settings) > 0) settings else "all at their defaults")
  if (!is.null(x$cards)) {
    cat("\n")
    print(x$cards)
  }
  invisible(x)
}

print_part <- function(label, part) {
  known <- function(text) text[!is.na(text)]
  lines <- if (part$found) {
    paste(known(c(part$version, part$path)), collapse = ", at ")
  } else if (is.na(part$path)) {
    c(wrap_entry(paste("Not available.", part$remedy)), sprintf("  sought: %s", part$sought))
  } else {
    c(paste("Not usable, at", part$path), wrap_entry(part$remedy))
  }
  print_entry(label, c(lines, wrap_entry(part$notes)))
}

# A closing command stays on one line, so that it can be copied.
wrap_entry <- function(text) {
  command <- sub(".*run: ", "  ", grep("run: ", text, value = TRUE))
  c(strwrap(sub("run: .*", "run:", text), max(getOption("width") - 10, 40)), command)
}

print_entry <- function(label, lines) {
  writeLines(paste0(formatC(c(label, character(length(lines) - 1)), width = -10), lines))
}
