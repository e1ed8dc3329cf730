# Random operations on a device, and on a plain R model of it. It resets the device, so it needs a
# session of its own.

library(cur)

add <- cuda_kernel("__global__ void add(int *x, int amount, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] += amount;
}")
pick <- function(choices) choices[[sample.int(length(choices), 1)]]
problems <- character()
# A buffer's model is an environment, so that graphs share it as they share the buffer.
slots <- list()
graphs <- list()
streams <- list()
step <- 0
name <- ""

# `action` runs on the device, and `effect` on the model, if all of `models` are alive.
attempt <- function(models, action, effect) {
  alive <- all(vapply(models, function(model) model$alive, NA))
  refused <- inherits(tryCatch(action, cur_handle_error = identity), "cur_handle_error")
  if (refused == alive) problems <<- c(problems, paste("step", step, name, "refused:", refused))
  if (alive) effect
}

# Streams are independent, so a buffer that changes stream passes through the default one.
stream_for <- function(models) {
  if (length(streams) == 0) streams <<- list(NULL, cudaStreamCreate(), cudaStreamCreate())
  choice <- sample.int(3, 1)
  moves <- vapply(models, function(model) model$stream != choice, NA)
  if (any(moves)) cudaEventRecord(cudaEventCreate())
  for (model in models) model$stream <- choice
  streams[[choice]]
}

# Work that can be queued or captured: its buffers, how to issue it, and what it does.
draw_work <- function() {
  a <- pick(slots)
  b <- pick(slots)
  count <- sample.int(min(length(a$values), length(b$values)), 1)
  offset <- sample.int(length(a$values) - count + 1, 1) - 1
  amount <- sample.int(9, 1)
  span <- seq_len(count)
  pick(list(
    list(
      models = list(a), issue = function(s) cudaMemsetAsync(a$buffer, 0, count, stream = s),
      effect = function() a$values[span] <- 0L
    ),
    list(
      models = list(a), issue = function(s) add(a$buffer, amount, count, .n = count, .stream = s),
      effect = function() a$values[span] <- a$values[span] + amount
    ),
    list(
      models = list(a, b),
      issue = function(s) {
        cudaMemcpyAsync(a$buffer, b$buffer, count, stream = s, dst_offset = offset)
      },
      effect = function() a$values[offset + span] <- b$values[span]
    )
  ))
}

operations <- list(
  allocate = function() {
    values <- sample.int(1000, pick(c(1, 7, 64, 257, 40000)), replace = TRUE)
    allocator <- pick(list(cudaMalloc, cudaMallocHost, NULL, NULL))
    buffer <- if (is.null(allocator)) to_device(values) else allocator(length(values), "int")
    if (!is.null(allocator)) cudaMemcpy(buffer, values)
    model <- list2env(list(buffer = buffer, values = values, alive = TRUE, stream = 1))
    slots[[min(length(slots) + 1, sample.int(6, 1))]] <<- model
  },
  queue = function() {
    work <- draw_work()
    attempt(work$models, work$issue(stream_for(work$models)), work$effect())
  },
  write = function() {
    model <- pick(slots)
    at <- sample.int(length(model$values), 3, replace = TRUE)
    attempt(list(model), model$buffer[at] <- 1:3, model$values[at] <- 1:3)
  },
  read = function() {
    model <- pick(slots)
    attempt(list(model), seen <- to_host(model$buffer), {
      if (!identical(seen, model$values)) problems <<- c(problems, paste("step", step, "differs"))
    })
  },
  capture = function() {
    works <- replicate(3, draw_work(), simplify = FALSE)
    models <- unlist(lapply(works, `[[`, "models"))
    attempt(models, exec <- cuda_capture(for (work in works) work$issue(NULL)), {
      graphs[[min(length(graphs) + 1, sample.int(3, 1))]] <<- list(
        exec = exec, models = models, works = works
      )
    })
  },
  replay = function() {
    if (length(graphs) > 0) {
      graph <- pick(graphs)
      attempt(graph$models, cudaGraphLaunch(graph$exec, stream_for(graph$models)), {
        for (work in graph$works) work$effect()
      })
    }
  },
  free = function() {
    model <- pick(slots)
    attempt(list(model), cudaFree(model$buffer), model$alive <- FALSE)
  },
  collect = function() gc(full = runif(1) < 0.1),
  reset = function() {
    cudaDeviceReset()
    for (model in c(slots, unlist(lapply(graphs, `[[`, "models")))) model$alive <- FALSE
    streams <<- list()
  }
)

# Gives each disagreement, and what the ledger holds at the end.
main <- function(steps, seed) {
  set.seed(seed)
  weights <- c(15, 35, 5, 25, 4, 10, 2, 1)
  resets <- sample.int(steps, 4)
  for (i in seq_len(steps)) {
    step <<- i
    name <<- if (i %in% resets) "reset" else sample(names(operations)[1:8], 1, prob = weights)
    operations[[if (length(slots) == 0) "allocate" else name]]()
  }
  slots <<- NULL
  graphs <<- NULL
  gc()
  list(problems = problems, ledger = unlist(cuda_memory()[c("bytes", "buffers", "pinned_bytes")]))
}
