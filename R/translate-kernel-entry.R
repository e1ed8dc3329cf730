# Writes the kernel that applies a translated function to every element. Its parameters are in the
# order of translate_plan()'s roles.

kernel_entry <- function(unit, name, inputs, result, outputs, width) {
  new_name <- new_namer()
  unique_names <- function(names, suffix) vapply(names, new_name, "", suffix, USE.NAMES = FALSE)
  input <- kernel_inputs(inputs, result$argument_types, unique_names(inputs$names, "_in"))
  members <- context_members(unit)
  captured <- unique_names(members$names[!duplicated(members$capture)], "_captured")
  table <- kernel_tables(unit, unique_names)
  names <- unique_names(if (result$is_list) result$members else "result", "_out")
  is_column <- lengths(result$forms) > 0L
  output <- if (is.null(result$reductions)) {
    stored_outputs(outputs, names, is_column)
  } else {
    reduced_outputs(result$reductions, outputs, names)
  }
  values <- if (result$is_list) paste0("result.", result$members) else "result"
  sources <- c(input$sources, captured)
  floats <- if (length(sources) > 0L) names[outputs == "float" & !is_column]
  parameters <- c(
    "long long n", "long long offset", input$parameters, sprintf("double %s", captured),
    if (result$random) "double seed", table$parameters, output$parameters
  )
  element <- c(
    if (result$random) "context e(seed, offset + at.index(k));" else "context e;",
    sprintf("e.%s = e.read<%s>(%s);", members$names, members$types, captured[members$capture]),
    table$before,
    sprintf("const auto result = %s(%s);", result$name, toString(c("e", input$values))),
    sprintf("%ss.item[k] = e.write(%s);", names, values)[!is_column],
    sprintf("write_column(e, %s, at.index(k), %s);", names, values)[is_column],
    table$after
  )
  group <- c(
    input$loads, sprintf("cur::pack<%s, width> %ss;", storage_type(outputs), names)[!is_column],
    "#pragma unroll", "for (int k = 0; k < width; k++) {", indent_lines(element), "}",
    sprintf("restore_na(at, %ss, %s);", floats, toString(sources)), output$stores
  )
  c(
    sprintf("extern \"C\" __global__ void %s%s(", launch_bounds(unit), name),
    paste0("    ", parameters, c(rep(",", length(parameters) - 1L), ") {")),
    indent_lines(c(
      "using namespace cur::r;",
      sprintf(
        "using mine = groups<%d%s>;", width, if (is.null(result$reductions)) "" else ", true"
      ),
      "constexpr int width = mine::width;",
      output$before,
      "for (mine at(n); at.more(); at.next()) {", indent_lines(group), "}",
      output$after
    )),
    "}"
  )
}

# A loop of binomial draws can take a few registers more than leave room for a second block on a
# multiprocessor. Other kernels get no bounds, under which the compiler would spend more of them.
launch_bounds <- function(unit) {
  if (unit$loops && unit$draws_binomials) "__launch_bounds__(256, 2) " else ""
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

# The tables' lengths, and then the tables. The record of the first stop is the last of them.
kernel_tables <- function(unit, unique_names) {
  tables <- unit$tables$above()
  members <- vapply(tables, `[[`, "", "member")
  names <- unique_names(members, "_table")
  types <- storage_type(table_storage_types(tables))
  messages <- unit$messages$size()
  note <- "note_stop(e, first_stop, first_stop_length, offset + at.index(k), %d);"
  list(
    parameters = c(
      sprintf("double %s_length", c(names, if (messages > 0L) "first_stop")),
      sprintf("const %s* __restrict__ %s", types, names), if (messages > 0L) "double* first_stop"
    ),
    before = sprintf("e.%1$s = {%2$s, static_cast<int>(%2$s_length)};", members, names),
    after = if (messages > 0L) sprintf(note, messages)
  )
}

stored_outputs <- function(outputs, names, is_column) {
  list(
    parameters = sprintf("%s* __restrict__ %s", storage_type(outputs), names),
    stores = move_groups("store", names[!is_column])
  )
}

# As `Statistic::method` in src/rust/ops/reduce, which merges the summaries.
reduction_method <- function(reduction, type) {
  switch(summary_statistics[[reduction$name]],
    product = "cur::multiplying",
    count = "cur::counting",
    range = if (type == "int64") "cur::ranging64" else "cur::ranging",
    "cur::summing"
  )
}

reduced_outputs <- function(reductions, types, names) {
  methods <- unlist(Map(reduction_method, reductions, types))
  write <- "cur::write_summary<%1$s>(%2$s_total, static_cast<cur::summary*>(%2$s));"
  list(
    parameters = paste("void*", names),
    before = sprintf("cur::summary %s_total = %s::empty();", names, methods),
    stores = c(
      "for (int k = 0; k < width; k++) {",
      sprintf("  if (at.has(k)) cur::accumulate<%1$s>(%2$s_total, %2$ss.item[k]);", methods, names),
      "}"
    ),
    after = sprintf(write, methods, names)
  )
}
