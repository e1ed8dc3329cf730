# Parameter types, as the compiler describes them through <cur/signature.h>.

# Describes each kernel of program_contents(), and then the variables, as if they were the
# parameters of one more.
signature_definition <- function(contents, attribute) {
  types <- sprintf("decltype(&::%s)", vapply(contents$kernels, `[[`, "", "expression"))
  variables <- sprintf("decltype(&::%s)", contents$variables$name)
  if (length(variables) > 0L) types <- c(types, sprintf("void (*)(%s)", toString(variables)))
  members <- sprintf("cur_types::Signature<%s> part%d;", types, seq_along(types))
  sprintf(
    'struct cur_signatures { %s };\nextern "C" { %s cur_signatures cur_signature = {}; }',
    paste(members, collapse = " "), attribute
  )
}

c_type_names <- c(
  bool = "bool", i8 = "signed char", u8 = "unsigned char", i16 = "short", u16 = "unsigned short",
  i32 = "int", u32 = "unsigned int", i64 = "long long", u64 = "unsigned long long",
  f32 = "float", f64 = "double", void = "void"
)

# For each signature, which `bytes` holds somewhere within it, the `type` and `size` of each
# parameter and whether it is a `pointer`, and to `const`. The type of a pointer to float2, __half
# or the like is that of its parts, as in "packed f32".
read_signatures <- function(bytes, compiler) {
  pattern <- "(<cur-sig([swc][biufvoIUFZ][0-9]{6})*>>>>>>>>)+"
  start <- grepRaw("<cur-sig", bytes, fixed = TRUE)
  text <- if (length(start) > 0L) grepRaw(pattern, bytes, offset = start, value = TRUE)
  if (length(text) == 0L) abort_bad_output(compiler)
  lapply(strsplit(rawToChar(text), ">>>>>>>>", fixed = TRUE)[[1L]], read_signature)
}

read_signature <- function(text) {
  starts <- 8L * seq_len(nchar(text) / 8L - 1L)
  field <- function(first, last = first) {
    substr(rep(text, length(starts)), starts + first, starts + last)
  }
  type <- paste0(field(2L), 8L * as.integer(field(3L)))
  special <- c(b8 = "bool", v0 = "void", o0 = "other", Z64 = "complex")
  type[type %in% names(special)] <- special[type[type %in% names(special)]]
  pointer <- field(1L) != "s"
  packed <- field(2L) %in% c("I", "U", "F")
  type[packed] <- ifelse(pointer, paste("packed", chartr("IUF", "iuf", type)), "other")[packed]
  list(type = type, pointer = pointer, const = field(1L) == "c", size = as.integer(field(4L, 8L)))
}

# The columns that C_kernel_new takes. A double2* takes doubles as well as complex numbers.
kernel_parameters <- function(parameters, declaration) {
  parameters$type[parameters$type == "complex" & parameters$pointer] <- "packed f64"
  c(parameter_labels(parameters, read_parameters(declaration$parameters)), parameters)
}

# The type of buffer that has each variable's layout, or that of its parts. Otherwise NA.
variable_types <- function(signature) {
  buffer_type <- function(code) parameter_buffer_type(code) %||% NA_character_
  vapply(sub("^packed ", "", signature$type), buffer_type, "", USE.NAMES = FALSE)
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
