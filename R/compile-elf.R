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
