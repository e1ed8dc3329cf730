//! Black-Scholes and implied volatility. The `.cu` files document the parameter structs.

mod cpu;

use crate::backend::Twin;
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::cache;
use crate::ops::inputs::{Form, common_length};
use crate::ops::launch::{Argument, Call};
use crate::ops::plan::{Builtin, Grid, Plan, Role};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::operand::Operand;
use crate::runtime::work::view::View;
use crate::runtime::work::{pipeline, stream};
use cpu::COLUMNS;
use std::rc::Rc;

/// The inputs of a call, in the order of the kernel's struct.
pub struct Inputs<'a> {
    pub device: Rc<Device>,
    pub names: &'static [&'static str],
    pub values: Vec<Operand<'a>>,
}

pub const PRICING_INPUTS: [&str; 6] = ["spot", "strike", "time", "rate", "dividend", "vol"];
pub const INVERSION_INPUTS: [&str; 7] = [
    "spot", "strike", "time", "rate", "dividend", "price", "type",
];

/// Which codes of the `type` factor mean what: bit `k` stands for code `k`.
pub struct TypeCodes {
    pub calls: u64,
    pub puts: u64,
}

/// A call's outputs, and how many rows had no answer, for each cause.
pub struct Outcome<T> {
    pub columns: T,
    /// Empty for buffers, since reading them would mean waiting for the device.
    pub failures: Vec<u64>,
}

impl Inputs<'_> {
    fn buffers(&self) -> impl Iterator<Item = &Rc<Buffer>> {
        self.values.iter().filter_map(Operand::buffer)
    }

    pub fn has_buffer(&self) -> bool {
        self.buffers().next().is_some()
    }

    pub fn default_precision(&self) -> Type {
        if self.has_buffer() && self.buffers().all(|buffer| buffer.ty == Type::Float) {
            Type::Float
        } else {
            Type::Double
        }
    }

    pub fn rows(&self) -> Result<usize> {
        common_length(&self.values, None).map_err(|misfit| {
            Error::argument(format!(
                "`{}` has length {}, but `{}` has length {}. Give each input one value, or one for \
                 every option.",
                self.names[misfit.position],
                self.values[misfit.position].len(),
                self.names[misfit.set_by.unwrap_or_default()],
                misfit.wanted
            ))
        })
    }

    /// The entry and grid of the kernel that prices these inputs.
    pub fn pricing_kernel(&self, precision: Type, greeks: bool) -> (&'static str, Grid) {
        let is_scalar = |position| Form::of(&self.values[position]) == Form::Scalar;
        let no_dividend =
            matches!(&self.values[4], Operand::Host(x) if x.len == 1 && x.get(0) == 0.0);
        let flat = self.values[..3].iter().all(|input| input.len() != 1)
            && is_scalar(3)
            && no_dividend
            && is_scalar(5);
        let (entry, per_gpu_thread) = match (precision, greeks, flat) {
            (Type::Float, true, _) => ("black_scholes_greeks_f32", 4),
            (Type::Float, false, true) => ("black_scholes_flat_f32", 4),
            (Type::Float, false, false) => ("black_scholes_f32", 4),
            (_, true, _) => ("black_scholes_greeks_f64", 2),
            (_, false, true) => ("black_scholes_flat_f64", 8),
            (_, false, false) => ("black_scholes_f64", 2),
        };
        (entry, Grid::Covering { per_gpu_thread })
    }

    /// Prices `PRICING_INPUTS`, and counts the invalid rows. `finish` runs the call.
    pub fn price<T>(
        &self,
        precision: Type,
        greeks: bool,
        finish: impl FnOnce(&Call) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let (entry, grid) = self.pricing_kernel(precision, greeks);
        let twin: Twin = match precision {
            Type::Float => cpu::black_scholes::<f32>,
            _ => cpu::black_scholes::<f64>,
        };
        let plan = cache::builtin(&self.device, entry, || Builtin {
            label: entry,
            ptx: include_str!("../../kernels/black_scholes.ptx"),
            twin,
            roles: [
                &[Role::Length][..],
                &[Role::PerElementOrScalar(precision); PRICING_INPUTS.len()],
                &[Role::Table(Type::Int64)],
                &[Role::Output(precision); COLUMNS],
            ]
            .concat(),
            grid,
        })?;
        self.run(&plan, &[], 1, if greeks { COLUMNS } else { 2 }, finish)
    }

    /// Solves `INVERSION_INPUTS`, and counts the rows below intrinsic value, above the maximum,
    /// and invalid.
    pub fn invert<T>(
        &self,
        codes: TypeCodes,
        status: bool,
        finish: impl FnOnce(&Call) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let entry = "implied_vol_f64";
        let plan = cache::builtin(&self.device, entry, || Builtin {
            label: entry,
            ptx: include_str!("../../kernels/implied_vol.ptx"),
            twin: cpu::implied_vol,
            roles: [
                &[Role::Length][..],
                &[Role::PerElementOrScalar(Type::Double); INVERSION_INPUTS.len() - 1],
                &[Role::PerElementOrScalar(Type::Int)],
                &[Role::Scalar(Type::Int64); 2],
                &[Role::Table(Type::Int64)],
                &[Role::Output(Type::Double), Role::Output(Type::Int)],
            ]
            .concat(),
            grid: Grid::THREAD_EACH,
        })?;
        let codes = [codes.calls, codes.puts].map(Argument::Int64);
        self.run(&plan, &codes, 3, if status { 2 } else { 1 }, finish)
    }

    fn run<T>(
        &self,
        plan: &Plan,
        constants: &[Argument],
        causes: usize,
        outputs: usize,
        finish: impl FnOnce(&Call) -> Result<T>,
    ) -> Result<Outcome<T>> {
        let rows = self.rows()?;
        let counters = (!self.has_buffer())
            .then(|| zeroed_counters(&self.device, causes))
            .transpose()?;
        let arguments: Vec<_> = (self.values.iter().cloned().map(Argument::Values))
            .chain(constants.iter().cloned())
            .chain([counters.as_ref().map_or(Argument::Absent, Argument::buffer)])
            .collect();
        // SAFETY: there is a counter for each cause, and the structs allow these null pointers.
        let call = unsafe { Call::new(plan, 0..rows, &arguments)?.with_outputs(outputs) };
        Ok(Outcome {
            columns: finish(&call)?,
            failures: counters.as_ref().map_or(Ok(Vec::new()), read_counters)?,
        })
    }
}

fn zeroed_counters(device: &Rc<Device>, len: usize) -> Result<Rc<Buffer>> {
    // Refused now, before the fill below is recorded.
    pipeline::forbid_in_capture(device)?;
    let counters = Buffer::pooled(device, Type::Int64, len)?;
    View::whole(&counters)?.fill(stream::current(device), 0)?;
    Ok(counters)
}

fn read_counters(counters: &Rc<Buffer>) -> Result<Vec<u64>> {
    let bytes = View::whole(counters)?.to_vec()?;
    let words = bytes.as_chunks().0.iter().copied();
    Ok(words.map(u64::from_ne_bytes).collect())
}
