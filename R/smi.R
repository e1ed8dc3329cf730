#' List the GPUs, and the processes that use them
#'
#' `smi()` reads the state of every card from NVIDIA's management library, NVML, as `nvidia-smi`
#' does. `smi_processes()` lists who is using the cards. Neither starts CUDA, so you can look for
#' a free card first and set `CUDA_VISIBLE_DEVICES` afterwards.
#'
#' A field that cannot be read is `NA`. Without NVML, `smi()` asks the driver, which does start
#' CUDA and knows only each visible card's name, identity and size; `smi_processes()` then warns
#' that it can see nothing, as it does of any one card whose processes NVML cannot list. With no
#' GPU, `smi()` lists the CPU device, as device -1.
#'
#' The printout marks a card that needs attention with `ALERT`. `plot()` draws each card's memory,
#' load, temperature and power, and `rbind()` joins the tables of several hosts.
#' `vignette("nodes", "cur")` explains each alert, and how cards are numbered.
#'
#' @return `smi()` gives a data frame with a row for each card:
#'   * `device`: the number that [cudaSetDevice()] takes. It is `NA` for a hidden card, and where it
#'     cannot be known until CUDA starts.
#'   * `index`: the number that `nvidia-smi` shows.
#'   * `name`, `uuid`, `pci_bus_id`.
#'   * `memory_used`, `memory_total`: bytes, over all processes.
#'   * `utilization`: the percentage of recent time in which a kernel ran.
#'   * `temperature`: degrees Celsius.
#'   * `power`, `power_limit`: watts.
#'   * `mig`: whether the card is partitioned.
#'   * `problem`: why the card cannot be read, or `NA`.
#'   * `host`, and the version of its `driver`.
#'   * `pcie_gen`, `pcie_width`: the link's generation and lanes now. `pcie_gen_max` and
#'     `pcie_width_max` are the most that it can have.
#'   * `ecc_corrected`, `ecc_uncorrected`: memory errors since the driver was loaded.
#'   * `throttle`: what holds the clocks down, by `nvidia-smi`'s names, such as `"gpu_idle"` or
#'     `"hw_slowdown,hw_thermal_slowdown"`. It is `""` if nothing does.
#'   * `alert`: what an administrator should look into, or `NA`.
#'
#'   `smi_processes()` gives a data frame with a row for each process on each card: `device`,
#'   `pid`, `user`, `command`, `memory_used` (bytes) and `index`. `user` and `command` are `NA`
#'   for a process outside the container that R runs in.
#' @seealso [smi_trace()] to sample over time, [cuda_sitrep()] if a card is missing.
#' @examples
#' smi()
#' as.data.frame(smi())
#' plot(smi())
#' smi_processes()
#' @export
smi <- function() {
  cards <- nvml_cards()
  if (is.null(cards)) {
    cards <- driver_cards()
  }
  if (nrow(cards) == 0) {
    cards <- cpu_card()
  }
  cards$host <- Sys.info()[["nodename"]]
  if (!identical(cards$device, -1L)) cards$driver <- driver_release()
  cards$alert <- card_alerts(cards)
  stamp_format(cards, "cuda_smi")
}

#' @rdname smi
#' @export
smi_processes <- function() {
  cards <- nvml_cards()
  found <- native(C_smi_processes)
  gap <- if (is.null(cards)) nvml_gap() else unread_cards_gap(found$unread)
  if (!is.null(gap)) cur_warn(gap)
  folders <- sprintf("/proc/%d", found$pid)
  processes <- data.frame(
    device = as.integer(cards$device[match(found$index, cards$index)]),
    pid = found$pid,
    user = file.info(folders)$uname,
    command = vapply(folders, process_command, "", USE.NAMES = FALSE),
    memory_used = found$memory_used,
    index = found$index
  )
  # An empty table prints this, in place of saying that there is no process.
  if (nrow(processes) == 0) attr(processes, "gap") <- gap
  stamp_format(processes, "cuda_smi_processes")
}

# Why NVML lists no card, or NULL if there is none to list.
nvml_gap <- function() {
  if (native(C_nvml_state)$state == "broken" || nrow(driver_cards()) > 0) {
    "Processes cannot be listed, because NVML is not working. See cuda_sitrep()."
  }
}

unread_cards_gap <- function(unread) {
  if (length(unread$index) > 0) {
    paste0(
      "NVML cannot list the processes on the card with ",
      paste0("index ", unread$index, " (", unread$cause, ")", collapse = ", or "),
      ". Do not take it to be free: see smi() and nvidia-smi."
    )
  }
}

card_columns <- list(
  device = NA_integer_, name = NA_character_, uuid = NA_character_,
  memory_used = NA_real_, memory_total = NA_real_, utilization = NA_real_,
  temperature = NA_real_, power = NA_real_, power_limit = NA_real_, index = NA_integer_,
  pci_bus_id = NA_character_, mig = NA, problem = NA_character_
)

# The columns of smi(), for sources that know only some of them.
card_table <- function(known) {
  blank <- c(card_columns, added_columns$cuda_smi)
  list2DF(utils::modifyList(lapply(blank, rep, length(known$name)), known))
}

# Such as "580.82.07". NVML knows it also where a container hides the kernel module's file.
driver_release <- function() {
  file <- "/proc/driver/nvidia/version"
  line <- if (file.access(file, 4L) == 0L) readLines(file, 1L) else character()
  release <- regmatches(line, regexpr("[0-9]{3,}\\.[0-9.]+", line))
  c(native(C_nvml_state)$version, release, NA_character_)[[1L]]
}

# NULL if NVML does not work, or sees no card.
nvml_cards <- function() {
  cards <- card_table(native(C_smi))
  if (nrow(cards) == 0) {
    return(NULL)
  }
  cards$device <- if (native(C_driver_started)) actual_ordinals(cards) else predict_ordinals(cards)
  cards
}

actual_ordinals <- function(cards) {
  # A driver that has failed can use no card, and that is when NVML's view is needed most.
  usable <- tryCatch(driver_cards(), cur_error = function(error) card_table(list()))
  by_uuid <- match(cards$uuid, usable$uuid, incomparables = NA)
  # A partition has a UUID of its own, but shares its card's place on the bus.
  by_bus <- match(cards$pci_bus_id, usable$pci_bus_id, incomparables = NA)
  usable$device[as.integer(ifelse(is.na(by_uuid), by_bus, by_uuid))]
}

# The cards that CUDA can use. This starts CUDA, but opens no context.
driver_cards <- function() {
  device_table(seq_len(cudaGetDeviceCount()) - 1L)
}

cpu_card <- function() {
  utils::modifyList(device_table(-1L), native(C_cpu_reading))
}

device_table <- function(devices) {
  properties <- lapply(devices, cudaGetDeviceProperties)
  column <- function(name, type) vapply(properties, `[[`, type, name)
  card_table(list(
    device = devices, name = column("name", ""), uuid = column("uuid", ""),
    memory_total = column("totalGlobalMem", 0), pci_bus_id = column("pciBusId", ""),
    mig = startsWith(column("uuid", ""), "MIG-")
  ))
}

process_command <- function(folder) {
  unreadable <- function(condition) raw()
  bytes <- tryCatch(
    readBin(file.path(folder, "cmdline"), "raw", 4096),
    warning = unreadable, error = unreadable
  )
  if (length(bytes) == 0) {
    return(NA_character_)
  }
  bytes[bytes == 0] <- charToRaw(" ")
  trimws(iconv(rawToChar(bytes), "UTF-8", "UTF-8", sub = "byte"))
}
