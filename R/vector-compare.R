# Comparing factors, dates and times on the device.
#
# R's methods for these turn factors into text, and ignore the class of a right operand. A method
# for a device vector alone would never be used beside a plain factor, whose method differs. So once
# such a vector is uploaded, cur's operator becomes the comparison method of the class itself, and
# hands whatever is not on a device back to R's.

compared_classes <- c("ordered", "factor", "Date", "POSIXt")

comparisons <- c("==", "!=", "<", "<=", ">", ">=")

register_comparisons <- local({
  waiting <- compared_classes
  function(class) {
    for (one in waiting[waiting %in% class]) {
      waiting <<- setdiff(waiting, one)
      for (name in comparisons) {
        if (is.null(utils::getS3method(name, one, optional = TRUE))) {
          registerS3method(name, one, Ops.cuda_device_memory, baseenv())
        }
      }
    }
  }
})

compare_classed <- function(name, operands) {
  if (native(C_has_device_vector, operands)) {
    is_factor <- any(vapply(operands, is.factor, NA))
    numbers <- if (is_factor) factor_codes(name, operands) else time_numbers(operands)
    result <- if (!is.null(numbers)) vector_operator(name, numbers)
    if (!is.null(result)) {
      return(result)
    }
  }
  as_plain <- function(x) if (is_marked(x) || is_buffer(x)) fetched(x) else x
  compare_in_r(name, lapply(operands, as_plain))
}

# Finds R's methods first, as they are bound where the call is made. Those of subclasses have run.
compare_in_r <- function(name, operands) {
  methods <- mget(paste0("Ops.", compared_classes), baseenv())
  names(methods) <- paste0(name, ".", compared_classes)
  operands <- lapply(operands, function(x) {
    is_behind <- cumsum(oldClass(x) %in% c(compared_classes, "POSIXct", "POSIXlt")) == 0L
    if (!any(is_behind) || all(is_behind)) x else `oldClass<-`(x, oldClass(x)[!is_behind])
  })
  names(operands) <- c("e1", "e2")
  eval(call(name, quote(e1), quote(e2)), c(methods, operands), baseenv())
}

# The operands as codes of one set of levels, or NULL.
factor_codes <- function(name, operands) {
  levels <- levels(Find(is.factor, operands))
  is_ordering <- !name %in% c("==", "!=")
  is_ordered <- vapply(Filter(is.factor, operands), is.ordered, NA)
  if (anyNA(levels) || !all(is_ordered) && (is_ordering || any(is_ordered))) {
    return(NULL)
  }
  codes <- lapply(operands, codes_among, levels, if (is_ordering) NA else 0L)
  if (!any(vapply(codes, is.null, NA))) codes
}

# NULL unless `x` is text, or a factor with these levels.
codes_among <- function(x, levels, unknown) {
  if (is.character(x) && !is.object(x)) {
    replace(match(x, levels, nomatch = unknown), is.na(x), NA)
  } else if (is.factor(x) && identical(levels(x), levels)) {
    if (is_cuda(x)) bare(x) else as.integer(x)
  }
}

# The operands as numbers in one unit, or NULL.
time_numbers <- function(operands) {
  is_date <- vapply(operands, inherits, NA, "Date")
  is_time <- vapply(operands, inherits, NA, "POSIXt")
  zones <- unlist(lapply(operands, function(x) attr(x, "tzone")[1L]))
  if (any(is_date) && any(is_time) || length(unique(zones[nzchar(zones)])) > 1L) {
    return(NULL)
  }
  lapply(operands, function(x) {
    if (is.character(x) || is.list(x)) x <- if (any(is_date)) as.Date(x) else as.POSIXct(x)
    x
  })
}
