# bench_bandwidth() over a cluster, and the comparison of cards that its summary makes.

# Nodes are measured side by side, but each node's cards in turn, as they share its memory and bus.
bench_across <- function(cl, bytes, reps) {
  survey <- survey_cluster(cl)
  choices <- survey$choices
  choices$label <- card_labels(choices)
  # A card in exclusive mode serves only the worker that already has it open.
  choices <- choices[order(match(choices$card, choices$card), !choices$open), ]

  failed <- which(!is.na(survey$errors))
  results <- lapply(failed, function(worker) {
    failed_measurement(survey$hosts[worker], paste("worker", worker), survey$errors[worker])
  })
  errors <- survey$errors
  gone <- integer()
  cli::cli_progress_bar("Measuring cards", total = length(unique(choices$card)))

  while (nrow(choices) > 0) {
    plan <- choices[order(choices$worker %in% gone), ]
    plan <- plan[!duplicated(plan$host), ]
    replies <- ask_workers(
      cl[plan$worker], "worker_bandwidth", lapply(plan$device, list, bytes, reps)
    )
    problems <- reply_field(replies, "error")
    errors[plan$worker[!is.na(problems)]] <- problems[!is.na(problems)]
    gone <- c(gone, plan$worker[is.na(reply_field(replies, "host"))])
    results <- c(results, Map(measured_rows, replies, plan$host, plan$label))
    choices <- choices[!choices$card %in% plan$card, ]
    cli::cli_progress_update(nrow(plan))
  }

  warn_of_failed_workers(errors)
  rows <- rbind_results(results, "cuda_bench_bandwidth")
  stamp_format(data.frame(rows[order(rows$host), ], row.names = NULL), "cuda_bench_bandwidth")
}

# As a benchmark on the worker would have it. Where a scheduler gives each worker one card, all of
# them are device 0, and only their UUIDs tell them apart.
card_labels <- function(choices) {
  labels <- device_label(choices$device, choices$name)
  places <- paste(choices$host, labels)
  unclear <- lengths(lapply(split(choices$card, places), unique))[places] > 1
  ifelse(unclear, paste0(labels, " (", substr(choices$uuid, 1, 12), ")"), labels)
}

measured_rows <- function(reply, host, label) {
  if (!is.null(reply$error)) {
    return(failed_measurement(host, label, reply$error))
  }
  rows <- as.data.frame(reply$value)
  rows$device <- label
  rows
}

failed_measurement <- function(host, device, error) {
  blank <- bandwidth_row(NA_character_, NA_character_, NA_real_, NA_real_, NA)
  added <- added_columns$cuda_bench_bandwidth
  data.frame(host, device, driver = NA_character_, blank, error, added)
}

# Leaves the worker on its own device, and holding no context that it did not hold before.
worker_bandwidth <- function(device, bytes, reps) {
  own <- suppressMessages(cudaGetDevice())
  was_open <- device %in% native(C_devices_open)
  cudaSetDevice(device)
  on.exit({
    if (!was_open) try(cudaDeviceReset(), silent = TRUE)
    cudaSetDevice(own)
  })
  bench_bandwidth(bytes, reps)
}

# Adds `of_peers` and `slow` to a summary. A link that has lost half its lanes or a generation runs
# at 0.5 of its peers, whereas sound cards on different sockets stay well above the threshold.
mark_slow_cards <- function(rates, threshold = 0.75) {
  model <- gsub("^[0-9]+: | [(]GPU-[0-9a-f]+[)]$", "", rates$device)
  trial <- paste(model, rates$direction, rates$memory, rates$bytes)
  rates$of_peers <- vapply(seq_along(trial), function(row) {
    peers <- setdiff(which(trial == trial[row]), row)
    rates$gb_per_s[row] / stats::median(rates$gb_per_s[peers])
  }, numeric(1))
  # The other kinds of memory measure the host's threads as much as the card.
  rates$slow <- rates$memory %in% c("pinned", "device") & rates$of_peers < threshold
  rates$slow[is.na(rates$of_peers)] <- NA
  rates
}
