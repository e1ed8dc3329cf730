# What a declaration is, from its outline: its tokens with each pair of brackets as the opening one,
# and without attributes or template arguments. A declaration's `kind` is one of
#   kernel, device function, device variable
#   type       also a constant or an alias: anything else that device code can use by name
#   always     what device code may use without naming it, such as an operator
#   using      a using-directive, whose `names` is the namespace
#   scope      a namespace or extern "C", whose declarations are listed apart
#   data       a member that looks like a function, but takes room: see R/compile-members.R
#   host function, host variable

layout_words <- c("__attribute__", "__align__", "__builtin_align__")
attribute_words <- c(
  layout_words, "__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__declspec", "alignas",
  "decltype", "typeof", "__typeof__", "_Pragma", "noexcept", "throw"
)
device_words <- c("__device__", "__constant__", "__managed__", "__shared__")
texture_objects <- c("cudaTextureObject_t", "cudaSurfaceObject_t", "CUtexObject", "CUsurfObject")
texture_words <- c("texture", "surface", texture_objects)
class_words <- c("struct", "class", "union", "enum")
host_library_types <- c(
  "string", "wstring", "vector", "map", "unordered_map", "set", "list", "deque", "function",
  "ostream", "istream", "shared_ptr", "unique_ptr", "host_vector", "device_vector"
)
# A declaration with one of these makes no code of its own.
harmless_words <- c("typedef", "using", "namespace", "concept", "default", "delete")

# What each token stands for in an outline; "" for nothing.
outline_labels <- function(tokens, ends) {
  following <- token_after(tokens)
  labels <- replace(tokens, tokens == "[" & following == "[", "")
  attributes <- which(tokens %in% attribute_words & following == "(")
  labels[c(attributes, attributes + 1L)] <- ""
  # `(*name)(...)` declares a pointer, and `name(1)` an object: neither is a function.
  pointers <- which(
    labels == "(" & following %in% c("*", "&") & is_identifier(token_after(tokens, 2L)) &
      token_after(tokens, 3L) %in% c(")", "[") & following[ends] %in% c("(", "[")
  )
  labels[pointers] <- tokens[pointers + 2L]
  labels[ends[pointers] + 1L] <- "["
  takes_value <- grepl('^[-0-9"]', following, useBytes = TRUE) & following[ends] != "{"
  labels[labels == "(" & takes_value] <- "["
  # The symbols after `operator` are its name. So is `delete`, which elsewhere marks a harmless one.
  symbols <- which(tokens == "operator")
  labels[symbols[following[symbols] == "delete"] + 1L] <- "operator_delete"
  signs <- c("<", ">", "=", "==", ">=", "<<", "+", "-", "*", "/", "%", "&", "|", "^")
  while (length(symbols <- symbols[following[symbols] %in% signs]) > 0L) {
    labels[symbols <- symbols + 1L] <- ""
  }
  labels
}

outline <- function(labels) {
  labels <- labels[nzchar(labels)]
  if (!"<" %in% labels) {
    return(labels)
  }
  angled <- nesting(labels, "<", ">") > 0L
  # In an initialiser, and wherever it is never closed, `<` is a comparison.
  angled[rev(cumsum(rev(labels == ">"))) == 0L] <- FALSE
  in_initialiser <- cumsum(labels == "=" & !angled) > 0L
  angled[in_initialiser | labels %in% c("__global__", device_words)] <- FALSE
  labels[!angled]
}

# What the brace that ends an outline opens.
brace_role <- function(head) {
  has <- function(...) any(head %in% c(...))
  before <- c("", head)[length(head)]
  heading <- head[cumsum(head %in% c(":", "{", "->")) == 0L & !head %in% c("const", "noexcept")]
  has_parameters <- identical(heading[length(heading)], "(") & !has("typedef")
  first_true_name(
    none = !identical(head[length(head)], "{"),
    scope = has("namespace") | identical(before, '""'),
    other = has("="),
    class = any(heading %in% class_words) & !has_parameters,
    "initialiser of a member" = has(":") & !any(before %in% c("(", "[", "{", ".")),
    "function" = has("("),
    other = TRUE
  )
}

first_true_name <- function(...) names(which.max(c(...)))

# The declaration's `kind`, the `names` that it declares, and its `head`, which is the outline.
# `labels` is what that is made from, and `enumerators` the body of an enum.
describe_declaration <- function(head, labels, role, enumerators, macros) {
  if (role == "scope") {
    names <- setdiff(head[is_identifier(head)], c("inline", "namespace", "extern"))
    return(list(kind = "scope", names = names, head = head))
  }
  is_function <- role != "class" && has_parameter_list(head)
  is_enumerator <- is_identifier(enumerators) & token_before(enumerators) %in% c("{", ",")
  names <- c(declared_names(head, is_function), enumerators[is_enumerator])
  kind <- declaration_kind(head, role, is_function, macros)
  # An alias, constant or specialisation for a host's type may share a name with what kernels use.
  has_host_type <- any(labels == "::" & token_after(labels) %in% host_library_types)
  if (kind == "type" && has_host_type) kind <- "host variable"
  is_unnamed <- length(names) == 0L || "operator" %in% head
  if (is_unnamed && startsWith(kind, "device")) kind <- "always"
  list(kind = kind, names = names, head = head)
}

has_parameter_list <- function(head) "(" %in% head[cumsum(head == "=") == 0L]

declaration_kind <- function(head, role, is_function, macros) {
  has <- function(...) any(head %in% c(...))
  device <- if (is_function) "device function" else "device variable"
  kind <- first_true_name(
    kernel = has(macros$kernel),
    device = has(macros$device),
    always = has("static_assert") | all(head == ";"),
    using = has("using") & has("namespace"),
    type = has(harmless_words, macros$constexpr) |
      !is_function & (role == "class" | is_type_or_constant(head)),
    device = macros$default_device & !has("main", "__host__") |
      !is_function & has("texture", "surface"),
    "host function" = is_function,
    "host variable" = TRUE
  )
  if (kind == "device") device else kind
}

# `struct Name;`, or a constant, which `const char* text` is not.
is_type_or_constant <- function(head) {
  head <- head[cumsum(head == "=") == 0L]
  qualifiers <- head[head %in% c("const", "*")]
  identical(qualifiers[length(qualifiers)], "const") ||
    rev(head)[3L] %in% class_words
}

declared_names <- function(head, is_function) {
  following <- token_after(head)
  if (is_function) {
    return(head[is_identifier(head) & following == "(" & cumsum(head %in% c(":", "=")) == 0L])
  }
  # An initialiser lasts from its `=` to the next comma, and a list of bases from `:` to its brace.
  signs <- c("", head)[cummax(seq_along(head) * head %in% c("=", ":", ",", "{")) + 1L]
  head[
    is_identifier(head) & !head %in% c(class_words, "final") & !signs %in% c("=", ":") &
      following %in% c(";", ",", "=", "[", "{", ":", "final")
  ]
}

# A macro that stands for whole declarations is kept unless they are evidently host code.
describe_macro_use <- function(tokens, macros) {
  name <- tokens[[1L]]
  kind <- if (name %in% macros$kernel) {
    "kernel"
  } else if (name %in% macros$device || name %in% macros$declaring) {
    "always"
  } else if (name %in% macros$statements && !name %in% macros$with_bodies) {
    "host variable"
  } else {
    "host function"
  }
  list(kind = kind, names = character(), head = name)
}
