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
    lines <- readLines(builtin_file(file), encoding = "UTF-8")
    lines <- as.list(lines[lines != "#pragma once"])
    for (i in grep('^#include "', lines)) {
      lines[[i]] <- expand(sub('^#include "(.*)".*', "\\1", lines[[i]]))
    }
    unlist(lines)
  }
  paste0(expand(paste0(name, ".cu")), "\n", collapse = "")
}

black_scholes_plan <- function(arguments) {
  call <- tryCatch(
    as.list(match.call(black_scholes, as.call(c(quote(black_scholes), arguments))))[-1L],
    error = function(mismatch) {
      cause <- strtrim_long(conditionMessage(mismatch))
      cur_abort("argument", paste0("black_scholes() cannot take this call: ", cause, "."))
    }
  )
  prices <- do.call(black_scholes, call, quote = TRUE)
  inputs <- utils::modifyList(list(dividend = 0), call)
  inputs <- inputs[c("spot", "strike", "time", "rate", "dividend", "vol")]
  type <- if (is_buffer(prices$call)) {
    buffer_info(prices$call)$type
  } else {
    choose_string(c(call$precision, "double")[[1L]], c("double", "float"), "precision")
  }
  pricing_plan(inputs, prices, type)
}

# Fills in the struct of black_scholes.cu, and picks the kernel as runtime/options.rs does.
pricing_plan <- function(inputs, prices, type) {
  as_buffer <- function(x) {
    if (is_buffer(x) && buffer_info(x)$type == type) x else to_device(as.double(x), type)
  }
  is_column <- vapply(inputs, length, 0) != 1
  is_value <- !is_column & !vapply(inputs, is_buffer, NA)
  columns <- names(prices)
  greeks <- length(columns) > 2L
  flat <- !greeks && all(is_column[1:3], is_value[4:6]) && isTRUE(inputs$dividend == 0)
  per_thread <- if (type == "float") 4 else if (flat) 8 else 2
  n <- length(prices$call)

  fields <- sprintf("{%s.device, %d, 0}", export_variable(names(inputs)), is_column)
  fields[is_value] <- sprintf("{nullptr, 0, %s}", export_variable(names(inputs)[is_value]))
  values <- Map(declare_scalar, export_variable(names(inputs)[is_value]), inputs[is_value], "f64")
  list(
    program = kernel_program(builtin_source("black_scholes")),
    name = paste(collapse = "_", c(
      "black_scholes", if (greeks) "greeks", if (flat) "flat", if (type == "float") "f32" else "f64"
    )),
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
    arguments = "pricing", grid = ceiling(n / (256 * per_thread)), block = 256, shared = 0
  )
}
