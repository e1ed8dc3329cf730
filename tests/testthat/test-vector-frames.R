data <- sample_data(40)

test_that("a data frame of device columns works as R's does", {
  expect_same_as_plain(
    data,
    print(frame), str(frame), summary(frame), head(frame), frame$u, frame[["w"]],
    frame[c("u", "kind")], frame[, 2],
    dim(frame), with(frame, sum(u * v)), transform(frame, z = u + v),
    within(frame, z <- u + v), rbind(frame, frame), cbind(frame, x), colMeans(frame[1:3]),
    lapply(frame, mean.default, na.rm = TRUE)[1:2], is.na(frame), frame[1:2] + 1,
    as.list(frame), duplicated(frame[3:4]), by(frame$u, frame$kind, sum)[1:2], cor(frame[1:2]),
    `[<-`(frame, 2, "u", 9), `$<-`(frame, "z", x), split(frame$u, frame[c("w", "kind")])
  )
})

test_that("rows that are taken keep R's row names", {
  frames <- list(d = data$frame, cars = mtcars, part = data$frame[c(9, 2, 30, 4, 4), ])
  expect_r_answer(
    frames,
    d[c(7, 3, 3), ], d[d$ok, 1:2], subset(d, ok), d[order(d$u), ], d[d$w, ], d[d$w * 20L, ],
    tail(d, 3), head(d, -35), unique(d[c("w", "ok")]), split(d, d$w), unsplit(split(d, d$w), d$w),
    na.omit(transform(d, u = ifelse(ok, NA, u))), d[-as.integer(rownames(d[d$ok, ])), ],
    `[<-`(d, rownames(d[d$ok, ]), "u", 0), cars[3:5, ], cars[order(cars$mpg), ],
    cars[cars$cyl, ], cars[ifelse(cars$am == 1, NA, cars$cyl > 4), ], part[order(part$u), ],
    d[d$ok, ][order(d$u[d$ok]), ], d[d$u > -9, ], as.matrix(d[d$ok, 1:2]), rowSums(d[d$ok, 1:2])
  )
})

test_that("the numbers of many rows wait on the device, and reading them is no fallback", {
  d <- withr::with_seed(1, data.frame(u = rnorm(40000), k = rpois(40000, 2)))
  expect_r_answer(
    list(d = d),
    d[d$u > 0, ], d[d$u > -9, ], d[seq_along(d$u) < 30000, ], d[order(d$u), ], d[d$u > 0, ]["k"],
    d[order(seq_along(d$u)), ], subset(subset(d, u > -1), k > 0), tail(d[d$u > 0, ]),
    .row_names_info(d[d$u > 0, ]), .row_names_info(d[d$u > -9, ]), rownames(d[d$k > 0, ]),
    unserialize(serialize(d[d$u > 0, ], NULL)), rbind(d[d$u > 0, ], d[d$u < 0, ]),
    d[seq_along(d$u) / 2 + 1, ], d[seq_along(d$u) + 0.5, ], d[rank(d$u) / 3, ]
  )
  withr::local_options(cur.fallback = "error")
  frame <- as_cuda(d)
  profile <- cuda_profile(part <- frame[frame$u > 0, ])
  expect_lt(sum(profile$bytes[profile$kind == "d2h"]), 1000)
  expect_false(is_cuda(attr(to_host(part), "row.names")))
  expect_identical(rownames(part), rownames(d[d$u > 0, ]))
})

test_that("transform() sees the caller's variables, and its rows are taken on the device", {
  plain <- data$frame[c("u", "v")]
  shift <- 0.25
  taken <- function(frame) subset(transform(frame, z = u - shift), z > 0)
  withr::local_options(cur.fallback = "error")
  expect_identical(to_host(taken(as_cuda(plain))), taken(plain))
})

test_that("a frame is summed, scaled and filled on the device", {
  long <- list(frame = withr::with_seed(1, data.frame(u = rnorm(20000), k = rpois(20000, 2))))
  expect_on_device(
    long, colMeans(frame), rowSums(frame), colSums(frame, na.rm = TRUE), scale(frame),
    `[<-`(frame, frame$k == 1L, "u", 0), `[<-`(frame, frame$u > 0, 1:2, NA),
    `[<-`(frame, frame$u > 0, "k", 0.5),
    tolerance = last_digits
  )
  expect_r_answer(
    long, `[<-`(frame, frame$u > 9, "k", 0.5), `[<-`(frame, frame$u > 0, "new", 1),
    fails(`[<-`(frame, frame$u > NA, "k", 1)), `[<-`(frame, "k", value = 1), `[<-`(frame, , 1, 2),
    frame[1] / rowSums(frame[1]), fails(rowSums(cbind(frame, text = "a"))),
    lapply(frame, `[<-`, 2, 0), lapply(frame, `[[<-`, 2, 0), `[<-`(as.matrix(frame), , 1, 0)
  )
})

test_that("vctrs casts between a device factor and text", {
  skip_if_not_installed("dplyr")
  joined <- function(move = identity) {
    f <- move(factor(c("a", NA, "b")))
    list(
      dplyr::left_join(move(data.frame(f)), data.frame(f = "a", z = 1), by = "f"),
      dplyr::coalesce(f, "a"), vctrs::vec_cast(f, character()), vctrs::vec_cast("b", f),
      vctrs::vec_c(move(ordered("x")), "a")
    )
  }
  expect_identical(to_host(joined(as_cuda)), joined())
})

test_that("dplyr takes device columns", {
  skip_if_not_installed("dplyr")
  withr::local_package("dplyr", warn.conflicts = FALSE)
  expect_same_as_plain(
    data,
    mutate(frame, z = u + v, big = ifelse(ok, u, 0), before = lag(w)),
    filter(frame, ok, kind == "p"), arrange(frame, desc(w), u), select(frame, u, when),
    summarise(group_by(frame, w, kind), n = n(), total = sum(u), .groups = "drop"),
    ungroup(mutate(group_by(frame, kind), z = u - mean(u))), count(frame, ok), distinct(frame, w),
    left_join(frame, data.frame(w = 1:3, z = 4:6), by = "w"), slice(frame, 3:5),
    inner_join(data.frame(w = 1:2), frame, by = "w"), bind_rows(frame, frame),
    bind_rows(frame, data.frame(u = 1L, kind = factor("z"), when = as.Date("2021-01-01"))),
    if_else(to_host(flag), x, y), coalesce(holes, 0), ntile(x, 3),
    lag(day), left_join(frame, frame, by = "when"), bind_rows(as_tibble(frame), frame),
    print(as_tibble(frame)), glimpse(frame)
  )
})

test_that("data.table takes device columns, and changes its own copies only", {
  skip_if_not_installed("data.table")
  withr::local_package("data.table", warn.conflicts = FALSE)
  expect_same_as_plain(
    data,
    as.list(as.data.table(frame)[ok == TRUE, list(total = sum(u), n = .N), by = w]),
    as.list(as.data.table(frame)[, z := u + v][w == 1L, u := 0][, top := max(v), by = kind]),
    as.list(setorder(as.data.table(frame), -w, u)), list(as.list(setorder(data.table(x), x)), x),
    as.list(setkey(as.data.table(frame), w)[list(2L)]), fwrite(frame),
    print(as.data.table(frame), class = FALSE),
    as.list(rbindlist(list(frame, frame))),
    as.list(merge(as.data.table(frame), data.table(w = 1:2, z = 3:4), by = "w")), frank(x)
  )
})

test_that("work on the device sees what data.table has changed in place", {
  skip_if_not_installed("data.table")
  seen <- in_new_session(function() {
    library(data.table)
    table <- setDT(as_cuda(data.frame(a = c(3, 1, 2), b = c(30, 10, 20))))
    look <- function() to_host(table$a + table$b)
    pending <- table$a + table$b
    seen <- list(look())
    setorder(table, a)
    seen <- c(seen, list(look()))
    table[2, a := 5]
    seen <- c(seen, list(look()))
    set(table, 1L, "b", 0)
    c(seen, list(look(), to_host(pending)))
  })
  expect_identical(
    seen, list(c(33, 11, 22), c(11, 22, 33), c(11, 25, 33), c(1, 25, 33), c(33, 11, 22))
  )
})

test_that("ggplot2 takes device columns", {
  skip_if_not_installed("ggplot2")
  withr::local_package("ggplot2", warn.conflicts = FALSE)
  withr::local_pdf(NULL)
  withr::defer(set_last_plot(NULL))
  expect_same_as_plain(
    data,
    layer_data(ggplot(frame, aes(u, v, colour = kind, size = w, shape = ok)) + geom_point()),
    layer_data(ggplot(frame, aes(u)) + geom_histogram(bins = 4) + facet_wrap(~w)),
    layer_data(ggplot(frame, aes(when, u + v)) + geom_line()),
    dim(ggplotGrob(ggplot(frame, aes(kind, u)) + geom_boxplot()))
  )
})

check_no_leaks()
