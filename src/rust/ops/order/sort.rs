//! A stable radix sort. One survey finds the bytes in which the keys differ, and a sweep for each of
//! those moves the values, from the least significant byte up.

use crate::backend::{Block, Twin};
use crate::element::{Element, Type};
use crate::error::Result;
use crate::ops::keys::{Keyed, entry, with_keyed};
use crate::ops::plan::Grid;
use crate::ops::step::{self, NULL, STRETCHES, Step, part};
use crate::runtime::core::buffer::Buffer;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const PTX: &str = include_str!("../../../kernels/sort.ptx");
const DIGITS: usize = 256;
/// The size of the kernel's `Findings`, in counters.
const FINDINGS: usize = 4 + 8 * DIGITS;
const GPU_TILES: Grid = Grid::Covering { per_gpu_thread: 16 };
const CPU_SHARES: Grid = Grid::Looping {
    per_block: 1 << 16,
    most: 64,
};

/// What moves with the values.
#[derive(Clone)]
pub enum Cargo {
    Nothing,
    /// 1 to n, as integers.
    Positions,
    /// Integers, or doubles beside integer values.
    Given(Rc<Buffer>),
}

/// Either buffer may be the one that was given.
pub struct Sorted {
    pub values: Rc<Buffer>,
    /// `None` also if the cargo is positions, and none has moved.
    pub cargo: Option<Rc<Buffer>>,
    /// How many values are NA or NaN.
    pub missing: usize,
}

/// `direction` has the bits that `keys` names.
pub fn sort(values: &Rc<Buffer>, cargo: Cargo, direction: usize) -> Result<Sorted> {
    let (device, ty, len) = (&values.device, values.ty, values.len);
    step::check_length(len)?;
    let (cargo_type, cargo) = match cargo {
        Cargo::Nothing => (None, None),
        Cargo::Positions => (Some(Type::Int), None),
        Cargo::Given(cargo) => (Some(cargo.ty), Some(cargo)),
    };
    assert!(cargo.as_ref().is_none_or(|cargo| cargo.len == len));
    let findings = step::counters(device, FINDINGS)?;
    let (varied, missing) = survey(values, direction, &findings)?;

    let grid = if device.is_cpu() {
        CPU_SHARES
    } else {
        GPU_TILES
    };
    let tiles = step::counters(device, DIGITS * grid.blocks(len, device.is_cpu()) + 1)?;
    let (name, twin) = sweep_kernel(ty, cargo_type);
    let sweep = Step {
        label: "sort",
        ptx: PTX,
        entry: &name,
        twin,
    };
    let (mut values, mut cargo) = (values.clone(), cargo);
    let bytes = Vec::from_iter((0..ty.size()).filter(|byte| varied >> (8 * byte) & 0xFF != 0));
    // Two sets of buffers take turns. Both are made first, since asking R to collect starts again.
    let made = |ty| Buffer::pooled(device, ty, len);
    let output = |_| Ok((Some(made(ty)?), cargo_type.map(made).transpose()?));
    let outputs: Vec<_> = bytes.iter().take(2).map(output).collect::<Result<_>>()?;
    for (byte, (values_out, cargo_out)) in bytes.into_iter().zip(outputs.into_iter().cycle()) {
        // SAFETY: the outputs are as long as the inputs, and each block has a row of `tiles`.
        let launch = |out: &Option<Rc<Buffer>>| unsafe {
            let fields: [&dyn step::Field; 8] = [
                &values, &cargo, &direction, &byte, &findings, &tiles, out, &cargo_out,
            ];
            sweep.launch(device, grid, len, &fields)
        };
        if device.is_cpu() {
            // Its blocks cannot wait for each other, so they count in a launch of their own.
            launch(&NULL)?;
        } else {
            step::fill(&tiles, 0)?;
        }
        launch(&values_out)?;
        (values, cargo) = (values_out.expect("an output"), cargo_out);
    }
    Ok(Sorted {
        values,
        cargo,
        missing,
    })
}

/// The bits in which not all keys agree, and how many values are missing.
fn survey(values: &Rc<Buffer>, direction: usize, findings: &Rc<Buffer>) -> Result<(usize, usize)> {
    if values.len == 0 {
        return Ok((0, 0));
    }
    let survey = Step {
        label: "sort",
        ptx: PTX,
        entry: &entry("survey", values.ty),
        twin: with_keyed!(values.ty, T => survey_twin::<T>),
    };
    let fields: [&dyn step::Field; 3] = [values, &direction, findings];
    // SAFETY: there is a first value, and room for the findings.
    unsafe { survey.launch(&values.device, STRETCHES, values.len, &fields) }?;
    let halves = step::read_counters(findings, 3)?;
    Ok((halves[1] << 32 | halves[0], halves[2]))
}

fn sweep_kernel(ty: Type, cargo: Option<Type>) -> (String, Twin) {
    let name = entry("sweep", ty);
    match cargo {
        None => (name, with_keyed!(ty, T => sweep_twin::<T, i32, false>)),
        Some(Type::Int) => (
            name + "_with_int",
            with_keyed!(ty, T => sweep_twin::<T, i32, true>),
        ),
        Some(cargo) => {
            assert!(ty == Type::Int && cargo == Type::Double);
            (name + "_with_double", sweep_twin::<i32, f64, true>)
        }
    }
}

#[repr(C)]
struct Survey<T> {
    len: usize,
    values: *const T,
    direction: usize,
    /// Only the varied bits and the missing values. The sweeps count for themselves.
    findings: *const [AtomicU64; 2],
}

unsafe fn survey_twin<T: Keyed>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Survey<T>>().read();
        let first = p.values.read().key(p.direction);
        let (mut varied, mut missing) = (0, 0);
        for x in part(p.values, block.share(p.len)) {
            varied |= x.key(p.direction) ^ first;
            missing += u64::from(x.widen().is_nan());
        }
        (*p.findings)[0].fetch_or(varied, Relaxed);
        (*p.findings)[1].fetch_add(missing, Relaxed);
    }
}

#[repr(C)]
struct Sweep<T, C> {
    len: usize,
    values: *const T,
    cargo: *const C,
    direction: usize,
    byte: usize,
    findings: *const c_void,
    counts: *mut [u32; DIGITS],
    values_out: *mut T,
    cargo_out: *mut C,
}

/// With no output, it only counts the digits of this block's share.
unsafe fn sweep_twin<T: Keyed, C: Element, const CARRIES: bool>(
    params: *const c_void,
    block: Block,
) {
    // SAFETY: as for any `Twin`. The counts give each element a place of its own.
    unsafe {
        let p = params.cast::<Sweep<T, C>>().read();
        let share = block.share(p.len);
        let values = part(p.values, share.clone());
        let digit = |x: &T| usize::from((x.key(p.direction) >> (8 * p.byte)) as u8);
        let mut places = [0; DIGITS];
        if p.values_out.is_null() {
            values.iter().for_each(|x| places[digit(x)] += 1);
            return p.counts.add(block.index).write(places);
        }
        let (counts, mut start) = (part(p.counts, 0..block.count), 0);
        for (digit, place) in places.iter_mut().enumerate() {
            let total = |rows: &[[u32; DIGITS]]| rows.iter().map(|row| row[digit]).sum::<u32>();
            *place = start + total(&counts[..block.index]);
            start += total(counts);
        }
        for (index, x) in share.zip(values) {
            let place = &mut places[digit(x)];
            p.values_out.add(*place as usize).write(*x);
            if CARRIES {
                let cargo = match p.cargo.is_null() {
                    true => C::narrow(index as f64 + 1.0),
                    false => p.cargo.add(index).read(),
                };
                p.cargo_out.add(*place as usize).write(cargo);
            }
            *place += 1;
        }
    }
}
