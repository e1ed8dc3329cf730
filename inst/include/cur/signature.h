// Has the compiler describe a kernel's parameters, as text that R finds in the compiled code.
// R/compile-signature.R reads it. No byte is zero, because PTX may leave trailing zeros out.
#pragma once

namespace cur_types {

// 'b' bool, 'i' signed, 'u' unsigned, 'f' floating, 'v' void, 'o' anything else; and the width.
template <char Kind, unsigned Bytes> struct Is {
  static constexpr char kind = Kind;
  static constexpr char bytes = '0' + Bytes;
};

template <class T, bool Enum = __is_enum(T)> struct Element : Is<'o', 0> {};
template <class T> struct Element<T, true> : Element<__underlying_type(T)> {};
template <class T, decltype(sizeof 0) N> struct Element<T[N], false> : Element<T> {};
template <> struct Element<void> : Is<'v', 0> {};
template <> struct Element<bool> : Is<'b', 1> {};
template <> struct Element<float> : Is<'f', 4> {};
template <> struct Element<double> : Is<'f', 8> {};
template <> struct Element<char> : Is<(char(-1) < 0 ? 'i' : 'u'), 1> {};
template <> struct Element<signed char> : Is<'i', 1> {};
template <> struct Element<short> : Is<'i', 2> {};
template <> struct Element<int> : Is<'i', 4> {};
template <> struct Element<long> : Is<'i', sizeof(long)> {};
template <> struct Element<long long> : Is<'i', 8> {};
template <> struct Element<unsigned char> : Is<'u', 1> {};
template <> struct Element<unsigned short> : Is<'u', 2> {};
template <> struct Element<unsigned> : Is<'u', 4> {};
template <> struct Element<unsigned long> : Is<'u', sizeof(long)> {};
template <> struct Element<unsigned long long> : Is<'u', 8> {};

// 's' passed by value, 'w' writable pointer, 'c' pointer to const.
template <class T> struct Parameter : Element<T> { static constexpr char mode = 's'; };
template <class T> struct Parameter<T*> : Element<T> { static constexpr char mode = 'w'; };
template <class T> struct Parameter<const T*> : Element<T> { static constexpr char mode = 'c'; };
template <class T> struct Parameter<volatile T*> : Parameter<T*> {};
template <class T> struct Parameter<const volatile T*> : Parameter<const T*> {};
template <class T> struct Parameter<T* __restrict__> : Parameter<T*> {};

struct Description { char mode, kind, bytes, size[5]; };

template <class T, unsigned Place> constexpr char size_digit = '0' + sizeof(T) / Place % 10;

template <class Kernel> struct Signature;
template <class... A> struct Signature<void (*)(A...)> {
  char marker[8] = {'<', 'c', 'u', 'r', '-', 's', 'i', 'g'};
  Description parameters[sizeof...(A) + 1] = {
      {Parameter<A>::mode, Parameter<A>::kind, Parameter<A>::bytes,
       {size_digit<A, 10000>, size_digit<A, 1000>, size_digit<A, 100>, size_digit<A, 10>,
        size_digit<A, 1>}}...,
      {'>', '>', '>', {'>', '>', '>', '>', '>'}}};
};
#if __cplusplus >= 201703L
template <class... A> struct Signature<void (*)(A...) noexcept> : Signature<void (*)(A...)> {};
#endif

}  // namespace cur_types
