//! Routines that reduce a buffer, or the values of a generated kernel.

use super::handle::{self, shape};
use super::plans::Inputs;
use super::respond::respond;
use super::settings;
use super::value::Value;
use crate::element::Type;
use crate::error::Result;
use crate::ops::reduce::{self, Reduced, Statistic};
use extendr_api::{List, Robj, extendr, extendr_module, list};

pub fn read_statistic(name: Value) -> Result<Statistic> {
    use Statistic::{Count, Mean, Product, Range, Sum};
    let names = ["sum", "mean", "product", "range", "count"];
    Ok([Sum, Mean, Product, Range, Count][name.choice("statistic", &names, 0)?])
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

/// A list of the same, for a plan that computes values of each of these `types`.
#[extendr]
fn plan_reduce(name: Value, inputs: Value, n: Value, statistics: Value, types: Value) -> Robj {
    respond(|| {
        let inputs = Inputs::read(inputs)?;
        let read = |(statistic, ty): (Value, Value)| {
            Ok((read_statistic(statistic)?, ty.element_type("type")?))
        };
        let wanted = statistics.items().zip(types.items()).map(read);
        let wanted = wanted.collect::<Result<Vec<_>>>()?;
        let (per_element, tables) = inputs
            .operands
            .split_at(inputs.operands.len() - inputs.tables);
        inputs.with_plan(name, n, |plan, len| {
            // SAFETY: the plan was compiled for this signature, as these reductions.
            let reduced = unsafe { reduce::run(plan, per_element, tables, len, &wanted) }?;
            let values = reduced
                .iter()
                .zip(&wanted)
                .map(|(reduced, &(statistic, ty))| {
                    if is_final(reduced, statistic, ty) {
                        reduced.values[0].into()
                    } else {
                        describe(reduced, ty)
                    }
                });
            Ok(List::from_values(values.collect::<Vec<Robj>>()).into())
        })
    })
}

extendr_module! {
    mod reductions;
    fn reduce_buffer;
    fn plan_reduce;
}
