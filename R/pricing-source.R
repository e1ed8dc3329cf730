# The kernels that ship with cur, as kernel_source() and cuda_export() show them.
# src/install.libs.R installs their files.

builtin_kernels <- c("black_scholes", "implied_vol")

builtin_name <- function(k) choose_string(k, builtin_kernels, "k")

builtin_file <- function(name) system.file("kernels", name, package = "cur")

builtin_ptx <- function(name) read_source(builtin_file(paste0(name, ".ptx")))

# One text, with each header written in where it is first included.
builtin_source <- function(name) {
  seen <- character()
  expand <- function(file) {
    if (file %in% seen) {
      return(character())
    }
    seen <<- c(seen, file)
    path <- if (startsWith(file, "cur/")) package_include(file) else builtin_file(file)
    lines <- readLines(path, encoding = "UTF-8")
    lines <- as.list(lines[lines != "#pragma once"])
    for (i in grep("^#include ", lines)) {
      lines[[i]] <- expand(sub('^#include ["<](.*)[">].*', "\\1", lines[[i]]))
    }
    unlist(lines)
  }
  paste0(expand(paste0(name, ".cu")), "\n", collapse = "")
}

black_scholes_export <- function(arguments) {
  call <- tryCatch(
    as.list(match.call(black_scholes, as.call(c(quote(black_scholes), arguments))))[-1L],
    error = function(mismatch) {
      cause <- trim_long_lines(conditionMessage(mismatch))
      cur_abort("argument", paste0("black_scholes() cannot take this call: ", cause, "."))
    }
  )
  prices <- do.call(black_scholes, call, quote = TRUE)
  inputs <- utils::modifyList(list(dividend = 0), call)
  inputs <- inputs[c("spot", "strike", "time", "rate", "dividend", "vol")]
  pricing_export(inputs, prices, call$precision)
}

# Fills in the struct of black_scholes.cu.
pricing_export <- function(inputs, prices, precision) {
  kernel <- native(C_black_scholes_kernel, inputs, length(prices) > 2L, precision)
  type <- kernel$precision
  as_buffer <- function(x) {
    if (is_buffer(x) && buffer_info(x)$type == type) x else to_device(as.double(x), type)
  }
  is_column <- vapply(inputs, length, 0) != 1
  is_value <- !is_column & !vapply(inputs, is_buffer, NA)
  columns <- names(prices)
  n <- length(prices$call)

  fields <- sprintf("{%s.device, %d, 0}", export_variable(names(inputs)), is_column)
  fields[is_value] <- sprintf("{nullptr, 0, %s}", export_variable(names(inputs)[is_value]))
  values <- Map(declare_scalar, export_variable(names(inputs)[is_value]), inputs[is_value], "f64")
  list(
    program = kernel_program(builtin_source("black_scholes")),
    name = kernel$entry,
    buffers = c(
      lapply(inputs[!is_value], function(x) export_buffer(as_buffer(x))),
      lapply(prices, function(x) export_buffer(NULL, as_buffer(x)))
    ),
    values = c(
      unlist(values, use.names = FALSE),
      sprintf("Pricing<%s> pricing = {};", type), sprintf("pricing.n = %.0f;", n),
      sprintf("pricing.%s = %s;", names(inputs), fields),
      sprintf("pricing.output[%s] = %s.device;", toupper(columns), export_variable(columns))
    ),
    arguments = "pricing", grid = kernel$blocks, block = 256, shared = 0
  )
}

#' @export
kernel_source.character <- function(k, # nolint: object_name_linter.
                                    format = c("cuda", "ptx"), ...) {
  name <- builtin_name(k)
  as_source(if (source_format(format) == "ptx") builtin_ptx(name) else builtin_source(name))
}

#' @export
describe_export.character <- function(k, arguments) { # nolint: object_name_linter.
  choose_string(k, "black_scholes", "k")
  black_scholes_export(arguments)
}
