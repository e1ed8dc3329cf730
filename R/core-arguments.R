# Testing and checking the arguments that R reads itself. Rust checks those that it is passed.

is_flag <- function(x) is.logical(x) && length(x) == 1L && !is.object(x) && !is.na(x)

is_count <- function(x, least = 0) {
  is.numeric(x) && !is.object(x) && length(x) == 1L && isTRUE(x >= least && x %% 1 == 0)
}

is_string <- function(x) is.character(x) && length(x) == 1L && !is.na(x) && validEnc(x)

is_choice <- function(x, choices) is.character(x) && length(x) == 1L && x %in% choices

# NULL for an argument that was left out, so that Rust's check reports it.
given <- function(x) if (!missing(x)) x

# A whole number of at least `least`, for arguments that never reach Rust.
check_count <- function(x, name, least = 0, most = 2^52, single = TRUE) {
  is_numbers <- is.numeric(x) && !is.object(x) && length(x) > 0L && (!single || length(x) == 1L)
  if (!is_numbers || !isTRUE(all(x >= least & x <= most & x == trunc(x)))) {
    cur_abort("argument", sprintf(
      "`%s` must be %s from %s to %s.", name, if (single) "a whole number" else "whole numbers",
      format_count(least), format_count(most)
    ))
  }
  as.double(x)
}

choose_string <- function(value, choices, argument) {
  choice <- if (is_string(value)) choices[pmatch(tolower(value), choices)] else NA
  if (is.na(choice)) {
    listing <- paste0('"', choices, '"', collapse = " or ")
    cur_abort("argument", paste0("`", argument, "` must be ", listing, "."))
  }
  choice
}
