# Black-Scholes on one thread with AVX2 alone, beside base R. It needs no GPU. Each side gets the
# least CPU time of five runs, which other work on the machine disturbs least.

nanoseconds_each <- function(n) {
  spot <- runif(n, 5, 30)
  strike <- runif(n, 1, 100)
  time <- runif(n, 0.25, 10)
  in_r <- function() {
    s <- 0.3 * sqrt(time)
    d1 <- (log(spot / strike) + 0.065 * time) / s
    cash <- strike * exp(-0.02 * time)
    call <- spot * pnorm(d1) - cash * pnorm(d1 - s)
    list(call = call, put = call - spot + cash)
  }
  in_cur <- function() cur::black_scholes(spot, strike, time, 0.02, 0.3)
  stopifnot(max(abs(in_cur()$put - in_r()$put)) < 1e-12)
  seconds <- function(run) sum(system.time(run())[c("user.self", "sys.self")])
  c(r = min(replicate(5, seconds(in_r))), cur = min(replicate(5, seconds(in_cur)))) / n * 1e9
}

# The choice of instructions is made once in a session.
settings <- c(CUR_AVX512 = "false", CUR_DEVICE = "cpu", CUR_THREADS = "1")
each <- callr::r(nanoseconds_each, list(2^23), env = settings)

rbind(
  figure("base R with two pnorm() calls, an option", each[["r"]], "ns"),
  figure("cur, 1 thread, AVX2", each[["cur"]], "ns"),
  target("times base R", each[["r"]] / each[["cur"]], at_least = 8)
)
