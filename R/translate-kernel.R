# Translates a function for one kind of call. translate-kernel-entry.R wraps it in the kernel that
# applies it to every element.

# Translates `definition` for the arguments that `inputs` describes: their `names`, buffer `types`,
# and `shapes`, each "vector", "scalar" (passed as a double) or "single" (a buffer of length one).
# `call` has the names of the other arguments, which are `whole`; the `arguments` themselves, unless
# there has been no call; and perhaps a `stage`, and `reduce` as for cuda_function().
translate_kernel <- function(definition, label, inputs, saved = NULL, call = list()) {
  # `lengthened` is the key of a number from outside that is to be taken for an array.
  in_stage <- function(stage, lengthened) {
    unit <- new_unit(inputs$precision, call$arguments, stage)
    unit$reduce <- call$reduce
    unit$lengthened <- lengthened
    result <- withCallingHandlers(
      translate_function(unit, definition, label, inputs, saved, call$whole),
      # Before any call, `kernel(x)` finds stats' function. An argument may yet take its place.
      cur_error = function(error) if (unit$passes_over_argument) wait_for_call(unit)
    )
    list(unit = unit, result = result)
  }
  translate <- function(lengthened = NULL) {
    tryCatch(
      tryCatch(
        in_stage(call$stage %||% "only", lengthened),
        cur_stages_wanted = function(condition) in_stage("first", lengthened)
      ),
      stackOverflowError = function(error) refuse_past_limit("nesting"),
      # Where it was raised, the stack may have no room left for the user's handlers.
      cur_error = stop
    )
  }
  translated <- translate()
  if (is.null(call$reduce)) check_one_meaning(translated, translate)
  describe_kernel(translated$unit, translated$result, paste0("r_", name_stem(label)), inputs)
}

describe_kernel <- function(unit, result, name, inputs) {
  captures <- unit$captures$above()
  tables <- unit$tables$above()
  names(tables) <- vapply(tables, function(table) format_code(table$expr), "")
  count <- length(inputs$names) + length(captures) + 2L * length(tables) + length(result$types)
  if (count > translation_limits[["parameters"]]) refuse_past_limit("parameters")
  outputs <- stored_as(result$types, unit$precision)
  width <- group_width(unit, c(inputs$types[inputs$shapes == "vector"], outputs))
  entry <- kernel_entry(unit, name, inputs, result, outputs, width)
  bindings <- unit$bindings$above()
  list(
    name = name, source = paste0(c(kernel_preamble(unit, result), entry), "\n", collapse = ""),
    width = width, random = result$random, outputs = outputs, counts = result$counts,
    is_list = result$is_list, forms = result$forms, reductions = result$reductions,
    second_stage = unit$second_stage, messages = unit$messages$above(),
    captures = captures, capture_types = vapply(captures, `[[`, "", "type"), tables = tables,
    pins = unit$pins$above(), bindings = bindings, outside = unit$outside$above(),
    checks = binding_checks(bindings)
  )
}

# Runs the four passes. Returns the shape of the function's result, with the `name` of its C++
# function, its `argument_types`, the `types` and `members` of its results, whether it draws
# `random` numbers, and which results are `counts`.
translate_function <- function(unit, definition, label, inputs, saved, whole = NULL) {
  source <- list(definition = translatable_form(definition), saved = saved)
  scope <- new_scope(unit, source, outermost = TRUE)
  given <- as.character(inputs$names)
  unit$takes_arguments <- length(c(given, whole)) > 0L
  unit$varying <- given[inputs$shapes == "vector"]
  utils::sethash(unit$helpers, definition, list2env(list(active = TRUE)))
  resolved <- resolve_body(scope, source, label, list(
    names = c(given, whole), operands = Map(argument_tree, given, inputs$shapes, list(unit)),
    forms = vector("list", length(given)),
    aliases = sapply(whole, whole_argument_tree, scope = scope, simplify = FALSE)
  ))
  lowered <- lower_function(resolved)
  unit$loops <- unit$loops || lowered$has_vectors
  types <- translated_type(inputs$types)
  needed <- node_needs(unit, lowered, 0L)[lowered$parameters] > 0L
  types[types == "real" & inputs$shapes == "scalar" & needed] <- "real64"
  instance <- infer_function(unit, lowered, types)
  emit_function(unit, instance)
  c(resolved$shape, list(
    name = instance$name, types = result_types(instance), members = instance$members,
    argument_types = types, random = lowered$draws,
    counts = counting_results(unit, instance, types)
  ))
}

# An argument of length 1 is known when the call is made.
argument_tree <- function(name, shape, unit) {
  force(name)
  force(shape)
  computed_tree(NULL, function() {
    wait_for_call(unit)
    if (shape == "scalar") as.vector(pinned_value(unit, outside_reference(as.name(name))))
  })
}

# Elements for each GPU thread: 16 bytes of the widest vector, unless loops give it enough to do as
# it is. A formula with some maths is bound by arithmetic, and gains from four doubles at a time.
group_width <- function(unit, types) {
  has_maths <- !all(unit$headers %in% c("types", "modulo", "integer64", "generators", "vectors"))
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

table_storage_types <- function(tables) vapply(tables, function(table) table$form$type, "")

kernel_preamble <- function(unit, result) {
  members <- context_members(unit)
  tables <- unit$tables$above()
  headers <- c("element", setdiff(unit$headers, "types"), if (length(tables) > 0L) "vectors")
  c(
    "// Translated from R by cur. Its types and operators follow R's rules, NA included.",
    paste("#define CUR_REAL", unit$precision),
    sprintf("#include <cur/r/%s.cuh>", unique(headers)),
    if (!is.null(result$reductions)) "#include <cur/summary.cuh>",
    "", "namespace cur {", "namespace r {", "",
    sprintf("struct context : %s {", if (result$random) "random_element" else "element"),
    if (result$random) "  using random_element::random_element;",
    sprintf("  %s %s;", members$types, members$names),
    sprintf(
      "  table<%s, %s> %s;", vapply(tables, `[[`, "", "type"),
      storage_type(table_storage_types(tables)), vapply(tables, `[[`, "", "member")
    ),
    "};", "",
    unit$code$above(),
    "}  // namespace r", "}  // namespace cur", ""
  )
}
