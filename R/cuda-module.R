#' Compile kernels that share their variables
#'
#' `cuda_module()` compiles a whole source at once, as [cuda_kernel()] does one kernel of it. Its
#' kernels share its `__device__`, `__constant__` and `__managed__` variables, and R can read and
#' write those. If the device does not support some of the kernels, such as those that use textures,
#' the others still load.
#'
#' `m$name` or `m[["name"]]` is a kernel, or a [buffer][buffers] over a variable. A namespace may be
#' left out, and a template needs its arguments, as in `m[["scale<float>"]]`. `names(m)` lists them,
#' and `m[names]` gives a list.
#'
#' A variable's buffer has all its elements, in C's order. It is of the variable's type, or that of
#' its parts for `float4` and the like, and raw for a struct or a `short`.
#' `m$name[i] <- value` and
#' `m$name <- value` write to it. A variable that is `const` gives a copy, and cannot be written.
#'
#' Each device has its own values, and `m$name` is on the current one. They start afresh after
#' [cudaDeviceReset()]. A module that is restored by [readRDS()] or sent to a worker starts with
#' those that it had on the current device, or else on the one that it last ran on. So does a kernel
#' that travels without its module, though R cannot reach them. If they could not be read, or one is
#' a pointer that was set, it refuses to run.
#'
#' A template's instance is compiled when it is first asked for, apart from the module. Each launch
#' of it copies the variables that it uses in and out, so the address of one lasts only for that
#' launch.
#'
#' @inheritParams cuda_kernel
#' @param symbol A variable of a module, as `m$name`.
#' @param dst,src A buffer or an R vector, as for [cudaMemcpy()].
#' @param count Number of elements. By default all of `src`, or the rest of `symbol`.
#' @param offset Elements of `symbol` to skip.
#' @param kind The direction, as for [cudaMemcpy()]. It may be left out.
#' @return `cuda_module()` returns an object of class `cuda_module`. The copies return their
#'   destination, invisibly.
#' @examples
#' m <- cuda_module("
#'   __constant__ double weight[2];
#'   __device__ int calls;
#'   __global__ void scale(double* x) {
#'     x[threadIdx.x] *= weight[threadIdx.x];
#'     atomicAdd(&calls, 1);
#'   }")
#' m
#' cudaMemcpyToSymbol(m$weight, c(10, 100))
#' x <- to_device(c(1, 2))
#' m$scale(x, .grid = 1, .block = 2)
#' to_host(x)
#' calls <- 0L
#' cudaMemcpyFromSymbol(calls, m$calls)
#' calls
#' @export
cuda_module <- function(source = NULL, file = NULL, options = NULL) {
  state <- new_kernel(c(kernel_program(source, file, options = options), module = TRUE))
  state$kernels <- state$buffers <- list()
  state$saving <- saving_of_variables(state)
  structure(list(version = module_version, state = state), class = "cuda_module")
}

# A module is saved as its `version` and its `state`: a kernel that does nothing, whose code holds
# the others. That also keeps the `kernels`, and the variables' `buffers`, once asked for.
# Version 1 has no `saving`, which holds the variables' values.
module_version <- 2L

module_state <- function(m) {
  if (!is.list(m) || !isTRUE(.subset2(m, "version") %in% seq_len(module_version))) {
    cur_abort("unsupported", paste(
      "This module was saved by a later version of cur.",
      "Update cur, or call cuda_module() on its source again."
    ))
  }
  .subset2(m, "state")
}

#' @export
names.cuda_module <- function(x) as.character(unlist(module_state(x)$contents, use.names = FALSE))

#' @export
length.cuda_module <- function(x) length(names(x))

#' @export
`$.cuda_module` <- function(x, name) x[[name]]

#' @export
`[[.cuda_module` <- function(x, i, ...) {
  state <- module_state(x)
  if (is.numeric(i) && isTRUE(i %in% seq_along(x))) i <- names(x)[[i]]
  known <- if (is_string(i)) state$kernels[[i]]
  if (!is.null(known)) {
    return(known)
  }
  name <- member_name(x, i)
  if (name %in% state$contents$variables) {
    return(module_variable(state, name, cudaGetDevice()))
  }
  state$kernels[[i]] <- kernel_function(new_kernel(replace(state$program, "name", name), state))
}

#' @export
`[.cuda_module` <- function(x, i, ...) {
  if (missing(i)) i <- names(x) else if (!is.character(i)) i <- names(x)[i]
  sapply(i, function(name) x[[name]], simplify = FALSE)
}

#' @export
as.list.cuda_module <- function(x, ...) x[]

# In full, with its namespace and template arguments.
member_name <- function(m, name) {
  check_kernel_name(name %||% NA)
  name <- sub("^::", "", trimws(name))
  plain <- sub(" *<.*", "", name)
  found <- names(m)[find_qualified(plain, names(m))]
  if (length(found) != 1L) {
    cur_abort("argument", paste0(
      'The module has no single kernel or variable called "', plain, '". It has ',
      if (length(m) > 0L) trim_long_lines(toString(dQuote(names(m), FALSE))) else "none", "."
    ))
  }
  paste0(found, substring(name, nchar(plain) + 1L))
}

#' @export
`$<-.cuda_module` <- function(x, name, value) { # nolint: object_name_linter.
  `[[<-`(x, name, value = value)
}

#' @export
`[[<-.cuda_module` <- function(x, i, ..., value) {
  symbol <- x[[i]]
  check_symbol_takes(symbol, value)
  # `m$name[i] <- value` has written already, and hands the buffer back.
  if (!identical(symbol, value)) symbol[] <- value
  x
}

#' @importFrom utils .DollarNames
#' @export
.DollarNames.cuda_module <- function(x, pattern = "") { # nolint: object_name_linter.
  grep(pattern, names(x), value = TRUE)
}

#' @export
format.cuda_module <- function(x, ...) {
  contents <- Filter(length, module_state(x)$contents)
  listed <- sprintf("%s: %s", names(contents), vapply(contents, toString, "", width = 200L))
  paste("<cuda_module>", paste(listed, collapse = "; "))
}

#' @export
print.cuda_module <- function(x, ...) {
  cat(format(x), "\n", sep = "")
  invisible(x)
}

#' @export
str.cuda_module <- function(object, ...) cat(" ", format(object), "\n", sep = "")
