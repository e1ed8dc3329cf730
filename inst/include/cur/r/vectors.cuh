// The vectors that one element works with: tables that all elements see, and its own local ones.
// A position counts from 0, and may be NA. Every access checks it, so none reaches outside.
#ifndef CUR_R_VECTORS_CUH
#define CUR_R_VECTORS_CUH

#include "integer64.cuh"
#include "sequence.cuh"

namespace cur {
namespace r {

// A place in the R code at which an element can stop, with the number of its message.
struct site {
  element& e;
  int message;
  CUR_INLINE void stop_if(bool failed) const { e.stop_if(failed, message); }
};

template <class T>
CUR_INLINE logical cast_like(logical, T x) { return as_logical(x); }
template <class T>
CUR_INLINE integer cast_like(integer, T x) { return as_integer(x); }
CUR_INLINE integer cast_like(integer, integer x) { return x; }
template <class Number, class T>
CUR_INLINE floating<Number> cast_like(floating<Number>, T x) {
  return narrow<Number>(as_real64(x).value);
}
template <class Number>
CUR_INLINE floating<Number> cast_like(floating<Number>, floating<Number> x) { return x; }

template <class T>
CUR_INLINE integer64 cast_like(integer64, T x) { return as_integer64(x); }
template <class Number>
CUR_INLINE floating<Number> cast_like(floating<Number> like, integer64 x) {
  return cast_like(like, as_exact_real(x));
}

template <class To, class From>
CUR_INLINE To cast(From x) { return cast_like(To(), x); }

template <class T>
CUR_INLINE logical is_numeric(T) { return logical(true); }
CUR_INLINE logical is_numeric(logical) { return logical(false); }

CUR_INLINE bool is_within(integer position, int count) {
  return static_cast<unsigned>(position.value) < static_cast<unsigned>(count);
}

template <class T, class Stored>
struct table {
  const Stored* items;
  int count;
  CUR_INLINE integer size() const { return integer(count); }
  CUR_INLINE T at(integer i) const {
    return is_within(i, count) ? element::read<T>(items[i.value]) : T();
  }
};

// It holds bare numbers, so that declaring one costs nothing.
template <class T, int N>
struct local {
  decltype(T().value) items[N > 0 ? N : 1];
  CUR_INLINE integer size() const { return integer(N); }
  CUR_INLINE T at(integer i) const { return is_within(i, N) ? T(items[i.value]) : T(); }
  template <class From>
  CUR_INLINE void set(integer i, From x) {
    if (is_within(i, N)) items[i.value] = cast<T>(x).value;
  }
};

// Room for N items, of which each element uses as many as it sets, in order.
template <class T, int N>
struct partly_filled : local<T, N> {
  int count;
  CUR_INLINE partly_filled() : count(0) {}
  CUR_INLINE bool overflows() const { return count > N; }
  CUR_INLINE integer size() const { return integer(overflows() ? N : count); }
  CUR_INLINE T at(integer i) const { return i.value < count ? local<T, N>::at(i) : T(); }
  template <class From>
  CUR_INLINE void set(integer i, From x) {
    local<T, N>::set(i, x);
    count = i.value + 1;
  }
};

template <class To, class From, int N>
CUR_INLINE local<To, N> cast_items(const local<From, N>& x) {
  local<To, N> converted;
  for (int i = 0; i < N; i++) converted.set(integer(i), x.at(integer(i)));
  return converted;
}

// Positions -------------------------------------------------------------------------------------

// The position that an R index means. One below 1 would change the length of the result.
CUR_INLINE integer position(site here, integer index) {
  here.stop_if(index.value < 1 && !missing(index));
  return index.value < 1 ? integer() : integer(index.value - 1);
}
template <class T>
CUR_INLINE integer position(site here, T index) {
  const double wanted = bound(index);
  here.stop_if(wanted < 1);
  if (!(wanted >= 1)) return integer();
  return integer(wanted < 2147483648.0 ? static_cast<int>(wanted) - 1 : 2147483647);
}

CUR_INLINE integer inside(site here, integer i, integer size) {
  here.stop_if(!is_within(i, size.value));
  return i;
}

CUR_INLINE integer cell(site here, integer row, integer column, integer rows, integer columns) {
  here.stop_if(row.value >= rows.value || column.value >= columns.value);
  const bool exists = is_within(row, rows.value) && is_within(column, columns.value);
  return exists ? integer(row.value + rows.value * column.value) : integer();
}

CUR_INLINE integer recycled(integer i, integer size) {
  return i.value < size.value ? i : size.value > 0 ? integer(i.value % size.value) : integer();
}

// The position in a vector of what is at `i` once `width` items are left out, from `first` on.
CUR_INLINE integer skipping(integer i, integer first, int width) {
  return i.value < first.value ? i : integer(i.value + width);
}

// Lengths ---------------------------------------------------------------------------------------

CUR_INLINE integer checked_length(site here, double length) {
  const bool is_valid = length >= 0 && length < 2147483648.0;
  here.stop_if(!is_valid);
  return integer(is_valid ? static_cast<int>(length) : 0);
}

// The length of the result of arithmetic on two vectors.
CUR_INLINE integer common_length(integer x, integer y) {
  return x.value == 0 || y.value == 0 ? integer(0) : pmax(x, y);
}

// Item `i` of seq(from, to, length.out = count).
CUR_INLINE real64 spaced(double from, double to, double count, integer i) {
  if (i.value == 0) return from;
  return i.value == count - 1 ? to : from + rounded_product(bound(i), (to - from) / (count - 1));
}

// Results ---------------------------------------------------------------------------------------

template <class Stored, class T, int N>
CUR_INLINE void write_column(const element& e, Stored* matrix, long long column,
                             const local<T, N>& x) {
  for (int i = 0; i < N; i++) matrix[column * N + i] = e.write(x.at(integer(i)));
}

// Leaves the least `index * messages + message` of any element in the record, which may be empty.
// Doubles that are not negative have the order of their bits.
CUR_INLINE void note_stop(const element& e, double* record, double record_length, long long index,
                          int messages) {
  if (e.stop_message() == 0 || record_length == 0) return;
  const double note = static_cast<double>(index) * messages + (e.stop_message() - 1);
  atomicMin(reinterpret_cast<unsigned long long*>(record), bit_cast<unsigned long long>(note));
}

}  // namespace r
}  // namespace cur

#endif
