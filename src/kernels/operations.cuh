// The functions that the interpreter applies, as X(number, name, operands, value). The name is that of
// the C++ function or operator in R/core-builtins.R. The operands are the reals a to e, with any other
// type widened. src/rust/ops/vector/function.rs reads these lines.
//
// Each adds to the time that a driver takes to compile the interpreter, so only the commonest are here.
#define CUR_OPERATIONS(X)                                          \
  X(0, "", 1, a)                                                   \
  X(1, "+", 1, a)                                                  \
  X(2, "-", 1, -a)                                                 \
  X(3, "+", 2, a + b)                                              \
  X(4, "-", 2, a - b)                                              \
  X(5, "*", 2, a * b)                                              \
  X(6, "/", 2, a / b)                                              \
  X(7, "==", 2, a == b)                                            \
  X(8, "!=", 2, a != b)                                            \
  X(9, "<", 2, a < b)                                              \
  X(10, "<=", 2, a <= b)                                           \
  X(11, ">", 2, a > b)                                             \
  X(12, ">=", 2, a >= b)                                           \
  X(13, "!", 1, !as_logical(a))                                    \
  X(14, "&", 2, as_logical(a) & as_logical(b))                     \
  X(15, "|", 2, as_logical(a) | as_logical(b))                     \
  X(16, "is_logical_true", 1, logical(a.value == 1))               \
  X(17, "is_na", 1, is_na(a))                                      \
  X(18, "is_nan", 1, is_nan(a))                                    \
  X(19, "is_finite", 1, is_finite(a))                              \
  X(20, "is_infinite", 1, is_infinite(a))                          \
  X(21, "if_else", 3, if_else(as_logical(a), b, c))                \
  X(22, "pmin", 3, pmin(a, b, as_logical(c)))                      \
  X(23, "pmax", 3, pmax(a, b, as_logical(c)))                      \
  X(24, "abs", 1, r::abs(a))                                       \
  X(25, "sign", 1, sign(a))                                        \
  X(26, "floor", 1, r::floor(a))                                   \
  X(27, "ceiling", 1, ceiling(a))                                  \
  X(28, "trunc", 1, r::trunc(a))                                   \
  X(29, "round", 1, r::round(a))                                   \
  X(30, "sqrt", 1, r::sqrt(a))                                     \
  X(31, "exp", 1, r::exp(a))                                       \
  X(32, "log", 1, r::log(a))                                       \
  X(33, "dnorm", 4, dnorm(a, b, c, as_logical(d)))                 \
  X(34, "power", 2, power(a, b))                                   \
  X(35, "modulo", 2, modulo(a, b))                                 \
  X(36, "floor_divide", 2, floor_divide(a, b))                     \
  X(37, "round", 2, r::round(a, b))                                \
  X(38, "expm1", 1, r::expm1(a))                                   \
  X(39, "log1p", 1, r::log1p(a))                                   \
  X(40, "sin", 1, r::sin(a))                                       \
  X(41, "cos", 1, r::cos(a))                                       \
  X(42, "tanh", 1, r::tanh(a))                                     \
  X(43, "pnorm", 5, pnorm(a, b, c, as_logical(d), as_logical(e)))  \
  X(44, "plogis", 5, plogis(a, b, c, as_logical(d), as_logical(e))) \
  X(45, "log2", 1, r::log2(a))                                     \
  X(46, "log10", 1, r::log10(a))
