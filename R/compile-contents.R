# What is to be compiled from a source, as its preprocessed tokens tell.

# A module's code is loaded as this kernel, which does nothing, and the others are found beside it.
module_kernel <- list(name = "cur_module", expression = "cur_module", parameters = character())

# Gives
#   kernels     those to compile: the one that is named, or all of a module's
#   variables   the `name` of each that R may reach, and whether it is `constant` or `managed`
#   unset       outside a module, the constant memory that the kernel reads and nothing can set
#   deferred    the names of a module's kernels that are compiled when asked for, as templates are
#   code        what has to follow the source, given how the compiler marks a kernel
program_contents <- function(program, tokens, check_source, mark) {
  kernels <- find_kernels(tokens)
  if (!is_whole_module(program)) {
    kernel <- choose_kernel(kernels, program$name, check_source)
    if (isTRUE(program$module)) {
      return(list(kernels = list(kernel), variables = find_variables(tokens, kernel$expression)))
    }
    used <- if ("__constant__" %in% tokens) find_variables(tokens, kernel$expression)
    return(list(kernels = list(kernel), unset = used$name[used$constant & used$is_blank]))
  }
  kernels <- Filter(function(one) one$defined, kernels)
  is_plain <- vapply(kernels, function(one) !one$template && !one$overloaded, NA)
  members <- lapply(kernels[is_plain], function(one) c(one, expression = one$name))
  list(
    kernels = c(list(module_kernel), members),
    variables = find_variables(tokens), deferred = vapply(kernels[!is_plain], `[[`, "", "name"),
    code = paste(mark, "void cur_module() {}")
  )
}

# The variables in device memory: all, or those that the kernel in an `expression` uses.
find_variables <- function(tokens, expression = NULL) {
  macros <- read_macros()
  places <- seq_along(tokens)
  file <- list(label = "", tokens = list(text = tokens, first = places, line = 0L * places))
  file <- add_declarations(file, macros)
  declarations <- Filter(defines_variables, file$declarations)
  # In `struct Pair { ... } pair`, only the second name is a variable's.
  names <- lapply(declarations, function(one) {
    is_type <- token_before(one$head) %in% class_words & token_after(one$head) == "{"
    setdiff(one$names, one$head[is_type])
  })
  counts <- lengths(names)
  each <- function(read, type) rep(vapply(declarations, read, type), counts)
  names <- as.character(unlist(names))
  variables <- list(
    name = paste0(each(function(one) paste(c(one$namespace, ""), collapse = "::"), ""), names),
    constant = each(function(one) "__constant__" %in% one$head, NA),
    is_blank = each(function(one) !any(c("=", "{") %in% one$head), NA),
    has_star = each(function(one) "*" %in% one$head, NA),
    managed = each(function(one) "__managed__" %in% one$head, NA)
  )
  used <- names
  if (!is.null(expression)) {
    used <- used_by_kernels(list(file), macros, list(name = expression))$words
  }
  lapply(variables, `[`, !duplicated(variables$name) & names %in% used)
}

defines_variables <- function(declaration) {
  has <- function(...) any(declaration$head %in% c(...))
  declaration$kind == "device variable" && !has("__shared__", "template", "constexpr") &&
    (!has("extern") || has("=", '""'))
}

# Refuses what no device can run from R.
check_supported <- function(tokens, program) {
  # Host code is then still there, and the compiler will say what is wrong.
  if (length(program$left_out$unmatched) > 0L) {
    return()
  }
  is_reference <- tokens %in% c("texture", "surface") & token_after(tokens) == "<" &
    token_before(tokens) %in% c("", ";", "{", "}", "static", "extern")
  if (any(is_reference | tokens %in% texture_objects)) {
    cur_abort("unsupported", paste(
      "The source uses a texture or a surface, and cur does not support those.",
      "Pass a buffer as a `const T*`, and index that. Its kernels that use none still load, with",
      "cuda_module() or cuda_kernel(name = )."
    ))
  }
  if (any(tokens == "<<<" & token_before(tokens) != "operator")) {
    cur_abort("unsupported", paste(
      "Device code launches a kernel with <<< >>>, and cur does not support dynamic parallelism.",
      "Launch both kernels from R."
    ))
  }
}

# What compile_program() gives. `traits` has a list for each kernel, with its `entry`, and `symbols`
# is what the image calls each variable. `described` holds what signature_definition() made.
compiled_contents <- function(contents, traits, symbols, described, compiler) {
  types <- read_signatures(described, compiler)
  describe <- function(kernel, traits, types) {
    c(traits, list(name = kernel$expression, parameters = kernel_parameters(types, kernel)))
  }
  kernels <- Map(describe, contents$kernels, traits, types[seq_along(traits)])
  variables <- if (length(symbols) > 0L) {
    types <- types[[length(types)]]
    c(contents$variables, list(symbol = symbols, type = variable_types(types), const = types$const))
  }
  c(kernels[[1L]], list(
    members = kernels[-1L], variables = variables, deferred = contents$deferred,
    unset = contents$unset, compiler = compiler
  ))
}
