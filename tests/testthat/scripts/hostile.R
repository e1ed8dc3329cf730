# Gives every export hostile arguments, in a session of its own.

library(cur)

# Valid arguments for every export. Each is replaced in turn, so that the rest cannot mask it.
valid_calls <- function() {
  source <- "__global__ void twice(double *x, int n) { if (x && !threadIdx.x && n > 0) *x *= 2; }"
  buffer <- quote(to_device(c(1, 2, 3)))
  stream <- quote(cudaStreamCreate())
  event <- quote(recorded())
  graph <- quote(captured())
  exec <- quote(cuda_capture(NULL))
  kernel <- bquote(cuda_kernel(.(source)))
  symbol <- quote(cuda_module("__device__ double v[3];")$v)
  copy <- list(
    dst = buffer, src = c(4, 5, 6), count = 1, size = "double", kind = "h", dst_offset = 0,
    src_offset = 0
  )
  fill <- list(dev_ptr = buffer, value = 0, count = 1, size = "double")
  option <- list(spot = 100, strike = 90, time = 1, rate = 0.05, dividend = 0)
  same <- function(names, arguments) stats::setNames(rep(list(arguments), length(names)), names)
  c(
    same(c("cudaGetDeviceCount", "cudaGetDevice", "cudaMemGetInfo", "cudaDeviceReset"), list()),
    same(c("cudaDeviceSynchronize", "cuda_available", "cuda_sitrep", "cuda_memory", "smi"), list()),
    same(c("smi_processes", "cudaEventCreate", "cuda_seed"), list()),
    same(c("cudaSetDevice", "cudaGetDeviceProperties"), list(device = quote(home))),
    same(c("cudaMalloc", "cudaMallocHost"), list(count = 3, size = "int")),
    same(c("int_cuda", "float_cuda", "double_cuda"), list(nrow = 2, ncol = 2)),
    same(c("cudaStreamSynchronize", "cudaStreamQuery", "cudaStreamDestroy"), list(stream = stream)),
    same(c("cudaStreamBeginCapture", "cudaStreamEndCapture"), list(stream = stream)),
    same(c("cudaEventSynchronize", "cudaEventQuery", "cudaEventDestroy"), list(event = event)),
    same(c("cudaEventRecord", "cudaStreamWaitEvent"), list(event = event, stream = stream)),
    same(c("cudaGraphInstantiate", "cudaGraphDestroy"), list(graph = graph)),
    same(c("cuda_capture", "cuda_profile"), list(expr = 1)),
    list(
      cudaFree = list(dev_ptr = buffer), to_host = list(x = buffer),
      to_device = list(x = 1:3, type = "float"), as_cuda = list(x = 1:3, type = "float"),
      is_cuda = list(x = 1), cuda_eval = list(x = 1), use_cuda = list(on = FALSE),
      cudaMemcpy = copy, cudaMemcpyAsync = c(copy, stream = stream),
      cudaMemset = fill, cudaMemsetAsync = c(fill, stream = stream),
      cudaEventElapsedTime = list(start = event, end = event),
      cudaGraphLaunch = list(exec = exec, stream = stream),
      cudaGraphExecDestroy = list(exec = exec),
      with_cuda = list(code = 1), cuda_explain = list(code = 1),
      cuda_time = list(expr = 1, reps = 1), smi_trace = list(expr = 1, interval = 0.01),
      cuda_kernel = list(source = source, file = NULL, name = "twice", options = character()),
      cuda_module = list(source = source, file = NULL, options = character()),
      cudaMemcpyToSymbol = list(symbol = symbol, src = 1, count = 1, offset = 0),
      cudaMemcpyFromSymbol = list(dst = buffer, symbol = symbol, count = 1, offset = 0),
      cuda_view = list(x = buffer, offset = 1, count = 1),
      cudaFreeHost = list(ptr = quote(cudaMallocHost(1, "int"))),
      cudaStreamCreate = list(non_blocking = TRUE, priority = 0),
      cudaFuncGetAttributes = list(kernel = kernel),
      cudaDeviceGetAttribute = list(attribute = "warp", device = quote(home)),
      cudaOccupancyMaxActiveBlocksPerMultiprocessor = list(kernel = kernel, block = 1, shared = 0),
      cuda_function = list(f = quote(function(x) x)),
      kernel_source = list(k = kernel, format = "cuda"),
      cuda_export = list(k = kernel, dir = quote(tempfile()), x = buffer, n = 3, .n = 3),
      cuda_runif = list(n = 2, min = 0, max = 1, type = "double"),
      cuda_rnorm = list(n = 2, mean = 0, sd = 1, type = "double"),
      cuda_sample = list(n = 3, size = 2, replace = FALSE),
      cuda_install = list(what = "nvrtc", from = quote(tempdir())),
      cuda_assign = list(cl = NULL),
      black_scholes = c(option, vol = 0.2, greeks = FALSE, precision = "double"),
      implied_vol = c(option, price = 20, type = "call", status = FALSE),
      bench_bandwidth = list(bytes = 8, reps = 1, cl = NULL),
      bench_graph = list(kernels = 1, instances = 1, increments = 1),
      bench_black_scholes = list(n = 2, precision = "double", reps = 1, base_r_max = 2),
      `[` = list(buffer, 1), `[<-` = list(buffer, 1, value = 0), head = list(buffer, n = 1),
      `+` = list(buffer, 1), sum = list(buffer, na.rm = FALSE),
      launch = list(x = buffer, n = 3, .grid = 1, .block = 4, .shared = 0, .stream = NULL),
      mapped = list(x = buffer)
    )
  )
}

setwd(tempdir())
# Whatever cuda_install() is given, it must find nothing to download.
Sys.setenv(PIP_NO_INDEX = "1", R_USER_DATA_DIR = tempdir())
options(cur.memory_limit = "1MiB", warn = -1)
calls <- valid_calls()
home <- cudaGetDevice()
recorded <- function() {
  event <- cudaEventCreate()
  cudaEventRecord(event)
  event
}
captured <- function() {
  cudaStreamBeginCapture()
  cudaStreamEndCapture()
}
launch <- cuda_kernel(calls$cuda_kernel$source)
mapped <- cuda_function(function(x) x)
freed <- to_device(1)
cudaFree(freed)
hostile <- list(
  NULL, NA, NA_integer_, NA_character_, NaN, -1, 0.5, Inf, 1e300, c(1, 2), numeric(), character(),
  "", "%s%n%s", "\xff\xfe", c("a", "b"), 1i, as.raw(1), list(), list(1, "a"),
  quote(x), quote(f(x)), sum, globalenv(),
  attr(file(""), "conn_id"), freed, unserialize(serialize(freed, NULL)), cudaEventCreate()
)
with_operators <- list(factor("a"), data.frame(a = 1), Sys.Date())

# NULL if the call works or fails as it should.
problem_with <- function(value, name, slot) {
  arguments <- calls[[name]]
  arguments[slot] <- list(call("quote", value))
  outcome <- tryCatch(eval(as.call(c(as.name(name), arguments)), globalenv()), error = identity)
  try(cudaStreamEndCapture(), silent = TRUE)
  cudaSetDevice(home)
  classed <- inherits(outcome, "cur_error") && !inherits(outcome, "cur_internal_error")
  if (inherits(outcome, "error") && !classed) {
    paste(name, slot, substr(deparse1(value), 1, 30), conditionMessage(outcome), sep = " | ")
  }
}

problems_of <- function(name) {
  # Without a buffer in first place these would be R's own functions.
  is_method <- name %in% c("[", "[<-", "head", "+", "sum")
  # Before 4.3, R itself refuses an operator whose two sides both have a method.
  values <- c(hostile, if (name != "+" || getRversion() >= "4.3") with_operators)
  slots <- setdiff(seq_along(calls[[name]]), if (is_method) 1)
  lapply(slots, function(slot) lapply(values, problem_with, name, slot))
}

main <- function() {
  problems <- as.character(unlist(lapply(names(calls), problems_of)))
  list(tried = names(calls), problems = problems, usable = to_host(to_device(1:3)))
}
