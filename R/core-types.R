# The element types of buffers, and what each is in generated C++. Their sizes, missing values and
# conversions are in the native table, src/rust/element.rs, which has the same names.
#   storage     the C++ type of an element in memory
#   translated  the type in <cur/r/types.cuh> that a translated function sees; NA if it sees none
#   parameters  the types of kernel parameter with its layout, as <cur/signature.h> reports them
element_types <- rbind(
  int = c(storage = "int", translated = "integer", parameters = "i32 u32"),
  float = c("float", "real", "f32"),
  double = c("double", "real", "f64"),
  int64 = c("long long", "integer64", "i64 u64"),
  logical = c("int", "logical", ""),
  raw = c("unsigned char", NA, "bool i8 u8"),
  complex = c("double2", NA, "complex")
)

# NULL if no buffer has the layout of this type of parameter.
parameter_buffer_type <- function(code) {
  codes <- strsplit(element_types[, "parameters"], " ", fixed = TRUE)
  Find(function(type) code %in% codes[[type]], names(codes))
}

storage_type <- function(types) unname(element_types[types, "storage"])

translated_type <- function(types) unname(element_types[types, "translated"])

# The reverse. A `real` is stored at the kernel's precision, "float" or "double".
stored_as <- function(translated, precision) {
  types <- rownames(element_types)[match(translated, element_types[, "translated"])]
  replace(types, translated == "real", precision)
}
