//! `fft()` on a card. R/op-fourier.R has the calls that are not usual.

use super::arguments::{UsualCall, as_flag};
use super::device_vector::{required, to_r, with_attributes};
use super::holder::FEW_ELEMENTS;
use super::libraries::{with_chosen, with_proven};
use super::respond::{Fresh, respond};
use super::value::Value;
use super::vector_attributes::{extents, is_bare, mark, set_extents};
use super::{r, settings};
use crate::backend::routine::Maths;
use crate::element::Type;
use crate::error::Result;
use crate::ops::step::MOST_ELEMENTS;
use crate::ops::vector::node::Vector;
use crate::ops::vector::{algebra, build};
use crate::runtime::work::view::View;
use extendr_api::{Robj, extendr, extendr_module};

/// As `algebra::transform()`.
#[extendr]
fn vector_transform(
    values: Value,
    is_real: Value,
    extents: Value,
    is_inverse: Value,
    library: Value,
) -> Robj {
    respond(|| {
        settings::refresh()?;
        let values = build::cast(&required(values)?, Type::Double)?;
        let extents = extents.source("extents")?;
        let extents = Vec::from_iter((0..extents.len).map(|axis| extents.get(axis) as usize));
        let (is_real, is_inverse) = (is_real.flag("real")?, is_inverse.flag("inverse")?);
        let path = library.text("library")?;
        let pairs = with_chosen(&values.device, Maths::Fourier, path, || {
            algebra::transform(&values, is_real, &extents, is_inverse, path)
        })?;
        Ok(to_r(Vector::stored(pairs)))
    })
}

/// The usual call is of finite values, with up to three dimensions and no other attribute.
pub fn call(call: &UsualCall) -> Option<Result<Fresh>> {
    let [z, inverse] = call.matched_to(["z", "inverse"])?;
    let (z, is_inverse) = (z?, inverse.map_or(Some(false), as_flag)?);
    // SAFETY: `z` is protected, and so are its pairs.
    let pairs = unsafe { Value::from_sexp(r::cur_complex_pairs(z.sexp())) }.given();
    let (held, shape) = (pairs.or(z.device_vector())?, extents(z));
    let axes = if shape.is_empty() {
        &[z.len()]
    } else {
        &shape[..]
    };
    let is_usual = is_bare(z)
        && (FEW_ELEMENTS + 1..=MOST_ELEMENTS).contains(&z.len())
        && [0, 2, 3].contains(&shape.len())
        && !shape.contains(&1);
    is_usual.then_some(())?;
    let make = || {
        let values = build::cast(&required(held)?, Type::Double)?;
        let transform =
            |path: &str| algebra::transform(&values, pairs.is_none(), axes, is_inverse, path);
        let Some(made) = with_proven(&values.device, Maths::Fourier, transform).transpose()? else {
            return Ok(None);
        };
        // The first result is the sum of the elements. R has its own way of spreading an NA.
        let sum = View::new("sum", &made, Type::Double, 0, 2)?.to_vec()?;
        let is_finite = |&part| f64::from_ne_bytes(part).abs() < 1e300;
        let is_sound = sum.as_chunks().0.iter().all(is_finite);
        Ok(is_sound.then(|| complex(with_attributes(Vector::stored(made), |_| {}), &shape)))
    };
    make().transpose()
}

fn complex(pairs: Fresh, extents: &[usize]) -> Fresh {
    // SAFETY: each new object is protected before the next allocation.
    unsafe {
        let z = Value::from_sexp(r::Rf_protect(r::cur_complex_over(pairs.0)));
        set_extents(z, extents);
        mark(z, Type::Complex);
        r::Rf_unprotect(1);
        Fresh(z.sexp())
    }
}

extendr_module! {
    mod vector_fourier;
    fn vector_transform;
}
