# Which number CUDA will give each card, worked out without starting CUDA. Starting it would fix
# CUDA_VISIBLE_DEVICES for the rest of the session, and spoil the GPU for forked children.

# `cards` has NVML's columns uuid, name and mig, in NVML's order, which is that of the PCI bus.
# `partitions` has the `uuid` of each MIG instance, and its card's `index`.
# Gives NA for a card that is hidden, or whose place cannot be known.
predict_ordinals <- function(cards,
                             visible = Sys.getenv("CUDA_VISIBLE_DEVICES", NA),
                             order = Sys.getenv("CUDA_DEVICE_ORDER"),
                             partitions = native(C_smi_partitions)) {
  entries <- trimws(strsplit(iconv(visible, to = "ASCII", sub = "?"), ",", fixed = TRUE)[[1]])
  chosen <- if (is.na(visible)) {
    cuda_enumeration(cards, order)
  } else if (grepl("^(GPU|MIG)-", entries[1])) {
    vapply(entries, find_card, integer(1), cards, partitions)
  } else {
    positions <- suppressWarnings(as.integer(sub("^[+]?([0-9]+).*|.*", "\\1", entries)))
    cuda_enumeration(cards, order)[positions + 1]
  }

  # CUDA ignores an entry that names no card, and all that follow it.
  chosen <- chosen[cumsum(is.na(chosen)) == 0]
  if (grepl("^MIG-", entries[1])) {
    # Whether it shows more than the first partition depends on the driver.
    chosen <- utils::head(chosen, 1)
  } else if (anyDuplicated(chosen) || any(cards$mig[chosen])) {
    # It refuses a list with repeats, and shows a partitioned card in place of the whole ones.
    chosen <- integer()
  }
  match(seq_len(nrow(cards)), chosen) - 1L
}

# The rows of `cards` in the order that CUDA counts them, or none if that cannot be known. CUDA
# leaves out a card that cannot be opened, and by default puts the fastest first, by a rule that
# NVIDIA does not publish.
cuda_enumeration <- function(cards, order) {
  open <- which(!is.na(cards$uuid))
  by_bus <- order == "PCI_BUS_ID" || length(unique(cards$name[open])) <= 1
  if (by_bus && !any(cards$mig)) open else integer()
}

# The row of the card that is named by GPU-<uuid>, or that holds the partition named by MIG-<uuid>
# or MIG-GPU-<uuid>/<GPU instance>/<compute instance>.
find_card <- function(entry, cards, partitions) {
  if (!startsWith(entry, "MIG-")) {
    return(find_uuid(entry, cards$uuid))
  }
  row <- if (startsWith(entry, "MIG-GPU-")) {
    find_uuid(sub("^MIG-(.*)/[0-9]+/[0-9]+$", "\\1", entry), cards$uuid)
  } else {
    partitions$index[find_uuid(entry, partitions$uuid)] + 1L
  }
  if (isTRUE(cards$mig[row])) row else NA_integer_
}

# Any prefix that fits one card alone will do.
find_uuid <- function(prefix, uuids) {
  found <- which(startsWith(uuids, prefix))
  if (length(found) == 1) found else NA_integer_
}
