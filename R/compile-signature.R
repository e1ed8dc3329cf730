# Parameter types, as the compiler describes them through <cur/signature.h>.

signature_definition <- function(expression, attribute) {
  sprintf(
    'extern "C" { %s cur_types::Signature<decltype(&::%s)> cur_signature = {}; }',
    attribute, expression
  )
}

c_type_names <- c(
  bool = "bool", i8 = "signed char", u8 = "unsigned char", i16 = "short", u16 = "unsigned short",
  i32 = "int", u32 = "unsigned int", i64 = "long long", u64 = "unsigned long long",
  f32 = "float", f64 = "double", void = "void"
)

# The columns that C_kernel_new takes. `bytes` holds the description somewhere within it.
# The `type` of a pointer to float2, __half or the like is that of its parts, as in "packed f32".
kernel_parameters <- function(bytes, declaration, compiler) {
  pattern <- "<cur-sig([swc][biufvoIUF][0-9]{6})*>>>>>>>>"
  start <- grepRaw("<cur-sig", bytes, fixed = TRUE, all = TRUE)
  texts <- lapply(start, function(at) grepRaw(pattern, bytes, offset = at, value = TRUE))
  if (length(texts) == 0L || length(texts[[1L]]) == 0L) abort_bad_output(compiler)
  text <- rawToChar(texts[[1L]])
  starts <- 8L * seq_len(nchar(text) / 8L - 2L)
  field <- function(first, last = first) {
    substr(rep(text, length(starts)), starts + first, starts + last)
  }
  type <- paste0(field(2L), 8L * as.integer(field(3L)))
  special <- c(b8 = "bool", v0 = "void", o0 = "other")
  type[type %in% names(special)] <- special[type[type %in% names(special)]]
  pointer <- field(1L) != "s"
  packed <- field(2L) %in% LETTERS
  type[packed] <- ifelse(pointer, paste("packed", chartr("IUF", "iuf", type)), "other")[packed]
  parameters <- list(
    type = type, pointer = pointer, const = field(1L) == "c",
    size = as.integer(field(4L, 8L))
  )
  c(parameter_labels(parameters, read_parameters(declaration$parameters)), parameters)
}

parameter_labels <- function(parameters, written) {
  count <- length(parameters$type)
  # A parameter pack stands for any number of parameters.
  if (length(written$name) != count || any(grepl(". . .", written$declared, fixed = TRUE))) {
    written <- list(name = rep(NA_character_, count), declared = rep("struct", count))
  }
  name <- written$name
  unnamed <- is.na(name)
  name[unnamed] <- utils::tail(
    make.unique(c(name[!unnamed], sprintf("arg%d", which(unnamed))), sep = "_"), sum(unnamed)
  )
  # `T*` or `real` says little in a message, so the type behind it is shown instead.
  familiar <- c(builtin_type_words, "const", "volatile", "std", "u?int[0-9]+_t", "size_t")
  familiar <- paste0("^((", paste(familiar, collapse = "|"), ")\\b[][ *():0-9]*)+$")
  opaque <- parameters$type %in% names(c_type_names) &
    !grepl(familiar, written$declared, perl = TRUE)
  resolved <- paste0(
    ifelse(parameters$const, "const ", ""), c_type_names[parameters$type],
    ifelse(parameters$pointer, "*", "")
  )
  list(name = name, declared = replace(written$declared, opaque, resolved[opaque]))
}
