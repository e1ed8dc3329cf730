#' CUDA chunks in R Markdown and Quarto
#'
#' Once cur is loaded, knitr has an engine called `cuda`. It compiles a chunk with [cuda_module()],
#' and assigns the module to a variable for the chunks that follow.
#'
#' ````
#' ```{cuda kernels}
#' __global__ void twice(double* x) { x[threadIdx.x] *= 2; }
#' ```
#' ````
#'
#' An R chunk can then call `kernels$twice(x, .grid = 1, .block = 3)`.
#'
#' | Chunk option | Meaning |
#' |---|---|
#' | `output.var` | The variable's name. By default it is the chunk's label. |
#' | `cuda.options` | Compiler options, such as `"-DTILE=16"`, as for [cuda_module()]. |
#' | `eval`, `echo`, `error`, `cache`, `file` | As for an R chunk. |
#'
#' Options inside the chunk start with `#|`. A compiler's message counts lines from the first line
#' of the chunk's code.
#'
#' @name knitr_engine
#' @examplesIf requireNamespace("knitr", quietly = TRUE)
#' chunk <- c("```{cuda kernels}", "__global__ void twice(double* x) { *x *= 2; }", "```")
#' document <- new.env()
#' cat(knitr::knit(text = chunk, envir = document, quiet = TRUE))
#' document$kernels
NULL

# Loading cur does not load knitr, so this waits for it.
register_knitr_engine <- function() {
  register <- function(...) {
    knitr::knit_engines$set(cuda = knit_cuda_chunk)
    # knitr's cache keeps only the text of such a chunk, so the module is made again.
    knitr::cache_engines$set(cuda = run_cuda_chunk)
  }
  if (isNamespaceLoaded("knitr")) register()
  setHook(packageEvent("knitr", "onLoad"), register)
}

knit_cuda_chunk <- function(options) {
  output <- run_cuda_chunk(options)
  # Highlighters know C++, and few know CUDA.
  options$engine <- "cpp"
  knitr::engine_output(options, options$code, output)
}

# Gives the message of an error that the chunk's options ask to have shown, and otherwise NULL.
run_cuda_chunk <- function(options) {
  if (isFALSE(options$eval)) {
    return(NULL)
  }
  name <- options[["output.var"]] %||% options$label
  if (!is_string(name) || !nzchar(name)) {
    cur_abort("argument", 'The chunk option `output.var` must be one name, such as "kernels".')
  }
  tryCatch(cur_error = function(error) show_chunk_error(error, options), {
    document <- knitr::knit_global()
    beside_files <- sprintf("-I%s", dirname(as.character(options[["file"]])))
    flags <- c(options[["cuda.options"]], beside_files)
    document[[name]] <- cuda_module(options$code, options = if (length(flags) > 0L) flags)
    NULL
  })
}

# As with an R chunk, an error that nobody would see stops the document.
show_chunk_error <- function(error, options) {
  if (!isTRUE(options$error) || isFALSE(options$include)) stop(error)
  paste("Error:", conditionMessage(error))
}
