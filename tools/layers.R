# Lists the references between the files of R/, for tools/layers to judge. Each line holds the file
# and the object that refer, and then the file and the object that they refer to.

# The top-level code of a file, each piece named after the object that it defines, if any.
definitions <- function(path) {
  code <- as.list(parse(path, keep.source = FALSE, encoding = "UTF-8"))
  names(code) <- vapply(code, function(piece) {
    assigns <- is.call(piece) && identical(piece[[1]], quote(`<-`)) && !is.call(piece[[2]])
    if (assigns) as.character(piece[[2]]) else ""
  }, "")
  code
}

# The names that some code takes from outside itself. Quoted code is data, and takes none.
free_names <- function(code) {
  wrapper <- as.function(list(code), envir = baseenv())
  suppressWarnings(codetools::findGlobals(wrapper))
}

paths <- list.files(commandArgs(trailingOnly = TRUE), "[.]R$", full.names = TRUE)
files <- sapply(paths, definitions, simplify = FALSE)
code <- unlist(unname(files), recursive = FALSE)
labels <- paste(rep(basename(paths), lengths(files)), names(code), sep = "\t")

# The later of two definitions would replace the earlier in silence.
defined <- unlist(lapply(files, function(file) setdiff(names(file), "")))
twice <- defined[duplicated(defined)]
if (length(twice) > 0) {
  stop("These are defined in two files of R/: ", toString(twice), call. = FALSE)
}

for (i in seq_along(code)) {
  used <- which(names(code) %in% free_names(code[[i]]))
  writeLines(sprintf("%s\t%s", labels[[i]], labels[used]))
}
