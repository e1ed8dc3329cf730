# A call on buffers that repeats the last one takes two native steps, and runs almost no R code.
# src/function.c gathers its inputs by the `recipe` made here. Whatever is different, that or the
# launch gives NULL, and the call goes the long way.

quick_call <- function(session, plan) {
  is_plain <- plan$kind == "map" && plan$inputs$resident && !plan$random &&
    length(c(plan$tables, plan$pins, plan$messages, unlist(plan$forms))) == 0L &&
    plan$is_list == (length(plan$outputs) > 1L)
  if (!is_plain) {
    return(NULL)
  }
  # The primitive itself, as a variable could have its name.
  lookup <- function(exprs, env, expected) list(as.call(c(list, exprs)), env, expected)
  lookups <- c(
    lapply(plan$checks, function(check) {
      lookup(lapply(check$names, as.name), check$env, unname(check$values))
    }),
    lapply(plan$captures, function(capture) lookup(list(capture$expr), capture$binding$env, NULL))
  )
  given <- plan$inputs$names
  list(name = plan$cache_name, labels = names(plan$forms), recipe = list(
    as.call(c(as.list(session$count_absent), as.call(list(missing, quote(.n))))),
    c(0L, !session$names %in% given, 1L), lapply(given, as.name), lookups,
    length(given) + length(plan$captures)
  ))
}
