# Launching the kernels in inst/include/cur/jobs.

# Runs so many `jobs` of the function `name` in that `header`, and gives their `length` doubles. The
# function takes the job's number, the `tables`, the `numbers` and the output. The first table is a
# device vector of doubles.
run_jobs <- function(header, name, jobs, tables, numbers, length) {
  lend <- function(x) native(C_vector_lend, in_double(x))
  inputs <- c(lapply(on_one_device(tables), lend), as.list(as.double(numbers)))
  attr(inputs, "tables") <- length(inputs)
  made <- run_plan(
    C_plan_jobs, name, inputs, jobs_plan(header, name, length(tables), length(numbers)),
    jobs, length
  )
  native(C_vector_adopt, made)
}

jobs_plan <- function(header, name, tables, numbers) {
  label <- sub("<.*", "", name)
  inputs <- paste0("input", seq_len(tables + numbers))
  declared <- paste(rep(c("const double*", "double"), c(tables, numbers)), inputs)
  list(
    label = label, kind = "jobs", width = 1L,
    roles = c("length", rep(c("table", "scalar"), c(tables, numbers)), "scratch"),
    types = c(NA, rep("double", tables + numbers), NA),
    source = c(
      sprintf("#include <cur/jobs/%s.cuh>", header),
      sprintf("__global__ void %s(long long n, %s, double* out) {", label, toString(declared)),
      sprintf(
        "  cur::jobs::for_each(n, [&](long long job) { cur::jobs::%s(job, %s, out); });",
        name, toString(inputs)
      ),
      "}"
    )
  )
}
