#' Give each worker of a cluster a device
#'
#' Spreads the workers of a `parallel` cluster evenly over the GPUs of their own nodes, and calls
#' [cudaSetDevice()] on each. Every worker chooses only among the cards that it can see, so a
#' scheduler's `CUDA_VISIBLE_DEVICES` is respected, also where it differs from worker to worker.
#'
#' A worker with no GPU, or one that has chosen the CPU device, stays on the CPU device. One whose
#' card does not open is moved to another. A worker that fails altogether is reported in its row,
#' with a warning, and the others keep their devices.
#'
#' cur must be installed on every worker. This session needs no GPU, and does not start CUDA.
#'
#' @param cl A cluster, as from [parallel::makeCluster()].
#' @return A data frame with a row for each worker: `worker`, its place in `cl`; `host`; `device`,
#'   as that worker numbers it, with -1 for the CPU device and `NA` after a failure; the card's
#'   `name` and `uuid`; and `error`, which is `NA` unless the worker failed.
#' @seealso [bench_bandwidth()] measures every card of a cluster.
#' @examples
#' cl <- parallel::makeCluster(2)
#' cuda_assign(cl)
#' parallel::clusterEvalQ(cl, cur::cudaGetDevice())
#' parallel::stopCluster(cl)
#' @export
cuda_assign <- function(cl) {
  survey <- survey_cluster(cl)
  untried <- survey$choices
  assigned <- untried[0, ]
  errors <- survey$errors

  while (nrow(untried) > 0) {
    rows <- spread_workers(untried, assigned$card)
    plan <- untried[rows, ]
    replies <- ask_workers(cl[plan$worker], "worker_open", lapply(plan$device, list))
    errors[plan$worker] <- reply_field(replies, "error")
    assigned <- rbind(assigned, plan[is.na(errors[plan$worker]), ])
    untried <- untried[-rows, ]
    untried <- untried[!untried$worker %in% assigned$worker, ]
  }

  warn_of_failed_workers(errors)
  workers <- seq_along(cl)
  chosen <- assigned[match(workers, assigned$worker), c("device", "name", "uuid")]
  data.frame(worker = workers, host = survey$hosts, chosen, error = errors, row.names = NULL)
}

# Picks a row of `choices` for each worker in it: the card with the fewest workers so far. Those
# with the least choice go first, so that others do not take the only card that they have.
spread_workers <- function(choices, taken) {
  by_worker <- split(seq_len(nrow(choices)), choices$worker)
  picked <- integer()
  for (rows in by_worker[order(lengths(by_worker))]) {
    load <- vapply(choices$card[rows], function(card) sum(taken == card), integer(1))
    row <- rows[which.min(load)]
    picked <- c(picked, row)
    taken <- c(taken, choices$card[row])
  }
  picked
}

# Each worker's host and error, and in `choices` a row for each device that each worker may use.
# `card` names the hardware, which two workers may know by different numbers.
survey_cluster <- function(cl) {
  if (!is_cluster(given(cl))) {
    cur_abort("argument", "`cl` must be a cluster with workers, as from parallel::makeCluster().")
  }
  replies <- ask_workers(cl, "worker_devices")
  hosts <- reply_field(replies, "host")
  # A worker that is gone cannot say, but the cluster knows where it was started.
  hosts[is.na(hosts)] <- reply_field(cl, "host")[is.na(hosts)]
  errors <- reply_field(replies, "error")

  choices <- lapply(which(is.na(errors)), function(i) data.frame(worker = i, replies[[i]]$value))
  none <- data.frame(worker = integer(), usable_devices(card_table(list())))
  choices <- do.call(rbind, c(list(none), choices))
  choices$host <- hosts[choices$worker]
  choices$card <- paste(choices$host, ifelse(is.na(choices$uuid), choices$device, choices$uuid))
  list(hosts = hosts, errors = errors, choices = choices)
}

is_cluster <- function(cl) {
  is_node <- function(node) is.object(node) && is.list(node)
  inherits(cl, "cluster") && is.list(cl) && length(cl) > 0 && all(vapply(cl, is_node, TRUE))
}

warn_of_failed_workers <- function(errors) {
  failed <- which(!is.na(errors))
  if (length(failed) > 0) {
    more <- if (length(failed) > 1) sprintf(" The `error` column has %d more.", length(failed) - 1)
    cur_warn(paste0("Worker ", failed[1], " failed: ", errors[failed[1]], more))
  }
}

# Calls one of cur's functions on all the workers at once, with a list of arguments for each.
# A reply has a `value` or an `error`, and a `host` unless the worker is gone.
#
# parallel's exported functions stop at the first dead worker, and leave the other workers' replies
# unread for a later call to mistake for its own. Hence the two steps that they are made of.
ask_workers <- function(cl, name, arguments = rep(list(list()), length(cl))) {
  send <- utils::getFromNamespace("sendCall", "parallel")
  receive <- utils::getFromNamespace("recvResult", "parallel")
  lost <- function(error) {
    list(error = sprintf("The worker is gone (%s).", conditionMessage(error)))
  }
  # Outside cur's namespace, the request also reaches a worker that lacks cur.
  request <- answer_request
  environment(request) <- baseenv()

  unsent <- lapply(seq_along(cl), function(i) {
    tryCatch(error = lost, {
      send(cl[[i]], request, list(name, arguments[[i]]))
      NULL
    })
  })
  lapply(seq_along(cl), function(i) {
    if (is.null(unsent[[i]])) tryCatch(receive(cl[[i]]), error = lost) else unsent[[i]]
  })
}

reply_field <- function(replies, field) {
  vapply(replies, function(reply) c(as.character(reply[[field]]), NA)[1], "")
}

# The rest runs on the workers.

answer_request <- function(name, arguments) {
  reply <- tryCatch(
    list(value = do.call(name, arguments, envir = loadNamespace("cur"))),
    error = function(error) list(error = conditionMessage(error))
  )
  c(reply, host = Sys.info()[["nodename"]])
}

worker_devices <- function() {
  # The CPU device is current where the settings ask for it or there is no GPU. A worker that was
  # told to insist on a GPU fails here without one.
  on_cpu <- suppressMessages(cudaGetDevice()) < 0
  usable_devices(if (on_cpu) cpu_card() else driver_cards())
}

usable_devices <- function(cards) {
  data.frame(cards[c("device", "name", "uuid")], open = cards$device %in% native(C_devices_open))
}

worker_open <- function(device) {
  cudaSetDevice(device)
  # This opens the context, so that a broken card fails here and not in the user's job.
  cudaMemGetInfo()
}
