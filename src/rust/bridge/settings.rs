//! The settings that Rust acts on: an option, or else an environment variable.

use super::r;
use super::value::{Value, as_count};
use crate::backend::routine::Maths;
use crate::backend::{CPU, workers};
use crate::error::{Error, Result};
use crate::ops::vector::interpreter;
use crate::runtime::core::device::{Device, common_device};
use crate::runtime::core::memory;
use crate::runtime::core::session::{self, Choice};
use crate::runtime::work::capture;
use std::ffi::{CStr, CString};
use std::rc::Rc;

const MOST_THREADS: usize = 1024;

fn read<T>(
    option: &CStr,
    variable: &str,
    wanted: &str,
    parse: fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    // SAFETY: the argument is a symbol, and the list of options protects the result.
    let value = unsafe { Value::from_sexp(r::Rf_GetOption1(Value::symbol(option).sexp())) };
    if !value.is_null() {
        let refuse = || value.refuse(&option.to_string_lossy(), wanted);
        return as_setting(value)
            .and_then(|text| parse(&text))
            .map(Some)
            .ok_or_else(refuse);
    }
    let Some(text) = std::env::var_os(variable).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let refuse = || {
        Error::argument(format!(
            "The environment variable {variable} must be {wanted}, not {text:?}."
        ))
    };
    text.to_str()
        .and_then(|text| parse(text.trim()))
        .map(Some)
        .ok_or_else(refuse)
}

fn as_setting(value: Value) -> Option<String> {
    value
        .as_text()
        .map(|text| text.trim().to_owned())
        .or_else(|| value.as_number().map(|number| number.to_string()))
}

/// Bytes, or a number with a unit: binary for "8GiB" and "8G", decimal for "8GB".
fn parse_bytes(text: &str) -> Option<usize> {
    let text = text.to_ascii_lowercase();
    if text == "inf" {
        return Some(usize::MAX);
    }
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let scale = match unit.split_at_checked(1) {
        None | Some(("b", "")) => 1.0,
        Some((prefix, rest @ ("" | "ib" | "b"))) => f64::powi(
            if rest == "b" { 1000.0 } else { 1024.0 },
            "kmgt".find(prefix)? as i32 + 1,
        ),
        _ => return None,
    };
    as_count((number.trim().parse::<f64>().ok()? * scale).floor())
}

fn parse_choice(text: &str) -> Option<Choice> {
    let text = text.to_ascii_lowercase();
    let named = [
        ("auto", Choice::Auto),
        ("cpu", Choice::Ordinal(CPU)),
        ("gpu", Choice::Gpu),
    ];
    let found = named
        .iter()
        .find(|(name, _)| !text.is_empty() && name.starts_with(&text));
    found.map(|entry| entry.1).or_else(|| {
        text.parse()
            .ok()
            .filter(|&ordinal| ordinal >= CPU)
            .map(Choice::Ordinal)
    })
}

const DEVICES: &str = "a device's number, \"cpu\", \"gpu\" or \"auto\"";

pub fn device_choice(value: Value, name: &str) -> Result<Choice> {
    as_setting(value)
        .and_then(|text| parse_choice(&text))
        .ok_or_else(|| value.refuse(name, DEVICES))
}

/// Applies `cur.memory_limit` and `cur.threads`. A routine that allocates or transfers calls this.
pub fn refresh() -> Result<()> {
    memory::set_limit(read(
        c"cur.memory_limit",
        "CUR_MEMORY_LIMIT",
        "a size in bytes, or text such as \"8GiB\"",
        parse_bytes,
    )?);
    let parse_threads = |text: &str| {
        text.parse()
            .ok()
            .filter(|threads| (1..=MOST_THREADS).contains(threads))
    };
    workers::set_threads(read(
        c"cur.threads",
        "CUR_THREADS",
        "a whole number from 1 to 1024",
        parse_threads,
    )?);
    Ok(())
}

/// What a fallback does, by `cur.fallback`: "allow", "message" or "error".
pub fn fallback_policy() -> Result<&'static str> {
    let parse = |text: &str| {
        let is_meant =
            |policy: &&str| !text.is_empty() && policy.starts_with(&text.to_ascii_lowercase());
        ["allow", "message", "error"].into_iter().find(is_meant)
    };
    let wanted = "\"allow\", \"message\" or \"error\"";
    Ok(read(c"cur.fallback", "CUR_FALLBACK", wanted, parse)?.unwrap_or("allow"))
}

/// The setting for one of NVIDIA's libraries, as text.
pub fn library(kind: Maths) -> Result<Option<String>> {
    let option = CString::new(format!("cur.{}", kind.name())).expect("it has no zero byte");
    let variable = format!("CUR_{}", kind.name().to_ascii_uppercase());
    read(&option, &variable, "a path", |text| Some(text.to_owned()))
}

/// The current device's number. The first call chooses it, by `cur.device`.
pub fn current_ordinal() -> Result<i32> {
    match session::current_ordinal() {
        Some(ordinal) => Ok(ordinal),
        None => session::choose(
            read(c"cur.device", "CUR_DEVICE", DEVICES, parse_choice)?.unwrap_or(Choice::Auto),
        ),
    }
}

/// The current device, opened if need be.
pub fn current_device() -> Result<Rc<Device>> {
    let ordinal = current_ordinal()?;
    let is_new = session::find_open(ordinal).is_none();
    let device = session::device(ordinal)?;
    if is_new {
        interpreter::prepare(&device);
    }
    Ok(device)
}

/// The one device that these named things are on. If there are none, that of the current stream.
pub fn device_of<'a, 'b>(
    things: impl IntoIterator<Item = (&'b str, &'a Rc<Device>)>,
) -> Result<Rc<Device>> {
    common_device(things)?
        .cloned()
        .or_else(capture::device)
        .map_or_else(current_device, Ok)
}

#[cfg(test)]
mod tests {
    use super::parse_bytes;

    #[test]
    fn sizes_take_units() {
        assert_eq!(parse_bytes("8GiB"), Some(8 << 30));
        assert_eq!(parse_bytes("1.5 mb"), Some(1_500_000));
        assert_eq!(parse_bytes("2G"), Some(2 << 30));
        assert_eq!(parse_bytes("1e6"), Some(1_000_000));
        for text in ["", "GiB", "-1", "8 parsecs", "nan"] {
            assert_eq!(parse_bytes(text), None, "{text}");
        }
    }
}
