//! The usual calls of the commonest rows, made with no R code. R's share of a call would otherwise be
//! several times that of a short kernel.
//!
//! A row names its `native` kind. Each kind gives `None` for any call that has more to it than plain
//! numbers and settings, and the row's implementation in R then sees to that.

use super::arguments::UsualCall;
use super::respond::{Fresh, respond_fresh};
use super::value::Value;
use super::{
    settings, vector_algebra, vector_bind, vector_elementwise, vector_evaluate, vector_product,
};
use super::{
    vector_fourier, vector_groups, vector_range, vector_shape, vector_sparse, vector_summary,
};
use crate::error::Result;
use extendr_api::SEXP;

fn make(call: &UsualCall) -> Result<Option<Fresh>> {
    settings::refresh()?;
    let made = match call.kind {
        "range" => vector_range::call(call),
        "bind" => vector_bind::call(call),
        "shape" => vector_shape::call(call),
        "reduction" => vector_summary::call(call),
        "groups" => vector_groups::call(call),
        "margin" => vector_evaluate::margin_call(call),
        "product" => vector_product::call(call).or_else(|| vector_sparse::call(call)),
        "cholesky" => vector_algebra::cholesky_call(call),
        "fourier" => vector_fourier::call(call),
        _ => vector_elementwise::call(call),
    };
    made.transpose()
}

/// The value of the call, or NULL if it is not usual. `row` is as in `native_rows` in R/op-0-table.R.
///
/// # Safety
/// Only for R to call.
#[cfg_attr(not(test), unsafe(no_mangle))]
pub unsafe extern "C" fn cur_usual_call(name: SEXP, arguments: SEXP, row: SEXP) -> SEXP {
    // SAFETY: R protects the arguments of a call.
    let [name, arguments, row] = [name, arguments, row].map(|x| unsafe { Value::from_sexp(x) });
    respond_fresh(|| {
        let made = make(&UsualCall::new(name, arguments, row)?)?;
        Ok(made.unwrap_or(Fresh(Value::null().sexp())))
    })
}
