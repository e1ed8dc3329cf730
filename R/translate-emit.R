# The fourth pass: writes an instance of a function as C++.
#
# An R variable can change type, so it has one C++ variable for each type that it takes. An
# assignment also stores its value in the type of every merge that it reaches and that is read.
# Nothing then needs converting where paths meet.

# Adds the instance's C++ function to the unit, unless it is there, and returns the instance. That
# now has a C++ `name`, a `result_type`, and for a list the names of its `members`.
emit_function <- function(unit, instance) {
  if (!is.null(instance$name)) {
    return(instance)
  }
  lowered <- instance$lowered
  out <- new_output(unit, instance)
  for (id in seq_along(lowered$nodes)) {
    if (lowered$nodes[[id]]$kind == "call") emit_function(unit, callee_instance(out, id))
  }
  parameters <- unlist(Map(emit_parameter, lowered$parameters, lowered$flags, list(out)))
  parameters <- c("context& e", parameters)
  for (parameter in lowered$parameters) emit_copies(out, parameter)
  emit_statements(out, lowered$statements)
  if (lowered$resolved$loops && utils::tail(lowered$statements, 1L)[[1L]]$kind != "return") {
    emit_line(out, "return {};  // reached only by an element that has failed")
  }
  declared <- out$declared$above()
  declared_types <- out$declared_types$above()
  declarations <- vapply(unique(declared_types), function(type) {
    sprintf("  %s %s;", type, toString(declared[declared_types == type]))
  }, "")

  emit_result_type(unit, instance)
  instance$name <- unit$new_name(lowered$resolved$label, "_fn")
  unit$code$push(c(
    sprintf("CUR_FUNCTION %s %s(%s) {", instance$result_type, instance$name, toString(parameters)),
    declarations, out$lines$above(), "}", ""
  ))
  instance
}

# The function being written. `read_as` says, for each type, which definitions are read in it.
new_output <- function(unit, instance) {
  lowered <- instance$lowered
  paths <- lapply(lowered$nodes, `[[`, "paths")
  read_as <- lapply(split(lowered$reads, instance$types[lowered$reads]), reachable_from, paths)
  list2env(parent = emptyenv(), list(
    unit = unit, instance = instance, nodes = lowered$nodes, types = instance$types,
    read_as = read_as[intersect(scalar_types, names(read_as))],
    lines = new_stack(character()), indent = "  ",
    new_name = new_namer(), names = new_table(), temporaries = 0L,
    declared = new_stack(character()), declared_types = new_stack(character())
  ))
}

emit_result_type <- function(unit, instance) {
  resolved <- instance$lowered$resolved
  sizes <- lapply(resolved$shape$forms, `[[`, "length")
  types <- unlist(Map(cpp_type, result_types(instance), sizes), use.names = FALSE)
  if (!resolved$shape$is_list) {
    instance$result_type <- types
    return(invisible())
  }
  labels <- if (is.null(names(sizes))) character(length(types)) else names(sizes)
  instance$members <- vapply(labels, new_namer(), "", USE.NAMES = FALSE)
  instance$result_type <- unit$new_name(resolved$label, "_result")
  unit$code$push(c(
    sprintf("struct %s {", instance$result_type), sprintf("  %s %s;", types, instance$members),
    "};", ""
  ))
}

# An array that the function leaves as it is needs no copy.
emit_parameter <- function(id, flag, out) {
  node <- out$nodes[[id]]
  changes <- function() sub("\t.*", "", node$name) %in% out$instance$lowered$resolved$changes()
  type <- if (is.null(node[["size"]]) || changes()) {
    declared_type(out, id)
  } else {
    sprintf("const %s&", cpp_type(out$types[[id]], node$size))
  }
  c(
    paste(type, variable_name(out, id, declare = FALSE)),
    if (!is.null(flag)) paste("failure", temporary_name(out, flag))
  )
}

variable_name <- function(out, id, type = out$types[[id]], declare = TRUE) {
  name <- out$nodes[[id]]$name
  key <- paste(type, out$nodes[[id]][["size"]], name)
  if (is.null(out$names[[key]])) {
    out$names[[key]] <- out$new_name(name)
    if (declare) {
      out$declared$push(out$names[[key]])
      out$declared_types$push(declared_type(out, id, type))
    }
  }
  out$names[[key]]
}

# The name of a temporary, a sequence or a flag. An argument's flag is named after it.
temporary_name <- function(out, id) {
  key <- as.character(id)
  if (is.null(out$names[[key]])) {
    argument <- out$nodes[[id]]$name
    name <- if (is.null(argument)) new_temporary(out) else out$new_name(argument, "_failed")
    out$names[[key]] <- name
  }
  out$names[[key]]
}

new_temporary <- function(out) {
  out$temporaries <- out$temporaries + 1L
  paste0("t", out$temporaries)
}

emit_line <- function(out, format, ...) out$lines$push(paste0(out$indent, sprintf(format, ...)))

emit_statements <- function(out, statements) {
  for (statement in statements) {
    switch(statement$kind,
      assign = emit_assignment(out, statement),
      copies = emit_copies(out, statement$target),
      carry = emit_carry(out, statement),
      construct = emit_construction(out, statement$target),
      step = emit_line(out, "%s;", emit_operation(out, statement$node)$code),
      each = emit_each(out, statement),
      abandon = emit_line(out, "return {};"),
      declare = emit_declaration(out, statement),
      store = emit_line(
        out, "%s = %s;", temporary_name(out, statement$target),
        emit_as(statement$node, out$types[[statement$target]], out)$code
      ),
      discard = emit_line(out, "(void)(%s);", emit_node(statement$node, out)$code),
      clear = emit_line(out, "%s = {};", temporary_name(out, statement$flag)),
      defer = emit_deferred(out, statement),
      branch = emit_branch(out, statement),
      loop = emit_loop(out, statement),
      jump = emit_line(out, if (statement$leaves) "break;" else "continue;"),
      return = emit_return(out, statement$nodes)
    )
  }
}

emit_assignment <- function(out, statement) {
  value <- emit_as(statement$node, out$types[[statement$target]], out)
  emit_line(out, "%s = %s;", variable_name(out, statement$target), value$code)
}

# Stores a definition in the other types that it is read in.
emit_copies <- function(out, id) {
  for (type in names(out$read_as)) {
    if (out$read_as[[type]][[id]] && type != out$types[[id]]) {
      emit_line(out, "%s = %s;", variable_name(out, id, type), emit_as(id, type, out)$code)
    }
  }
}

emit_declaration <- function(out, statement) {
  type <- out$types[[statement$target]]
  if (is.null(statement$node)) {
    name <- temporary_name(out, statement$target)
    return(emit_line(out, "%s %s;", declared_type(out, statement$target), name))
  }
  node <- out$nodes[[statement$node]]
  is_list <- node$kind == "call" && node$callee$resolved$shape$is_list
  value <- if (is_list) emit_call(out, statement$node) else emit_as(statement$node, type, out)
  type <- if (is_list) value$type else declared_type(out, statement$target)
  emit_line(out, "const %s %s = %s;", type, temporary_name(out, statement$target), value$code)
}

emit_deferred <- function(out, statement) {
  before <- temporary_name(out, statement$before)
  emit_line(out, "const failure %s = e.suspend();", before)
  emit_statements(out, statement$body)
  emit_line(out, "failure %s = e.resume(%s);", temporary_name(out, statement$flag), before)
}

emit_return <- function(out, nodes) {
  codes <- value_codes(Map(emit_as, nodes, result_types(out$instance), list(out)))
  is_list <- out$instance$lowered$resolved$shape$is_list
  emit_line(out, if (is_list) "return {%s};" else "return %s;", toString(codes))
}
