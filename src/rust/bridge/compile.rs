//! Routines for compiling kernels: NVRTC, the C++ compiler, and the cache on disk.

use super::respond::respond;
use super::value::Value;
use crate::backend::command;
use crate::backend::cuda::nvrtc::{Nvrtc, Request};
use crate::backend::{background, process};
use crate::error::{Error, Result};
use crate::lock;
use crate::ops::disk_cache;
use crate::ops::vector::kernels::{self, Preference};
use crate::ops::vector::toolchain::{self, Toolchain};
use extendr_api::SEXP;
use extendr_api::{Raw, Robj, extendr, extendr_module, list};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

/// What the library at `path` is, or the `problem` that keeps it from loading.
#[extendr]
fn nvrtc_open(path: Value) -> Robj {
    respond(|| {
        let opened = path.text("path").and_then(Nvrtc::open);
        Ok(match opened {
            Ok(nvrtc) => list!(
                path = nvrtc.path.to_string_lossy().as_ref(),
                major = nvrtc.version.0,
                minor = nvrtc.version.1,
                archs = nvrtc.archs(),
                has_cubin = nvrtc.has_cubin()
            ),
            Err(error) => list!(problem = error.message),
        })
    })
}

/// `headers` is a named character vector, and `names` may be NULL. An error in the source is no
/// failure here: it gives `ok = FALSE` and a `log`.
#[extendr]
fn nvrtc_compile(path: Value, source: Value, headers: Value, options: Value, names: Value) -> Robj {
    respond(|| {
        let headers: Vec<_> = texts(headers.names())?
            .into_iter()
            .zip(texts(headers)?)
            .collect();
        let output = Nvrtc::open(path.text("path")?)?.compile(&Request {
            source: source.text("source")?,
            headers: &headers,
            options: &texts(options)?,
            names: &texts(names)?,
        })?;
        let cubin = Raw::from_bytes(&output.cubin);
        Ok(list!(
            ok = output.ok,
            log = output.log,
            ptx = output.ptx,
            cubin = cubin,
            symbols = output.symbols
        ))
    })
}

fn texts(vector: Value) -> Result<Vec<String>> {
    let refuse = || Error::argument("An option or a path is not valid UTF-8. Use another.");
    (0..vector.len())
        .map(|index| vector.text_at(index).map(String::from).ok_or_else(refuse))
        .collect()
}

/// Runs a line of shell, and says whether it succeeded.
#[extendr]
fn run_command(line: Value) -> Robj {
    respond(|| {
        command::run(
            Command::new("/bin/sh").args(["-c", line.text("command")?]),
            &process::check_interrupt,
        )
    })
}

/// As the bytes that R gives the system for it, in any encoding.
fn path_of(path: Value) -> Result<PathBuf> {
    Ok(OsStr::from_bytes(bytes_of(path)?).into())
}

fn bytes_of(raw: Value<'_>) -> Result<&[u8]> {
    Ok(raw.source("bytes")?.bytes().unwrap_or_default())
}

/// The bytes that the disk has for `key`, or NULL.
#[extendr]
fn cache_read(folder: Value, key: Value) -> Robj {
    respond(|| {
        let value = disk_cache::read(&path_of(folder)?, bytes_of(key)?);
        Ok(value.map_or_else(Robj::default, |value| Raw::from_bytes(&value).into()))
    })
}

#[extendr]
fn cache_write(folder: Value, key: Value, value: Value) -> Robj {
    respond(|| {
        disk_cache::write(&path_of(folder)?, bytes_of(key)?, bytes_of(value)?);
        Ok(())
    })
}

/// R's answer to the request for a device's toolchain: a list with the fields of `Toolchain`, or
/// else the `problem` that keeps it from having one.
#[extendr]
fn toolchain_keep(device: Value, found: Value) -> Robj {
    respond(|| {
        let read = || {
            if let Some(problem) = found.field("problem").given() {
                return Err(Error::compile(problem.text("problem")?));
            }
            Ok(Toolchain {
                compiler: found.field("compiler").text("compiler")?.into(),
                flags: texts(found.field("flags"))?,
                includes: texts(found.field("includes"))?,
                stamp: found.field("stamp").text("stamp")?.into(),
                matches_interpreter: found.field("matches_interpreter").flag("matches")?,
                cache_folder: path_of(found.field("cache_folder"))?,
                scratch_folder: path_of(found.field("scratch_folder"))?,
            })
        };
        toolchain::keep(device.number("device")? as i32, read());
        Ok(())
    })
}

/// For tests: whether fused kernels run in the "soonest" way, or always "compiled" or "interpreted".
#[extendr]
fn kernels_prefer(way: Value) -> Robj {
    respond(|| {
        use Preference::{Compiled, Interpreted, Soonest};
        let names = ["soonest", "compiled", "interpreted"];
        let way = [Soonest, Compiled, Interpreted][way.choice("way", &names, 0)?];
        Ok(names[kernels::PREFERENCE.replace(way) as usize])
    })
}

/// Waits for the kernels that threads are compiling.
#[extendr]
fn compiling_finish() -> Robj {
    respond(|| {
        background::finish();
        Ok(())
    })
}

/// As R exits.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code))]
pub extern "C" fn cur_stop_compiling(_: SEXP) {
    let _lock = lock::hold();
    background::stop();
    background::finish();
}

extendr_module! {
    mod compile;
    fn nvrtc_open;
    fn nvrtc_compile;
    fn run_command;
    fn cache_read;
    fn cache_write;
    fn toolchain_keep;
    fn kernels_prefer;
    fn compiling_finish;
}
