// For a program that says how a class of its own comes apart: it does the same when it is const.
// Other programs go without, as some versions of NVIDIA's library have these too.
#pragma once
#include <utility>

namespace std {

template <class All, class> using cur_if_sized = const All;
template <class All>
struct tuple_size<cur_if_sized<All, decltype(tuple_size<All>::value)>> : tuple_size<All> {};
template <size_t At, class All>
struct tuple_element<At, const All> : add_const<tuple_element_t<At, All>> {};

}  // namespace std
