//! Everything that touches R: arguments, handles, and errors as values. The only importer of
//! extendr.
//!
//! A routine is an `#[extendr]` function whose body is inside `respond`. R calls it as
//! `native(C_<name>, ...)`. One that mirrors a call of the CUDA runtime has that call's name.
#![allow(non_snake_case)]

mod arguments;
mod bench;
mod compile;
mod copy;
mod device_vector;
mod devices;
mod fallback;
mod forks;
mod handle;
mod holder;
mod kernels;
mod libraries;
mod memory;
mod modules;
mod monitor;
mod plans;
mod pricing;
mod r;
mod r_vector;
mod random;
mod reductions;
mod respond;
mod settings;
mod streams;
mod timing;
mod usual_call;
mod value;
mod vector_algebra;
mod vector_attributes;
mod vector_bind;
mod vector_build;
mod vector_elementwise;
mod vector_evaluate;
mod vector_fourier;
mod vector_groups;
mod vector_order;
mod vector_product;
mod vector_range;
mod vector_select;
mod vector_shape;
mod vector_sparse;
mod vector_summary;
mod views;

use crate::backend::process;
use extendr_api::metadata::{Arg, Func};
use extendr_api::{DllInfo, extendr_module};

extendr_module! {
    mod cur;
    use bench;
    use compile;
    use copy;
    use devices;
    use fallback;
    use kernels;
    use libraries;
    use memory;
    use modules;
    use monitor;
    use plans;
    use pricing;
    use random;
    use reductions;
    use streams;
    use timing;
    use vector_algebra;
    use vector_build;
    use vector_elementwise;
    use vector_evaluate;
    use vector_fourier;
    use vector_groups;
    use vector_order;
    use vector_product;
    use vector_select;
    use vector_sparse;
    use views;
}

/// The routines that extendr does not bind, with their numbers of arguments.
fn raw_routines() -> Vec<(&'static str, *const u8, usize)> {
    vec![
        // extendr protects each argument, at a cost that shows in these: see bench/kernels.R.
        ("kernel_launch", kernels::kernel_launch as _, 7),
        ("operator_run", plans::operator_run as _, 2),
        ("function_run", plans::function_run as _, 3),
        (
            "vector_elementwise",
            vector_elementwise::vector_elementwise as _,
            3,
        ),
        (
            "is_plain_vector",
            vector_attributes::is_plain_vector as _,
            1,
        ),
        (
            "vector_warner",
            vector_elementwise::cur_vector_warner as _,
            2,
        ),
        ("usual_call", usual_call::cur_usual_call as _, 3),
        (
            "usual_reductions",
            vector_summary::cur_usual_reductions as _,
            1,
        ),
        ("own_class", vector_attributes::own_class as _, 1),
        ("vector_class", vector_attributes::vector_class as _, 3),
        // These are in C, as they need R's macros or raise R's errors.
        ("unshared_address", r::cur_unshared_address as _, 2),
        ("check_interrupt", r::cur_check_interrupt as _, 0),
        ("quick_inputs", r::cur_quick_inputs as _, 2),
        ("anchor_new", r::cur_anchor_new as _, 1),
        ("anchor_env", r::cur_anchor_env as _, 1),
        ("is_cuda", r::cur_is_cuda as _, 1),
        ("is_resident", r::cur_is_resident as _, 1),
        ("complex_new", r::cur_complex_new as _, 1),
        ("complex_pairs", r::cur_complex_pairs as _, 1),
        ("vector_fetch", r::cur_vector_fetch as _, 1),
        ("fallback_setup", r::cur_fallback_setup as _, 1),
        ("fallback_stack", r::cur_fallback_stack as _, 0),
        ("has_device_data", r::cur_has_device_data as _, 1),
        ("may_hold_ours", r::cur_may_hold_ours as _, 1),
        ("warning_handling", r::cur_warning_handling as _, 1),
        ("apply_operator", r::cur_apply_operator as _, 4),
        ("set_items", r::cur_set_items as _, 2),
        ("known_value", r::cur_known_value as _, 2),
        ("may_take_both", r::cur_may_take_both as _, 2),
        ("usual_method", r::cur_usual_method as _, 2),
        ("dots_values", r::cur_dots_values as _, 2),
        ("set_attached", r::cur_set_attached as _, 1),
        ("walk_setup", r::cur_walk_setup as _, 3),
        ("walk_begin", r::cur_walk_begin as _, 3),
        ("walk_end", r::cur_walk_end as _, 1),
        ("walk_has_mark", r::cur_walk_has_mark as _, 0),
        ("plain_method", r::cur_plain_method as _, 0),
        ("items_left", r::cur_items_left as _, 0),
        ("without_marks", r::cur_without_marks as _, 2),
        ("with_row_names", r::cur_with_row_names as _, 3),
        ("vector_with_mark", r::cur_vector_with_mark as _, 2),
        ("explain_swap", r::cur_explain_swap as _, 1),
        ("explain_reason", r::cur_explain_reason as _, 1),
        ("likeliest_first", r::cur_likeliest_first as _, 1),
    ]
}

/// # Safety
/// Only for `R_init_cur`, with the pointer that R gave it.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub unsafe extern "C" fn cur_register_routines(dll: *mut DllInfo) {
    process::watch(&r::R_interrupts_pending);
    respond::quieten_panics();
    let mut module = get_cur_metadata();
    module.functions.retain(|routine| !routine.hidden);
    for routine in &mut module.functions {
        routine.c_name = routine.rust_name;
    }
    let argument = |_| Arg {
        name: "",
        arg_type: "SEXP",
        default: None,
    };
    let raw = raw_routines()
        .into_iter()
        .map(|(name, func_ptr, arguments)| Func {
            doc: "",
            rust_name: name,
            mod_name: name,
            r_name: name,
            c_name: name,
            args: (0..arguments).map(argument).collect(),
            return_type: "SEXP",
            func_ptr,
            hidden: false,
            invisible: None,
        });
    module.functions.extend(raw);
    // SAFETY: each routine takes as many R objects as it is listed with.
    unsafe { extendr_api::register_call_methods(dll, module) };
}
