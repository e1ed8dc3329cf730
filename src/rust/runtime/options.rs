//! Black-Scholes and implied volatility as maps. The `.cu` files document the parameter structs.

use super::buffer::Buffer;
use super::capture;
use super::copy::View;
use super::device::Device;
use super::map::{Map, Operand};
use super::stream::Queue;
use crate::backend::cpu::options::{self as kernels, COLUMNS};
use crate::backend::{Address, Builtin, Chunk, Params};
use crate::element::Type;
use crate::error::{Error, Result};
use std::rc::Rc;

/// The arguments of a call, in the order of the kernel's struct.
pub struct Book<'a> {
    pub device: Rc<Device>,
    pub inputs: Vec<(&'static str, Operand<'a>)>,
}

/// Makes the outputs, given their types and whether they are to be buffers.
pub trait Runner<T>: FnOnce(&Map, &[Type], bool) -> Result<T> {}
impl<T, F: FnOnce(&Map, &[Type], bool) -> Result<T>> Runner<T> for F {}

/// Which codes of the `type` factor mean what: bit `k` stands for code `k`.
pub struct Kinds {
    pub calls: u64,
    pub puts: u64,
}

/// How an input reaches the kernel.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Column,
    /// A buffer of length 1.
    Cell,
    /// An R vector of length 1.
    Value(f64),
}

impl Passing {
    fn of(operand: &Operand) -> Self {
        match operand {
            _ if operand.len() != 1 => Self::Column,
            Operand::Buffer(_) => Self::Cell,
            Operand::Host(source) => Self::Value(source.get(0)),
        }
    }
}

/// One kernel, and what its struct holds after the inputs.
struct Job<'a> {
    builtin: &'static Builtin,
    per_thread: usize,
    input_types: &'a [Type],
    constants: &'a [u64],
    counters: usize,
    output_types: &'a [Type],
    /// Outputs beyond `output_types` are null.
    output_slots: usize,
}

impl Book<'_> {
    fn buffers(&self) -> impl Iterator<Item = &Rc<Buffer>> {
        self.inputs
            .iter()
            .filter_map(|(_, operand)| operand.buffer())
    }

    fn is_resident(&self) -> bool {
        self.buffers().next().is_some()
    }

    pub fn default_precision(&self) -> Type {
        if self.is_resident() && self.buffers().all(|buffer| buffer.ty == Type::Float) {
            Type::Float
        } else {
            Type::Double
        }
    }

    fn common_len(&self) -> Result<usize> {
        let lengths = self
            .inputs
            .iter()
            .map(|(name, operand)| (name, operand.len()));
        let mut columns = lengths.filter(|&(_, len)| len != 1);
        let Some((first, len)) = columns.next() else {
            return Ok(1);
        };
        match columns.find(|&(_, other)| other != len) {
            None => Ok(len),
            Some((name, other)) => Err(Error::argument(format!(
                "`{name}` has length {other}, but `{first}` has length {len}. Give each input one \
                 value, or one for every option."
            ))),
        }
    }

    fn passings(&self) -> Vec<Passing> {
        self.inputs
            .iter()
            .map(|(_, operand)| Passing::of(operand))
            .collect()
    }

    /// Prices spot, strike, time, rate, dividend and vol. Also counts the invalid rows.
    pub fn price<T>(
        &self,
        precision: Type,
        greeks: bool,
        runner: impl Runner<T>,
    ) -> Result<(T, Vec<u64>)> {
        use Passing::{Column, Value};
        let flat = matches!(
            self.passings()[..],
            [Column, Column, Column, Value(_), Value(0.0), Value(_)]
        );
        let (builtin, per_thread) = match (precision, greeks, flat) {
            (Type::Float, true, _) => (&kernels::GREEKS_F32, 4),
            (Type::Float, false, true) => (&kernels::FLAT_F32, 4),
            (Type::Float, false, false) => (&kernels::PRICES_F32, 4),
            (_, true, _) => (&kernels::GREEKS_F64, 2),
            (_, false, true) => (&kernels::FLAT_F64, 8),
            (_, false, false) => (&kernels::PRICES_F64, 2),
        };
        let job = Job {
            builtin,
            per_thread,
            input_types: &[precision; 6],
            constants: &[],
            counters: 1,
            output_types: &[precision; COLUMNS][..if greeks { COLUMNS } else { 2 }],
            output_slots: COLUMNS,
        };
        self.run(&job, runner)
    }

    /// Solves spot, strike, time, rate, dividend, price and type. Also counts the rows below
    /// intrinsic value, above the maximum, and invalid.
    pub fn invert<T>(
        &self,
        kinds: Kinds,
        status: bool,
        runner: impl Runner<T>,
    ) -> Result<(T, Vec<u64>)> {
        let mut input_types = [Type::Double; 7];
        input_types[6] = Type::Int;
        let job = Job {
            builtin: &kernels::IMPLIED_VOL,
            per_thread: 1,
            input_types: &input_types,
            constants: &[kinds.calls, kinds.puts],
            counters: 3,
            output_types: &[Type::Double, Type::Int][..if status { 2 } else { 1 }],
            output_slots: 2,
        };
        self.run(&job, runner)
    }

    /// With buffers there are no counts, since reading them would mean waiting for the device.
    fn run<T>(&self, job: &Job, runner: impl Runner<T>) -> Result<(T, Vec<u64>)> {
        let (device, len, resident) = (&self.device, self.common_len()?, self.is_resident());
        let counters = (!resident)
            .then(|| zeroed_counters(device, job.counters))
            .transpose()?;
        let counter_address = counters.as_ref().map_or(Ok(0), |buffer| buffer.address())?;

        let passings = self.passings();
        let arrays = self.inputs.iter().zip(job.input_types);
        let arrays = arrays
            .filter(|((_, operand), _)| !matches!(Passing::of(operand), Passing::Value(_)))
            .map(|((_, operand), &ty)| (operand.clone(), ty));
        let params = &|chunk: &Chunk| {
            let mut words = vec![chunk.len as u64];
            words.extend(input_words(&passings, chunk.inputs));
            words.extend(job.constants);
            words.push(counter_address);
            words.extend((0..job.output_slots).map(|slot| chunk.outputs.get(slot).unwrap_or(&0)));
            Params::of_struct(&words)
        };
        let map = Map {
            device,
            module: &device.builtin(job.builtin)?,
            len,
            per_thread: job.per_thread,
            inputs: &arrays.collect::<Vec<_>>(),
            extras: &counters.iter().collect::<Vec<_>>(),
            params,
        };
        let outputs = runner(&map, job.output_types, resident)?;
        Ok((
            outputs,
            counters.as_ref().map_or(Ok(Vec::new()), read_counters)?,
        ))
    }
}

/// The address, step and value of each input.
fn input_words(passings: &[Passing], addresses: &[Address]) -> impl Iterator<Item = u64> {
    let mut addresses = addresses.iter().copied();
    passings.iter().flat_map(move |&passing| match passing {
        Passing::Value(value) => [0, 0, value.to_bits()],
        _ => [
            addresses.next().expect("an address for each array"),
            u64::from(passing == Passing::Column),
            0,
        ],
    })
}

fn zeroed_counters(device: &Rc<Device>, len: usize) -> Result<Rc<Buffer>> {
    // Refused now, before the fill below is recorded.
    capture::forbid_on(device, "A computation on R vectors (unlike one on buffers)")?;
    let counters = Buffer::pooled(device, Type::Int64, len)?;
    View::whole(&counters)?.fill(Queue::new(device, None), 0)?;
    Ok(counters)
}

fn read_counters(counters: &Rc<Buffer>) -> Result<Vec<u64>> {
    let bytes = View::whole(counters)?.to_vec()?;
    Ok(bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u64::from_ne_bytes)
        .collect())
}
