# Leaving the host code out of a whole program. What stays is the kernels that are wanted, all that
# they use, and every macro. The rest becomes blanks, so that lines and columns keep their numbers.

# Whether a source shows, at little cost, that it is more than device code.
is_whole_program <- function(program) {
  tokens <- unlist(lapply(program_code(program), function(code) lex_code(code)$text))
  includes <- included_names(tokens[startsWith(tokens, "#")])
  is_for_host <- is_absent_header(includes, program) & is.na(header_use(includes))
  any(tokens == "<<<" | tokens == "main" & token_after(tokens) == "(") ||
    any(is_for_host & startsWith(includes, "<"))
}

# The program without its host code, and `without` the functions and types of those names. Its
# `left_out` says whether it `has_host_code`, and has, for advice on errors, the `names` and
# `places` of that code, the `headers` that were dropped, and where brackets are `unmatched`.
# It also lists the `kernels` and `types`, for another attempt with fewer, and says whether it
# `uses_gnuc` or `has_guesses` at all: see R/compile-guesses.R. Its `unusable` names are those
# from find_hiding().
device_program <- function(program, without = character()) {
  files <- read_files(program)
  macros <- macros_of(files, program)
  plain <- lapply(files, add_declarations, macros)
  macros$of_data <- unlist(lapply(plain, `[[`, "data_macros"))
  may_guess <- !guesses %in% without
  guessed <- if (may_guess) with_guesses(plain) else plain
  files <- lapply(guessed, treat_as_host, without)
  # A header that is included inside a declaration holds a part of it.
  for (name in intersect(unlist(lapply(files, inner_includes)), names(files))) {
    files[[name]]$declarations <- NULL
  }
  used <- used_by_kernels(files, macros, program)
  stand_ins <- find_stand_ins(files, used, macros)
  more <- stand_in_tokens(stand_ins)
  if (length(more) > 0L) used <- used_by_kernels(files, macros, program, more)
  wanted <- lapply(files, function(file) are_wanted(file$declarations, used, macros))
  hiding <- find_hiding(files, wanted, setdiff(used$words, macros$names))
  cuts <- Map(cut_file, files, wanted, stand_ins, hiding, MoreArgs = list(used, macros, program))
  program <- with_code(program, lapply(cuts, `[[`, "code"))
  gather <- function(field) unlist(lapply(cuts, `[[`, field), use.names = FALSE)
  program$left_out <- sapply(c("names", "places", "headers", "unmatched"), gather, simplify = FALSE)
  program$left_out$has_host_code <- any(gather("has_host_code"))
  program$left_out$uses_gnuc <- may_guess && any(grepl("__GNUC__", program_code(program)))
  program$left_out$has_guesses <- program$left_out$uses_gnuc || !identical(guessed, plain)
  program$left_out$kernels <- kernel_names(files, macros)
  program$left_out$unusable <- unusable <- unlist(lapply(hiding, `[[`, "names"), use.names = FALSE)
  program$left_out$types <- unlist(lapply(unname(files), type_places, unusable), recursive = FALSE)
  program
}

treat_as_host <- function(file, names) {
  kinds <- declaration_field(file$declarations, "kind", "")
  can_go <- kinds %in% c("kernel", "device function", "type")
  with_kind(file, can_go & declares_any(file$declarations, names), "host variable")
}

# The file with another `kind` for each of its declarations that `is_chosen`.
with_kind <- function(file, is_chosen, kind) {
  for (i in which(is_chosen)) file$declarations[[i]]$kind <- kind
  file
}

# The program itself if it has no host code.
without_host_code <- function(program, without) {
  cut <- device_program(program, without)
  if (cut$left_out$has_host_code || length(cut$left_out$headers) > 0L) cut else program
}

# The local headers by their flat names, the `source` itself, and the macros of its `options`.
read_files <- function(program) {
  others <- list(
    source = program[c("label", "code")],
    options = list(label = "<options>", code = paste0(program$macros, "\n", collapse = ""))
  )
  lapply(c(program$headers, others), read_file_tokens)
}

# The program with another text for each of those files.
with_code <- function(program, code) {
  for (name in names(program$headers)) program$headers[[name]]$code <- code[[name]]
  program$code <- code$source
  program
}

read_file_tokens <- function(file) {
  lexed <- lex_code(file$code)
  lexed$line <- findInterval(lexed$first, which(charToRaw(file$code) == as.raw(10L))) + 1L
  is_directive <- startsWith(lexed$text, "#")
  part <- function(chosen) lapply(lexed, `[`, chosen)
  directives <- c(part(is_directive), read_directives(lexed$text[is_directive]))
  code <- which(!is_directive)
  unread <- unread_branches(lexed$text[code], directives, cumsum(!is_directive)[is_directive])
  # A branch that is not read goes with the token before it.
  read <- part(code[!unread])
  read$last <- lexed$last[code[c(which(!unread)[-1L] - 1L, length(code))]][seq_along(read$text)]
  c(file, list(
    tokens = read, directives = directives, unread = part(code[unread]),
    definitions = directives$tokens[directives$keyword == "define"]
  ))
}

# Past a bracket that has no match, all is one declaration, which stays for the compiler to refuse.
add_declarations <- function(file, macros) {
  tokens <- file$tokens$text
  ends <- bracket_ends(tokens)
  rest <- NULL
  if (anyNA(ends)) {
    depth <- nesting(tokens, opening_brackets, closing_brackets)
    strays <- which(is.na(ends))
    line <- file$tokens$line[strays[which.max(depth[strays])]]
    file$unmatched <- sprintf("%s, line %d", file$label, line)
    is_end <- tokens == ";" & depth == 0L | tokens == "}" & depth == 1L
    sound <- seq_len(max(0L, which(is_end[seq_len(strays[[1L]] - 1L)])))
    rest <- list(list(
      kind = "always", first = length(sound) + 1L, last = length(tokens), member = FALSE
    ))
    tokens <- tokens[sound]
  }
  macros$in_force <- definitions_in(file, macros)
  found <- split_declarations(tokens, ends[seq_along(tokens)], file$tokens$line, macros)
  file$prototypes <- Filter(is_prototype, found)
  file$data_macros <- unlist(lapply(found, `[[`, "definitions"))
  found <- Filter(function(one) !one$member || is_host_kind(one$kind), found)
  instances <- lapply(found, host_instances, tokens, ends, c(attribute_words, macros$names))
  file$declarations <- c(found, unlist(instances, recursive = FALSE), rest)
  file
}

declaration_field <- function(declarations, name, type) vapply(declarations, `[[`, type, name)

is_host_kind <- function(kinds) startsWith(kinds, "host")

# Whether each of `1:n` is in one of the ranges from `first` to `last`.
in_ranges <- function(n, first, last) cumsum(tabulate(first, n) - tabulate(last + 1L, n)) > 0L

# The `bytes` with each of the `pieces` put after the byte in its place of `after`.
with_insertions <- function(bytes, pieces, after) {
  c(bytes, unlist(pieces))[order(c(seq_along(bytes), rep(after, lengths(pieces))))]
}

# Whether each of a file's tokens is in one of these declarations.
tokens_of <- function(file, declarations) {
  field <- function(name) declaration_field(declarations, name, 0L)
  in_ranges(length(file$tokens$text), field("first"), field("last"))
}

# Whether each of a file's bytes is in one of these declarations.
bytes_of <- function(file, declarations) {
  first <- file$tokens$first[declaration_field(declarations, "first", 0L)]
  last <- file$tokens$last[declaration_field(declarations, "last", 0L)]
  in_ranges(nchar(file$code, "bytes"), first, last)
}

inner_includes <- function(file) {
  inside <- bytes_of(file, Filter(function(one) one$kind != "scope", file$declarations))
  header_name(included_names(file$directives$text[inside[file$directives$first]]))
}

lasting_pragmas <- c("pack", "push_macro", "pop_macro")

# A file's `code` with blanks for what is not `used`, and the fields of `left_out`.
cut_file <- function(file, is_wanted, stand_ins, hiding, used, macros, program) {
  dropped <- file$declarations[!is_wanted]
  bytes <- charToRaw(file$code)
  cut <- bytes_of(file, dropped)
  directives <- file$directives
  includes <- included_names(directives$text)
  absent <- is_absent_header(includes, program) & !is_header_used(includes, used$words)
  stays <- grepl("^(if|el|endif|define|undef)", directives$keyword) |
    directives$keyword == "pragma" & directives$subject %in% lasting_pragmas
  spans <- function(chosen) {
    in_ranges(length(bytes), directives$first[chosen], directives$last[chosen])
  }
  cut <- (cut | spans(absent)) & !spans(stays)
  in_macros <- host_code_in_macros(file, macros)
  cut[in_macros] <- TRUE
  bytes[cut & bytes != as.raw(10L)] <- as.raw(32L)
  added <- lapply(c(hiding$text, stand_ins$text), charToRaw)
  bytes <- with_insertions(bytes, added, c(hiding$at, stand_ins$at) - 1L)
  host <- dropped[is_host_kind(declaration_field(dropped, "kind", ""))]
  names <- lapply(host, `[[`, "names")
  lines <- file$tokens$line[declaration_field(host, "first", 0L)]
  list(
    code = as_utf8(rawToChar(bytes)), names = unlist(names),
    places = rep(sprintf("%s, line %d", file$label, lines), lengths(names)),
    headers = includes[absent], unmatched = file$unmatched,
    has_host_code = length(host) + length(in_macros) > 0L
  )
}

# A macro may define a kernel together with its launcher, or a member with its getter. Gives the
# bytes of such host functions.
host_code_in_macros <- function(file, macros) {
  directives <- file$directives
  names <- directives$subject
  mixed <- directives$keyword == "define" & names %in% macros$with_bodies
  mixed[mixed] <- names[mixed] %in% macros$kernel |
    definition_keys(directives$tokens[mixed]) %in% macros$of_data
  host_bytes <- function(text, start) {
    heading <- regexpr("^#\\s*define\\s+\\w+(\\([^)]*\\))?", text, useBytes = TRUE)
    skipped <- attr(heading, "match.length")
    code <- rawToChar(utils::tail(charToRaw(text), -skipped))
    body <- list(label = "", code = gsub("#", "_", code, fixed = TRUE, useBytes = TRUE))
    body <- add_declarations(read_file_tokens(body), macros)
    is_host <- function(one) one$kind == "host function" && "{" %in% one$head
    # Only the tokens go, since the backslashes between them hold the macro together.
    cut <- bytes_of(body, Filter(is_host, body$declarations))
    start + skipped - 1L + which(cut & in_ranges(length(cut), body$tokens$first, body$tokens$last))
  }
  unlist(Map(host_bytes, directives$text[mixed], directives$first[mixed], USE.NAMES = FALSE))
}

# What to add to a compiler's complaint about a program that device_program() has cut. The
# lines that are `shown` have the source at the error.
left_out_advice <- function(left_out, log, shown) {
  errors <- error_lines(log)
  quoted <- unlist(regmatches(errors, gregexpr("[\"'][^\"']+[\"']", errors)))
  words <- code_tokens(paste(gsub("[\"']", " ", quoted), collapse = " "))
  unusable <- intersect(left_out$unusable, unlist(strsplit(shown, "\\W+")))
  named <- match(c(words, unusable), left_out$names)
  named <- utils::head(unique(named[!is.na(named)]), 5L)
  lacking <- grep(unknown_name_pattern, errors, value = TRUE)
  c(
    sprintf(
      "The bracket at %s has no match, so host code after it could not be left out.",
      left_out$unmatched
    ),
    sprintf(paste(
      "`%s` (%s) is host code, and was left out. If the kernel needs it, mark it __device__,",
      "or make it a constant."
    ), left_out$names[named], left_out$places[named]),
    if (length(named) == 0L && length(left_out$headers) > 0L && length(lacking) > 0L) {
      dropped_header_advice(unique(left_out$headers), lacking)
    }
  )
}

# For `errors` that say that a name is unknown.
dropped_header_advice <- function(headers, errors) {
  is_thrust <- startsWith(header_name(headers), "thrust/")
  paste0(
    "These headers were left out, as they are for host code or were not found: ",
    trim_long_lines(toString(headers)), ". ",
    if (any(is_thrust)) {
      paste(
        "Of Thrust, a kernel can use only <thrust/complex.h>, <thrust/functional.h>,",
        "<thrust/pair.h> and <thrust/tuple.h>, and must include each itself. For the rest, see",
        "<cuda/std/...>, <cub/cub.cuh> and <curand_kernel.h>."
      )
    } else if (any(grepl("[\"']std[\"']", errors))) {
      "Kernels have only part of the standard library. NVIDIA's <cuda/std/...> headers have more."
    } else {
      paste(
        "If one of your own holds device code that the kernel needs, add its folder to `options`",
        "with -I. For what a system's header has, write the definition in the source."
      )
    }
  )
}
