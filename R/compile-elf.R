# Reading the shared objects that the C++ compiler writes: 64-bit, little-endian ELF.

# The unsigned number of `size` bytes at each offset.
elf_numbers <- function(image, offsets, size) {
  bytes <- matrix(as.double(image[outer(seq_len(size), offsets, `+`)]), size)
  colSums(bytes * 256^(seq_len(size) - 1L))
}

# The offset of each section's header.
elf_sections <- function(image) {
  elf_numbers(image, 40L, 8L) + 64 * (seq_len(elf_numbers(image, 60L, 2L)) - 1L)
}

# The loader would crash on a file that was cut short. The section headers come last.
is_whole_elf <- function(image) {
  identical(image[1:4], charToRaw("\177ELF")) && length(image) > 64L &&
    max(0, elf_sections(image)) + 64 <= length(image)
}

# The `name` and `size` of each variable, and whether it is `thread_local`.
elf_variables <- function(image) {
  sections <- elf_sections(image)
  table <- sections[elf_numbers(image, sections + 4L, 4L) == 2L]
  if (length(table) != 1L) {
    return(list(name = character(), size = numeric(), thread_local = logical()))
  }
  field <- function(section, offset, size = 8L) elf_numbers(image, section + offset, size)
  symbols <- field(table, 24L) + 24 * (seq_len(field(table, 32L) / 24) - 1L)
  kinds <- field(symbols, 4L, 1L) %% 16
  is_variable <- kinds %in% c(1, 6)
  symbols <- symbols[is_variable]
  starts <- field(sections[[field(table, 40L, 4L) + 1L]], 24L) + field(symbols, 0L, 4L) + 1
  read_name <- function(start) {
    rawToChar(image[start:grepRaw(as.raw(0L), image, offset = start, fixed = TRUE)])
  }
  list(
    name = vapply(starts, read_name, ""), size = field(symbols, 16L),
    thread_local = kinds[is_variable] == 6
  )
}
