//! Routines for compiling kernels: NVRTC, the C++ compiler, and the checksum of the cache.

use super::respond::respond;
use super::value::Value;
use crate::backend::command;
use crate::backend::cuda::nvrtc::{Nvrtc, Request};
use crate::error::{Error, Result};
use extendr_api::{Raw, Robj, extendr, extendr_module, list};
use std::hash::{DefaultHasher, Hasher};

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

#[extendr]
fn run_command(line: Value) -> Robj {
    respond(|| command::run(line.text("command")?))
}

/// Eight bytes. Another build of cur may give others, which only makes it miss this one's entries.
#[extendr]
fn checksum(bytes: Value) -> Robj {
    respond(|| {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes.source("bytes")?.bytes().unwrap_or_default());
        Ok(Raw::from_bytes(&hasher.finish().to_le_bytes()))
    })
}

extendr_module! {
    mod compile;
    fn nvrtc_open;
    fn nvrtc_compile;
    fn run_command;
    fn checksum;
}
