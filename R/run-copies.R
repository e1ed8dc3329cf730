# as_cuda(f): a copy of a function that sees the device versions of R's functions.
#
# The copy's environment is a mask in front of the original's. It has an active binding for each
# function that the code names, which looks that function up as the original would, and gives its
# device version or a copy of it in turn. So nothing is copied until it is called, and a function
# that is redefined later is still found. The bindings are saved with the copy, so `seen_by_copy()`
# must keep its name.

device_function <- function(f) {
  if (is_device_copy(f)) {
    return(f)
  }
  version <- version_of(f)
  if (!is.null(version)) {
    return(version)
  }
  if (!is_copyable(f)) {
    return(f)
  }
  copies <- utils::hashtab("address")
  # A generic's methods are looked up from where it is called.
  for (generic in generic_name(f)) {
    scope <- list2env(stats::setNames(list(f), generic), parent = environment(f))
    f <- eval(bquote(function(...) .(as.name(generic))(...)), scope)
  }
  device_copy(f, copies)
}

is_device_copy <- function(f) !is.null(environment(f)[[".cur_mask_version"]])

# A copy would mislead code that looks at its own environment, and the machinery of a class.
is_copyable <- function(f) {
  typeof(f) == "closure" && !isS4(f) && !is_part_of_cur(f) &&
    !inherits(f, c("cuda_function", "cuda_kernel")) &&
    !any(c("parent.env", "sys.function") %in% names_in(f))
}

names_in <- function(f) unique(c(all.names(body(f)), unlist(lapply(formals(f), all.names))))

# The name that a generic dispatches on, or else NULL.
generic_name <- function(f) {
  if (typeof(f) == "closure" && "UseMethod" %in% names_in(f)) names(which(utils::isS3stdGeneric(f)))
}

# R's own functions are copied only if they are short, self-contained, and gain, as mad() does.
is_worth_copying <- function(f) {
  if (!is_part_of_r(f)) {
    return(TRUE)
  }
  names <- names_in(f)
  everywhere <- c("c", "class", "identical", names(summary_statistics))
  gains <- setdiff(version_names(), everywhere)
  looks_around <- c(
    ".Internal", ".Call", ".External", "eval", "match.call", "parent.frame", "substitute"
  )
  length(names) <= 40L && any(gains %in% names) && !any(looks_around %in% names)
}

device_copy <- function(f, copies) {
  home <- environment(f)
  mask <- list2env(list(.cur_mask_version = 2L), parent = home)
  for (name in names_in(f)) if (!name %in% names(mask)) mask_name(name, mask, copies)
  for (callee in qualified_callees(body(f))) mask_methods(callee, mask, copies)
  # Changing the body drops the byte code, in which R has put its own functions in line.
  copy <- as.function(c(formals(f), list(body(f))), mask)
  attributes(copy) <- attributes(f)
  copy
}

mask_name <- function(name, mask, copies) {
  if (name %in% c("::", ":::")) {
    return(assign(name, qualified_lookup(name, copies), mask))
  }
  home <- parent.env(mask)
  owner <- if (!startsWith(name, "..")) defining_env(name, home)
  # A variable of an enclosing function may be an argument that must not be evaluated yet.
  is_local <- is_frame(owner)
  callee <- if (!is_local) owner[[name]]
  if (is_local || typeof(callee) == "closure" || name %in% version_names()) {
    makeActiveBinding(name, masked_lookup(name, home, copies), mask)
    mask_methods(callee, mask, copies)
  }
}

is_frame <- function(env) {
  !is.null(env) && !identical(topenv(env), env) && is.null(attr(env, "name"))
}

masked_lookup <- function(name, home, copies) {
  force(name)
  force(home)
  function(value) {
    if (missing(value)) {
      return(seen_by_copy(get(name, home), copies))
    }
    eval(call("<<-", as.name(name), quote(value)), list(value = value), home)
  }
}

qualified_lookup <- function(operator, copies) {
  force(operator)
  function(pkg, name) {
    name <- as.character(substitute(name))
    seen_by_copy(eval(call(operator, substitute(pkg), name), baseenv()), copies)
  }
}

# The functions that `code` names as `package::name`, in packages that are loaded.
qualified_callees <- function(code) {
  if (!is.call(code) || !"::" %in% all.names(code)) {
    return(list())
  }
  if (identical(code[[1L]], quote(`::`))) {
    package <- as.character(code[[2L]])
    name <- as.character(code[[3L]])
    return(if (isNamespaceLoaded(package)) list(get0(name, asNamespace(package))))
  }
  do.call(c, lapply(Filter(is.call, as.list(code)), qualified_callees))
}

# The methods of a package's generic that numbers can reach.
mask_methods <- function(callee, mask, copies) {
  if (!is.function(callee) || is_part_of_r(callee)) {
    return()
  }
  classes <- c(
    "default", "data.frame", "matrix", "array", "logical", "integer", "double", "numeric"
  )
  registered <- topenv(environment(callee))[[".__S3MethodsTable__."]]
  for (name in setdiff(sprintf("%s.%s", generic_name(callee), classes), names(mask))) {
    home <- if (exists(name, parent.env(mask))) parent.env(mask) else registered %||% emptyenv()
    if (is.function(get0(name, home))) {
      makeActiveBinding(name, masked_lookup(name, home, copies), mask)
    }
  }
}

# What a copy sees in place of `value`.
seen_by_copy <- function(value, copies) {
  if (!is.function(value)) {
    return(value)
  }
  seen <- utils::gethash(copies, value)
  if (is.null(seen)) {
    gains <- is_copyable(value) && !is_device_copy(value) && is_worth_copying(value)
    seen <- version_of(value) %||% if (gains) device_copy(value, copies) else value
    utils::sethash(copies, value, seen)
  }
  seen
}
