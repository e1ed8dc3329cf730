// Adds NVIDIA's narrow floating-point types to signature.h. It follows the user's source, since
// they exist only if that has included their headers.
#pragma once

#ifdef __CUDA_FP16_TYPES_EXIST__
template <> struct cur_types::Element<__half> : cur_types::Is<'F', 2> {};
template <> struct cur_types::Element<__half2> : cur_types::Is<'F', 2> {};
#endif

#ifdef __CUDA_BF16_TYPES_EXIST__
template <> struct cur_types::Element<__nv_bfloat16> : cur_types::Is<'F', 2> {};
template <> struct cur_types::Element<__nv_bfloat162> : cur_types::Is<'F', 2> {};
#endif

#ifdef __CUDA_FP8_TYPES_EXIST__
template <> struct cur_types::Element<__nv_fp8_e4m3> : cur_types::Is<'F', 1> {};
template <> struct cur_types::Element<__nv_fp8_e5m2> : cur_types::Is<'F', 1> {};
template <> struct cur_types::Element<__nv_fp8x2_e4m3> : cur_types::Is<'F', 1> {};
template <> struct cur_types::Element<__nv_fp8x2_e5m2> : cur_types::Is<'F', 1> {};
template <> struct cur_types::Element<__nv_fp8x4_e4m3> : cur_types::Is<'F', 1> {};
template <> struct cur_types::Element<__nv_fp8x4_e5m2> : cur_types::Is<'F', 1> {};
#endif
