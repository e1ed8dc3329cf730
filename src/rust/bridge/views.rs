//! Routines that give a buffer's memory another user: a view, or another package's code.

use super::handle::{self, Object};
use super::respond::respond;
use super::value::Value;
use crate::error::Error;
use crate::runtime::work::{stream, view};
use extendr_api::{Raw, Robj, extendr, extendr_module};

/// A `count` of NULL reaches to the end.
#[extendr]
fn buffer_part(x: Value, offset: Value, count: Value) -> Robj {
    respond(|| {
        let (whole, offset) = (handle::any_buffer(x, "x")?, offset.count("offset")?);
        if offset > whole.len {
            return Err(Error::argument(format!(
                "`offset` is {offset}, past the end of `x`, which has {} elements. Lower it.",
                whole.len
            )));
        }
        let count = count
            .given()
            .map_or(Ok(whole.len - offset), |count| count.count("count"))?;
        let range = view::within("x", whole.len, offset, count)?;
        Ok(Object::Buffer(whole.part(range)))
    })
}

/// For <cur.h>: the buffer's address and the handle of its device's default stream, as the bytes
/// of two words. A GPU's work that goes into that stream next is in order with cur's own.
#[extendr]
fn buffer_lend(x: Value) -> Robj {
    respond(|| {
        let buffer = handle::any_buffer(x, "x")?;
        let stream = stream::lend(&buffer.device)?;
        let words = [buffer.address()?, stream as u64].map(u64::to_ne_bytes);
        Ok(Raw::from_bytes(words.as_flattened()))
    })
}

extendr_module! {
    mod views;
    fn buffer_part;
    fn buffer_lend;
}
