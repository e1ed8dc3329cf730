# What an administrator should know of a card: whether it is sound, and what its link can carry.

# For each row of smi(), the findings in words, or NA.
card_alerts <- function(cards) {
  # A card at rest lowers its link's generation to save power, so only a busy one is held to it.
  busy <- cards$utilization >= 50 & !grepl("gpu_idle", cards$throttle, fixed = TRUE)
  findings <- cbind(
    ifelse(grepl("fallen off the bus", cards$problem, fixed = TRUE), "out of service", NA),
    ifelse(
      cards$pcie_width < cards$pcie_width_max,
      sprintf("link narrowed to x%d of x%d", cards$pcie_width, cards$pcie_width_max), NA
    ),
    ifelse(
      busy & cards$pcie_gen < cards$pcie_gen_max,
      sprintf("link at PCIe %d of %d under load", cards$pcie_gen, cards$pcie_gen_max), NA
    ),
    ecc_finding(cards$ecc_uncorrected, "uncorrected"),
    ecc_finding(cards$ecc_corrected, "corrected"),
    slowdown_finding(cards$throttle)
  )
  join_known(findings, "; ")
}

ecc_finding <- function(count, kind) {
  errors <- ifelse(count == 1, "ECC error", "ECC errors")
  ifelse(count > 0, paste(format_count(count), kind, errors), NA)
}

# The other reasons, such as a power cap, are those of a sound card doing as it was told. A change
# of clocks can show as a bare "hw_slowdown".
slowdown_finding <- function(throttle) {
  has <- function(reason) grepl(reason, throttle, fixed = TRUE)
  causes <- join_known(sep = ", ", cbind(
    ifelse(has("hw_thermal"), "too hot", NA), ifelse(has("hw_power_brake"), "power brake", NA)
  ))
  overheated <- ifelse(has("sw_thermal"), "slowed for passing its highest temperature", NA)
  ifelse(is.na(causes), overheated, paste0("hardware slowdown (", causes, ")"))
}

# GB/s that one lane carries each way, by generation: the signalling rate, less the line code.
# Generation 6 has no line code, but gives 14 bytes of each 256 to correcting errors.
pcie_lane_rates <- c(c(2.5, 5) * 8 / 10, c(8, 16, 32) * 128 / 130, 64 * 242 / 256) / 8

# GB/s that the current device's link should carry each way, or NA. This goes by the best that the
# link can do, so that a link which has degraded falls short of it.
link_rate <- function() {
  device <- cudaGetDevice()
  cards <- if (device >= 0L) nvml_cards()
  card <- match(device, cards$device)
  if (is.na(card)) {
    return(NA_real_)
  }
  pcie_lane_rates[cards$pcie_gen_max[[card]]] * cards$pcie_width_max[[card]]
}
