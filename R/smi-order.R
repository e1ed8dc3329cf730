# Which number CUDA will give each card, worked out without starting CUDA. Starting it would fix
# CUDA_VISIBLE_DEVICES for the rest of the session, and spoil the GPU for forked children.

# `cards` has NVML's columns uuid, name and mig, in NVML's order, which is that of the PCI bus.
# Gives NA for a card that is hidden, or whose place cannot be known.
predict_ordinals <- function(cards,
                             visible = Sys.getenv("CUDA_VISIBLE_DEVICES", NA),
                             order = Sys.getenv("CUDA_DEVICE_ORDER")) {
  entries <- trimws(strsplit(iconv(visible, to = "ASCII", sub = "?"), ",", fixed = TRUE)[[1]])
  chosen <- if (is.na(visible)) {
    cuda_enumeration(cards, order)
  } else if (isTRUE(startsWith(entries[1], "GPU-"))) {
    vapply(entries, find_uuid, integer(1), uuids = cards$uuid)
  } else {
    positions <- suppressWarnings(as.integer(sub("^[+]?([0-9]+).*|.*", "\\1", entries)))
    cuda_enumeration(cards, order)[positions + 1]
  }

  # CUDA ignores an entry that names no card, and all that follow it.
  chosen <- chosen[cumsum(is.na(chosen)) == 0]
  # It refuses a list with repeats, and shows a partitioned card in place of the whole ones.
  if (anyDuplicated(chosen) || any(cards$mig[chosen])) {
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

# Any prefix that fits one card alone will do.
find_uuid <- function(prefix, uuids) {
  found <- which(startsWith(uuids, prefix))
  if (length(found) == 1) found else NA_integer_
}
