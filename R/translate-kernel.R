# Wraps a translated function in the kernel that applies it to every element.

# Translates `definition` for the arguments that `inputs` describes: their `names`, buffer `types`,
# and `shapes`, each "vector", "scalar" (passed as a double) or "single" (a buffer of length one).
translate_kernel <- function(definition, label, inputs, precision = "double", saved = NULL) {
  unit <- new_unit(precision)
  result <- tryCatch(
    translate_function(unit, definition, label, inputs, saved),
    stackOverflowError = function(error) refuse_past_limit("nesting")
  )
  captures <- unit$captures$above()
  bindings <- unit$bindings$above()
  if (length(inputs$names) + length(captures) + result$n > translation_limits[["parameters"]]) {
    refuse_past_limit("parameters")
  }
  outputs <- stored_as(result$types, precision)
  width <- group_width(unit, c(inputs$types[inputs$shapes == "vector"], outputs))
  name <- paste0("r_", name_stem(label))
  list(
    name = name,
    source = paste0(c(
      kernel_preamble(unit, result),
      kernel_entry(unit, name, inputs, result, outputs, width)
    ), "\n", collapse = ""),
    width = width, random = result$random, outputs = outputs,
    is_list = result$is_list, labels = result$labels, reduction = result$reduction,
    captures = captures, capture_types = vapply(captures, `[[`, "", "type"),
    bindings = bindings, checks = binding_checks(bindings)
  )
}

# Runs the four passes. Returns the form of the function's result, with the `name` of its C++
# function, its `argument_types`, the `types` and `members` of its results, and whether it draws
# `random` numbers.
translate_function <- function(unit, definition, label, inputs, saved) {
  source <- list(definition = definition, saved = saved)
  given <- as.character(inputs$names)
  resolved <- resolve_function(unit, definition, source, label, given, outermost = TRUE)
  lowered <- lower_function(resolved)
  types <- translated_type(inputs$types)
  needed <- node_needs(unit, lowered, 0L)[lowered$parameters] > 0L
  types[types == "real" & inputs$shapes == "scalar" & needed] <- "real64"
  instance <- infer_function(unit, lowered, types)
  emit_function(unit, instance)
  c(resolved$shape, list(
    name = instance$name, types = result_types(instance), members = instance$members,
    argument_types = types, random = lowered$draws
  ))
}

# Elements for each GPU thread: 16 bytes of the widest vector, unless loops give it enough to do as
# it is. A formula with some maths is bound by arithmetic, and gains from four doubles at a time.
group_width <- function(unit, types) {
  has_maths <- !all(unit$headers %in% c("types", "modulo", "integer64", "generators"))
  is_formula <- has_maths && unit$size >= 40L && unit$size <= 400L
  if (unit$loops) 1L else if (is_formula || !any(types %in% c("double", "int64"))) 4L else 2L
}

# The `names` and `types` of the context's members, and which `capture` each holds.
context_members <- function(unit) {
  captures <- unit$captures$above()
  names <- vapply(captures, `[[`, "", "member")
  in_double <- which(names %in% names(unit$in_double))
  list(
    names = c(names, sprintf("%s64", names[in_double])),
    types = c(vapply(captures, `[[`, "", "type"), rep("real64", length(in_double))),
    capture = c(seq_along(captures), in_double)
  )
}

kernel_preamble <- function(unit, result) {
  members <- context_members(unit)
  c(
    "// Translated from R by cur. Its types and operators follow R's rules, NA included.",
    paste("#define CUR_REAL", unit$precision),
    sprintf("#include <cur/r/%s.cuh>", union("element", setdiff(unit$headers, "types"))),
    if (!is.null(result$reduction)) "#include <cur/summary.cuh>",
    "", "namespace cur {", "namespace r {", "",
    sprintf("struct context : %s {", if (result$random) "random_element" else "element"),
    if (result$random) "  using random_element::random_element;",
    sprintf("  %s %s;", members$types, members$names),
    "};", "",
    unit$code$above(),
    "}  // namespace r", "}  // namespace cur", ""
  )
}

kernel_entry <- function(unit, name, inputs, result, outputs, width) {
  new_name <- new_namer()
  unique_names <- function(names, suffix) vapply(names, new_name, "", suffix, USE.NAMES = FALSE)
  input <- kernel_inputs(inputs, result$argument_types, unique_names(inputs$names, "_in"))
  members <- context_members(unit)
  captured <- unique_names(members$names[!duplicated(members$capture)], "_captured")
  names <- unique_names(if (result$is_list) result$members else "result", "_out")
  output <- if (is.null(result$reduction)) {
    stored_outputs(outputs, names)
  } else {
    reduced_output(reduction_method(result$reduction$name, outputs), names)
  }
  values <- if (result$is_list) paste0("result.", result$members) else "result"
  sources <- c(input$sources, captured)
  floats <- if (length(sources) > 0L) names[outputs == "float"]
  parameters <- c(
    "long long n", "long long offset", input$parameters, sprintf("double %s", captured),
    if (result$random) "double seed", output$parameters
  )
  element <- c(
    if (result$random) "context e(seed, offset + at.index(k));" else "context e;",
    sprintf("e.%s = e.read<%s>(%s);", members$names, members$types, captured[members$capture]),
    sprintf("const auto result = %s(%s);", result$name, toString(c("e", input$values))),
    sprintf("%ss.item[k] = e.write(%s);", names, values)
  )
  group <- c(
    input$loads, sprintf("cur::pack<%s, width> %ss;", storage_type(outputs), names),
    "#pragma unroll", "for (int k = 0; k < width; k++) {", indent_lines(element), "}",
    sprintf("restore_na(at, %ss, %s);", floats, toString(sources)), output$stores
  )
  c(
    sprintf("extern \"C\" __global__ void %s(", name),
    paste0("    ", parameters, c(rep(",", length(parameters) - 1L), ") {")),
    indent_lines(c(
      "using namespace cur::r;",
      sprintf("using mine = groups<%d%s>;", width, if (is.null(result$reduction)) "" else ", true"),
      "constexpr int width = mine::width;",
      output$before,
      "for (mine at(n); at.more(); at.next()) {", indent_lines(group), "}",
      output$after
    )),
    "}"
  )
}

kernel_inputs <- function(inputs, types, names) {
  is_vector <- inputs$shapes == "vector"
  is_scalar <- inputs$shapes == "scalar"
  pointers <- sprintf("const %s* __restrict__ %s", storage_type(inputs$types), names)
  stored <- sprintf(c(vector = "%ss.item[k]", single = "*%s", scalar = "%s")[inputs$shapes], names)
  list(
    parameters = ifelse(is_scalar, paste("double", names), pointers),
    loads = c(
      sprintf("cur::pack<%s, width> %ss;", storage_type(inputs$types), names)[is_vector],
      move_groups("load", names[is_vector])
    ),
    sources = ifelse(is_vector, names, stored),
    values = sprintf("e.read<%s>(%s)", types, stored)
  )
}

move_groups <- function(method, names) {
  if (length(names) > 0L) sprintf("at.%s(%s);", method, toString(sprintf("%1$s, %1$ss", names)))
}

stored_outputs <- function(outputs, names) {
  list(
    parameters = sprintf("%s* __restrict__ %s", storage_type(outputs), names),
    stores = move_groups("store", names)
  )
}

# As `Statistic::method` in src/rust/ops/reduce, which merges the summaries.
reduction_method <- function(name, type) {
  if (name %in% c("sum", "mean")) {
    return("cur::summing")
  }
  if (type == "int64") "cur::ranging64" else "cur::ranging"
}

reduced_output <- function(method, name) {
  list(
    parameters = "void* summaries",
    before = sprintf("cur::summary total = %s::empty();", method),
    stores = c(
      "for (int k = 0; k < width; k++) {",
      sprintf("  if (at.has(k)) cur::accumulate<%s>(total, %ss.item[k]);", method, name),
      "}"
    ),
    after = sprintf("cur::write_summary<%s>(total, static_cast<cur::summary*>(summaries));", method)
  )
}
