//! Opening NVIDIA's libraries for R, and noting which of them a usual call may take.

use super::respond::respond;
use super::settings;
use super::value::Value;
use crate::backend::cuda::maths::probe;
use crate::backend::routine::Maths;
use crate::error::Result;
use crate::runtime::core::device::Device;
use extendr_api::{Robj, extendr, extendr_module, list};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// The `path` and `version` of the library at `path`, or the `problem` that keeps it from loading.
#[extendr]
fn library_open(name: Value, path: Value, siblings: Value) -> Robj {
    respond(|| {
        let kind = Maths::ALL[name.choice("name", &Maths::ALL.map(Maths::name), 0)?];
        let siblings = Vec::from_iter((0..siblings.len()).filter_map(|at| siblings.text_at(at)));
        let path = path.text("path").map_err(|error| error.message);
        Ok(
            match path.and_then(|path| probe::open(kind, path, &siblings)) {
                Ok(copy) => list!(
                    path = copy.path.to_string_lossy().as_ref(),
                    version = copy.version
                ),
                Err(problem) => list!(problem = problem),
            },
        )
    })
}

/// As `probe::close_last()`.
#[extendr]
fn library_close() -> Robj {
    respond(|| {
        probe::close_last();
        Ok(())
    })
}

/// A library that R chose, and that did its last call well.
struct Proven {
    setting: Option<String>,
    path: String,
}

thread_local! {
    /// By the number of the device, and the library's name.
    static PROVEN: RefCell<BTreeMap<(i32, &'static str), Proven>> = RefCell::default();
}

/// For when R will no longer use a library that it had chosen.
#[extendr]
fn libraries_forget() -> Robj {
    respond(|| {
        PROVEN.take();
        Ok(())
    })
}

/// Does `work` with the library that R has chosen, and notes how that went.
pub fn with_chosen<T>(
    device: &Device,
    kind: Maths,
    path: &str,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let key = (device.ordinal, kind.name());
    PROVEN.with_borrow_mut(|all| all.remove(&key));
    let done = work()?;
    if let Ok(setting) = settings::library(kind) {
        let path = path.to_owned();
        PROVEN.with_borrow_mut(|all| all.insert(key, Proven { setting, path }));
    }
    Ok(done)
}

/// Does `work` with the path that R would choose again. `None` if that is not known, or if the library
/// fails: R then knows what to do.
pub fn with_proven<T>(
    device: &Device,
    kind: Maths,
    work: impl FnOnce(&str) -> Result<T>,
) -> Option<Result<T>> {
    // One of `precision_variables` in R/compile-find-maths.R.
    let emulation = std::env::var_os("CUBLAS_EMULATE_DOUBLE_PRECISION");
    (kind != Maths::Solver || emulation.is_none_or(|its| its.is_empty() || its == "0"))
        .then_some(())?;
    let (key, setting) = ((device.ordinal, kind.name()), settings::library(kind).ok()?);
    let path = PROVEN.with_borrow(|all| {
        let proven = all.get(&key).filter(|its| its.setting == setting);
        proven.map(|its| its.path.clone())
    })?;
    match work(&path) {
        Err(error) if error.fields.iter().any(|its| its.0 == "library_status") => None,
        outcome => Some(outcome),
    }
}

extendr_module! {
    mod libraries;
    fn library_open;
    fn library_close;
    fn libraries_forget;
}
