//! Routines that reduce a buffer, or the values of a generated kernel.

use super::handle::{self, shape};
use super::plans::Inputs;
use super::respond::respond;
use super::settings;
use super::value::Value;
use crate::element::Type;
use crate::error::Result;
use crate::ops::reduce::{self, Reduced, Statistic};
use extendr_api::{Robj, extendr, extendr_module, list};

pub fn read_statistic(name: Value) -> Result<Statistic> {
    use Statistic::{Count, Greatest, Mean, Product, Range, Sum};
    let names = ["sum", "mean", "product", "range", "count", "greatest"];
    Ok([Sum, Mean, Product, Range, Count, Greatest][name.choice("statistic", &names, 0)?])
}

/// Whether the first value is R's answer as it stands.
pub fn is_final(reduced: &Reduced, statistic: Statistic, ty: Type) -> bool {
    matches!(ty, Type::Float | Type::Double)
        && matches!(statistic, Statistic::Sum | Statistic::Mean)
        && !reduced.saw_missing
}

pub fn describe(reduced: &Reduced, ty: Type) -> Robj {
    Robj::from(list!(
        values = reduced.values,
        exact = reduced.exact.map(|whole| f64::from_bits(whole as u64)),
        type_name = ty.name(),
        present = reduced.present as f64,
        saw_missing = reduced.saw_missing,
        saw_na = reduced.saw_na
    ))
}

/// A number where that is R's answer, and otherwise a list for R to interpret.
#[extendr]
fn reduce_buffer(x: Value, statistic: Value) -> Robj {
    respond(|| {
        let (buffer, statistic) = (handle::buffer(x, "x")?, read_statistic(statistic)?);
        settings::refresh()?;
        let reduced = reduce::of_buffer(&buffer, statistic)?;
        Ok(
            if shape(x).is_null() && is_final(&reduced, statistic, buffer.ty) {
                reduced.values[0].into()
            } else {
                describe(&reduced, buffer.ty)
            },
        )
    })
}

/// The same for a plan whose values are of type `ty`.
#[extendr]
fn plan_reduce(name: Value, inputs: Value, n: Value, statistic: Value, ty: Value) -> Robj {
    respond(|| {
        let (inputs, statistic) = (Inputs::read(inputs)?, read_statistic(statistic)?);
        let ty = ty.element_type("type")?;
        inputs.with_plan(name, n, |plan, len| {
            // SAFETY: the plan was compiled for this signature, as a reduction.
            let reduced = unsafe { reduce::run(plan, &inputs.operands, len, statistic, ty) }?;
            Ok(if is_final(&reduced, statistic, ty) {
                reduced.values[0].into()
            } else {
                describe(&reduced, ty)
            })
        })
    })
}

extendr_module! {
    mod reductions;
    fn reduce_buffer;
    fn plan_reduce;
}
