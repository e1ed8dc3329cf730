//! Everything that touches R: arguments, handles, and errors as values. The only importer of
//! extendr.
//!
//! A routine is a function of `Value`s that returns a `Result`. R calls it as
//! `native(C_<name>, ...)` once it is listed below. `#[extendr]` is not used to wrap them, as it
//! raises errors with their text as the format string, and protects each argument at a cost that
//! a kernel launch would notice.

mod answer;
mod compile;
mod copy;
mod devices;
mod functions;
mod handle;
mod kernels;
mod memory;
mod monitor;
mod operators;
mod options;
mod r;
mod settings;
mod streams;
mod timing;
mod value;
mod vector;

use crate::backend::process;
use extendr_api::{DllInfo, SEXP};
use r::CallMethod;
use std::ptr::null;
use value::Value;

macro_rules! routines {
    ($($module:ident::$name:ident($($argument:ident),*);)*) => {
        vec![$({
            extern "C" fn routine($($argument: Value),*) -> SEXP {
                answer::respond(|| $module::$name($($argument),*))
            }
            let name = concat!(stringify!($name), "\0").as_ptr().cast();
            CallMethod { name, function: routine as *const _, arguments: <[&str]>::len(&[$(stringify!($argument)),*]) as i32 }
        }),*]
    };
}

fn routines() -> Vec<CallMethod> {
    routines! {
        vector::learn_sequences(examples);

        devices::device_count();
        devices::device_current();
        devices::device_set(device);
        devices::device_properties(device);
        devices::device_synchronize();
        devices::device_reset();
        devices::devices_open();
        devices::devices_trim();
        devices::driver_state();
        devices::driver_started();
        devices::thread_count();

        monitor::nvml_state();
        monitor::nvml_cards();
        monitor::nvml_processes();
        monitor::cpu_reading();
        monitor::sampler_start(interval, cpu);
        monitor::sampler_stop(depth);

        memory::allocate(count, size, pinned, shape);
        memory::free(dev_ptr);
        memory::upload(x, ty);
        memory::download(x, positions, bits);
        memory::download_bare(x);
        memory::assign(x, positions, value);
        memory::handle_info(x);
        memory::buffer_check(x, name);
        memory::buffer_length(x);
        memory::buffer_shape(x);
        memory::buffer_set_shape(x, shape);
        memory::memory_info(limited);
        memory::memory_usage();
        memory::note_collection(full, seconds);
        memory::end_retries();

        copy::copy(dst, src, extent, stream, unshared);
        copy::fill(dev_ptr, value, count, size, stream);
        copy::plain_copy(buffer, vector, upload);

        streams::stream_create();
        streams::stream_synchronize(stream);
        streams::stream_query(stream);
        streams::stream_wait_event(stream, event);
        streams::stream_destroy(stream);
        streams::event_create();
        streams::event_record(event, stream);
        streams::event_synchronize(event);
        streams::event_query(event);
        streams::event_elapsed(start, end);
        streams::event_destroy(event);
        streams::capture_begin(stream, everything);
        streams::capture_end(stream, everything);
        streams::capture_abandon();
        streams::graph_instantiate(graph);
        streams::graph_launch(exec, stream);
        streams::graph_destroy(graph);
        streams::instance_destroy(exec);

        kernels::kernel_new(name, parameters);
        kernels::kernel_load(kernel, device, image, entry);
        kernels::kernel_launch(kernel, arguments, n, grid, block, shared, stream);
        kernels::kernel_geometry(kernel, device, n, grid, block, shared);
        kernels::increment(counts, times);

        options::black_scholes(inputs, greeks, precision);
        options::implied_vol(inputs, codes, is_call, status);
        compile::nvrtc_open(path);
        compile::nvrtc_compile(path, source, headers, options, kernel);
        compile::run_command(line);
        compile::checksum(bytes);
        operators::operator_keep(name, key, kernel, layout);
        operators::operator_run(name, count, first, second);
        functions::function_key(inputs);
        functions::function_map(kernel, inputs, n, layout, resident);
        functions::function_reduce(kernel, inputs, n, layout, statistic);
        functions::reduce(x, statistic);
        functions::draw_uniform(n, min, max, ty, seed);
        functions::draw_normal(n, mean, sd, ty, seed);
        functions::buffer_beside(x, count, ty);

        timing::clock();
        timing::profile_begin();
        timing::profile_end();
        timing::profile_abandon();
    }
}

/// # Safety
/// Only for `R_init_cur`, with the pointer that R gave it.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub unsafe extern "C" fn cur_register_routines(dll: *mut DllInfo) {
    process::watch(&r::R_interrupts_pending);
    answer::quieten_panics();
    let mut methods = routines();
    methods.extend([
        CallMethod {
            name: c"unshared_address".as_ptr(),
            function: r::cur_unshared_address as *const _,
            arguments: 2,
        },
        CallMethod {
            name: c"check_interrupt".as_ptr(),
            function: r::cur_check_interrupt as *const _,
            arguments: 0,
        },
        CallMethod {
            name: c"anchor_new".as_ptr(),
            function: r::cur_anchor_new as *const _,
            arguments: 1,
        },
        CallMethod {
            name: c"anchor_env".as_ptr(),
            function: r::cur_anchor_env as *const _,
            arguments: 1,
        },
        CallMethod {
            name: null(),
            function: null(),
            arguments: 0,
        },
    ]);
    // SAFETY: the table ends in a null entry, and R copies it.
    unsafe {
        r::R_registerRoutines(dll, null(), methods.as_ptr(), null(), null());
        r::R_useDynamicSymbols(dll, 0);
    }
}
