# Writes the folder of an export from its description (see describe_export()).

export_marker <- "// Written by cur::cuda_export()."

# It has the checksum of each file as cur wrote it, as md5sum prints them.
export_checksums <- ".checksums"

check_export_folder <- function(dir) {
  if (!is_string(dir) || !nzchar(dir) || nchar(dir, "bytes") > 900L) {
    cur_abort("argument", "`dir` must be the path of a folder to write.")
  }
  in_use <- is_file(dir) || length(list.files(dir, all.files = TRUE, no.. = TRUE)) > 0L
  if (in_use && is.null(earlier_export(dir)) && !is_file(file.path(dir, export_checksums))) {
    cur_abort("argument", paste0(
      encodeString(dir, quote = '"'), " already holds something other than an export. ",
      "Give `dir` a new or empty folder."
    ))
  }
}

# The data files that an earlier export in `dir` reads, or NULL if there is no export.
earlier_export <- function(dir) {
  lines <- quietly(readLines(file.path(dir, "main.cu")))
  if (identical(lines[1L], export_marker)) {
    regmatches(lines, regexpr("(input|expected)/\\w+[.]bin", lines))
  }
}

checksum_lines <- function(dir, names) {
  sprintf("%s  %s", tools::md5sum(file.path(dir, names)), names)
}

check_unchanged <- function(dir, names) {
  names <- names[file.exists(file.path(dir, names))]
  written <- quietly(readLines(file.path(dir, export_checksums)))
  for (name in names[!checksum_lines(dir, names) %in% written]) {
    cur_abort("argument", paste0(
      encodeString(file.path(dir, name), quote = '"'), " may have changed since cur wrote it. ",
      "Give `dir` another folder, or replace it with `.overwrite = TRUE`."
    ))
  }
}

write_export <- function(export, dir, overwrite) {
  program <- export$program
  if (program$label != generated_label) {
    program <- without_host_code(with_system_macros(program), export$without)
  }
  support <- system.file(c("export/rerun.cuh", "include/cur/host-types.h"), package = "cur")
  files <- c(
    main.cu = export_main(export), kernel.cu = program$code,
    rerun.cuh = paste(vapply(support, read_source, ""), collapse = "\n"),
    vapply(program$headers, `[[`, "", "code")
  )
  data <- data_files(export$buffers)
  if (!overwrite) check_unchanged(dir, c(names(files), names(data), earlier_export(dir)))
  failure <- tryCatch(write_export_files(files, data, dir), warning = identity, error = identity)
  if (inherits(failure, "condition")) {
    cur_abort("argument", paste0(
      "Cannot write the export: ", conditionMessage(failure), ". Check `dir` and its free space."
    ))
  }
  normalizePath(dir)
}

# The contents of the files that hold the `buffers`, by name.
data_files <- function(buffers) {
  of_part <- function(part) {
    stats::setNames(lapply(buffers, `[[`, part), sprintf("%s/%s.bin", part, names(buffers)))
  }
  Filter(Negate(is.null), c(of_part("input"), of_part("expected")))
}

write_export_files <- function(files, data, dir) {
  file.remove(Filter(is_file, file.path(dir, earlier_export(dir))))
  for (folder in file.path(dir, c("input", "expected"))) {
    if (!dir.exists(folder)) dir.create(folder, recursive = TRUE)
  }
  for (name in names(files)) write_text(files[[name]], file.path(dir, name))
  for (name in names(data)) write_bytes(data[[name]], file.path(dir, name))
  writeLines(checksum_lines(dir, c(names(files), names(data))), file.path(dir, export_checksums))
}

export_main <- function(export) {
  names <- as.character(names(export$buffers))
  field <- function(get, template) vapply(export$buffers, get, template, USE.NAMES = FALSE)
  source <- ifelse(
    field(function(buffer) is.null(buffer$input), NA), "", sprintf(', "input/%s.bin"', names)
  )
  checked <- names[!field(function(buffer) is.null(buffer$expected), NA)]
  dimensions <- function(sizes) paste0("dim3(", toString(sprintf("%.0f", sizes)), ")")
  body <- c(
    sprintf(
      'rerun::Buffer<%s> %s("%s", %.0f%s);',
      storage_type(field(function(buffer) buffer$type, "")), export_variable(names), names,
      field(function(buffer) buffer$length, 0), source
    ),
    export$values,
    paste0("void* arguments[] = {", toString(c(sprintf("&%s", export$arguments), "nullptr")), "};"),
    sprintf(
      "rerun::launch(&::%s, %s, %s, %.0f, arguments);",
      export$name, dimensions(export$grid), dimensions(export$block), export$shared
    ),
    export$after,
    "bool all_match = true;",
    sprintf('all_match &= %s.matches("expected/%s.bin");', export_variable(checked), checked),
    "return rerun::verdict(all_match);"
  )
  paste0(c(
    export_marker,
    "// Reruns one call of the kernel in kernel.cu, and checks it against what cur computed:",
    "//   nvcc main.cu -o main && ./main",
    "// For the code that cur would run, and to profile it:",
    paste(c(
      "//   nvcc -arch=native -lineinfo", export$program$options, "main.cu -o main && ncu ./main"
    ), collapse = " "),
    if (isTRUE(export$cooperative)) "#define cudaLaunchKernel cudaLaunchCooperativeKernel",
    '#include "rerun.cuh"', "", export$program$macros, '#include "kernel.cu"', "",
    "int main() {", paste0("  ", body), "}"
  ), "\n", collapse = "")
}

# Keeps a parameter's name apart from macros and from main.cu's own variables.
export_variable <- function(name) sprintf("%s_arg", name)

# One buffer of an export. `input` is a buffer, or NULL to start from zeros. `expected` is a buffer
# to compare with afterwards, or NULL.
export_buffer <- function(input, expected = NULL) {
  info <- buffer_info(if (is.null(input)) expected else input)
  if (info$type == "complex") info <- list(type = "double", length = 2 * info$length)
  list(
    type = info$type, length = as.double(info$length),
    input = if (!is.null(input)) buffer_bits(input),
    expected = if (!is.null(expected)) buffer_bits(expected)
  )
}

# `inputs` and `expected` have one element for each of the kernel's parameters: a number for a
# scalar, and for a pointer what export_buffer() takes. Parameters that share a buffer still do.
describe_launch <- function(kernel, inputs, expected, grid, block, shared = 0) {
  parameters <- kernel$parameters
  export <- list(
    program = kernel$program, name = kernel$name, buffers = list(), values = character(),
    arguments = export_variable(parameters$name), grid = grid, block = block, shared = shared,
    cooperative = kernel$cooperative, without = (kernel$module %||% kernel)$without
  )
  owner <- first_uses(inputs)
  for (i in seq_along(parameters$name)) {
    if (!parameters$pointer[[i]] || is.null(inputs[[i]] %||% expected[[i]])) {
      value <- declare_scalar(export$arguments[[i]], inputs[[i]], parameters$type[[i]])
      export$values <- c(export$values, value)
      next
    }
    name <- parameters$name[[owner[[i]]]]
    export$arguments[[i]] <- paste0(export_variable(name), ".device")
    if (is.null(export$buffers[[name]]) || !is.null(expected[[i]])) {
      export$buffers[[name]] <- export_buffer(inputs[[i]], expected[[i]])
    }
  }
  export
}

# For each buffer, the first position at which it occurs; for anything else, its own position.
first_uses <- function(values) {
  vapply(seq_along(values), function(i) {
    same <- function(other) identical(other, values[[i]])
    if (is_buffer(values[[i]])) Position(same, values) else i
  }, 0L)
}

# A literal where one is exact and readable, and otherwise the bytes that the kernel gets.
declare_scalar <- function(variable, value, type) {
  bytes <- function(raw) toString(as.integer(raw))
  if (is.null(value)) {
    return(sprintf("void* %s = nullptr;", variable))
  }
  if (type %in% c("other", "complex")) {
    if (!is.raw(value)) value <- writeBin(as.complex(value), raw())
    return(sprintf("alignas(16) unsigned char %s[] = {%s};", variable, bytes(value)))
  }
  number <- if (inherits(value, "integer64")) int64_doubles(value) else value
  if (!is.raw(value) && !is.finite(number)) {
    bits <- writeBin(buffer_bits(as_argument_buffer(value, type)), raw())
    return(sprintf(
      "%1$s %2$s = rerun::from_bytes<%1$s>({%3$s});", c_type_names[[type]], variable, bytes(bits)
    ))
  }
  literal <- if (inherits(value, "integer64")) {
    int64_text(value)
  } else if (type %in% c("f32", "f64")) {
    sub("^(-?[0-9]+)$", "\\1.0", sprintf("%.17g", as.double(value)))
  } else {
    sprintf(if (type == "u64") "%.0fULL" else "%.0f", as.double(value))
  }
  sprintf("%s %s = %s;", c_type_names[[type]], variable, literal)
}

# An R vector with the buffer's own bits.
buffer_bits <- function(buffer) native(C_download, buffer, NULL, TRUE)
