# Writes the kernel for a device vector's pending work, which src/rust/ops/vector/program.rs has
# flattened into lines of text. Line k gives the value `vk`, the index `ik`, or both; `i0` is the
# index of the result's element.
#
#   load <type> <index>        an element of a stored vector
#   constant <type>            a number
#   sequence <type> <index>    first + step * index
#   view <index> <axes>        the index in a view's source
#   block <index> <axes>       whether the index is inside a block, and its index there, or else 0
#   after <index>              the index in the second of two joined vectors, or else 0
#   choose <inside> <a> <b>    value a inside the block, and b outside
#   apply <function> <value>*  see `fused_call()`
#   give <type> <value>        a result
#   end <precision> <width> <ending>, where that is one of `fused_endings`
#
# Indices and loads are written here. What is computed from them is an R function of scalars, and
# goes through the translator like any other. The loops are in <cur/r/fused.cuh>.

fused_plan <- function(text) {
  lines <- strsplit(strsplit(text, "\n", fixed = TRUE)[[1L]], " ", fixed = TRUE)
  end <- lines[[length(lines)]]
  parts <- Map(
    function(words, k) fused_lines[[words[[1L]]]](k, words[-1L]),
    lines[-length(lines)], seq_len(length(lines) - 1L)
  )
  all_of <- function(field) do.call(c, lapply(parts, `[[`, field))
  inputs <- all_of("input")
  gives <- all_of("type")
  ending <- fused_endings[[end[[4L]]]](end[[3L]], gives, end[-(1:4)])
  # Floats that are only moved have no arithmetic to decide their precision.
  unit <- new_unit(if (!ending$widens && gives == "float") "float" else end[[2L]])
  body <- as.call(c(as.name("{"), all_of("statement"), as.call(c(quote(list), all_of("result")))))
  described <- list(names = names(inputs), types = inputs, shapes = rep("vector", length(inputs)))
  definition <- as.function(c(required_parameters(names(inputs)), body), asNamespace("stats"))
  result <- translate_function(unit, definition, "pending", described, NULL)
  parameters <- rbind(
    fused_parameter("length", "int64", "n"),
    do.call(rbind, lapply(parts, `[[`, "parameters")), ending$parameters
  )
  label <- paste0("r_fused_", end[[4L]])
  unit$headers <- c(unit$headers, "fused", ending$header)
  list(
    label = label, kind = if (end[[4L]] == "reduce") "reduce" else "map",
    width = as.integer(end[[3L]]), roles = parameters[, "role"], types = parameters[, "type"],
    source = c(
      kernel_preamble(unit, result),
      sprintf("extern \"C\" __global__ void %s(%s) {", label, toString(parameters[, "code"])),
      indent_lines(c(
        "using namespace cur::r;",
        fused_load(inputs, all_of("code")), fused_compute(inputs, result, gives, ending$widens),
        ending$code
      )),
      "}"
    )
  )
}

fused_parameter <- function(role, type, name) {
  form <- switch(role,
    table = "const %s* __restrict__ %s",
    output = "%s* __restrict__ %s",
    "%s %s"
  )
  code <- sprintf(form, if (role == "scratch") "cur::summary*" else storage_type(type), name)
  cbind(role = role, type = type, code = code)
}

fused_load <- function(inputs, code) {
  c(
    "struct loaded {", sprintf("  %s %s;", storage_type(inputs), names(inputs)), "};",
    "const auto load = [=](long long i0) {",
    indent_lines(c("loaded x;", code, "return x;")),
    "};"
  )
}

fused_compute <- function(inputs, result, gives, widens) {
  stored <- paste0("x.", names(inputs))
  arguments <- sprintf("e.read<%s>(%s)", result$argument_types, stored)
  values <- sprintf("keeping_na(e.write(result.%s), %s)", result$members, toString(stored))
  if (widens) values <- sprintf("e.read<floating<double>>(%s).value", values)
  type <- if (widens) "double" else storage_type(gives)
  packed <- sprintf("cur::pack<%s, %d>", type, length(gives))
  c(
    "const auto compute = [](const loaded& x) {",
    indent_lines(c(
      "context e;",
      sprintf("const auto result = %s(%s);", result$name, toString(c("e", arguments))),
      sprintf("return %s{{%s}};", packed, toString(values))
    )),
    "};"
  )
}

# A function is a name, or the code of a call with `%s` for each operand, as `dnorm(%s,log=TRUE)`.
fused_call <- function(fn, operands) {
  if (grepl("%s", fn, fixed = TRUE) || grepl("$s", fn, fixed = TRUE)) {
    return(str2lang(do.call(sprintf, as.list(c(fn, operands)))))
  }
  as.call(lapply(c(fn, operands), as.name))
}
