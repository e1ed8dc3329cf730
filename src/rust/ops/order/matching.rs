//! `match()` and `unique()`, through a hash table of each value's first position.

use crate::backend::{Block, Twin};
use crate::element::{Type, is_na};
use crate::error::Result;
use crate::ops::keys::{Keyed, entry, with_keyed};
use crate::ops::plan::Grid;
use crate::ops::step::{self, NULL, Step};
use crate::runtime::core::buffer::Buffer;
use std::ffi::c_void;
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const EMPTY: u32 = u32::MAX;

/// The first position of each value in `table`, which has the same type, or NA.
pub fn positions(values: &Rc<Buffer>, table: &Rc<Buffer>) -> Result<Rc<Buffer>> {
    assert!(values.ty == table.ty);
    look_up(values, table, Type::Int)
}

/// A mask of the values that no earlier one equals.
pub fn firsts(values: &Rc<Buffer>) -> Result<Rc<Buffer>> {
    look_up(values, values, Type::Logical)
}

fn look_up(values: &Rc<Buffer>, table: &Rc<Buffer>, result: Type) -> Result<Rc<Buffer>> {
    let (device, ty) = (&table.device, table.ty);
    step::check_length(table.len)?;
    let slot_count = (2 * table.len.max(1)).next_power_of_two();
    let slots = Buffer::pooled(device, Type::Int, slot_count)?;
    let out = Buffer::pooled(device, result, values.len)?;
    step::fill(&slots, 0xFF)?;
    let (slot_bits, marks_firsts) = (slot_count.ilog2() as usize, result == Type::Logical);
    let launch = |stem, twin: Twin, values: &Rc<Buffer>, out: &dyn step::Field| {
        let step = Step {
            label: "match",
            ptx: include_str!("../../../kernels/matching.ptx"),
            entry: &entry(stem, ty),
            twin,
        };
        let fields: [&dyn step::Field; 6] = [values, table, &slots, &slot_bits, &marks_firsts, out];
        // SAFETY: a slot holds a position in the table, and some slots stay empty.
        unsafe { step.launch(device, Grid::THREAD_EACH, values.len, &fields) }
    };
    launch("enter", with_keyed!(ty, T => enter::<T>), table, &NULL)?;
    launch("look_up", with_keyed!(ty, T => find::<T>), values, &out)?;
    Ok(out)
}

#[repr(C)]
struct Match<T> {
    len: usize,
    values: *const T,
    table: *const T,
    slots: *const AtomicU32,
    slot_bits: usize,
    marks_firsts: usize,
    out: *mut i32,
}

impl<T: Keyed> Match<T> {
    fn identity(x: T) -> u64 {
        if is_na(x.widen()) { u64::MAX } else { x.key(0) }
    }

    /// The first slot that is empty or has this value, and what `read` found in it.
    unsafe fn probe(&self, index: usize, read: impl Fn(&AtomicU32) -> u32) -> (&AtomicU32, u32) {
        let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        unsafe {
            let identity = Self::identity(self.values.add(index).read());
            let mut place = (mix(mix(identity)) >> (64 - self.slot_bits)) as usize;
            loop {
                let slot = &*self.slots.add(place);
                let held = read(slot);
                if held == EMPTY || Self::identity(self.table.add(held as usize).read()) == identity
                {
                    return (slot, held);
                }
                place = (place + 1) & ((1 << self.slot_bits) - 1);
            }
        }
    }
}

unsafe fn enter<T: Keyed>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    let p = unsafe { params.cast::<Match<T>>().read() };
    for index in block.tile(p.len) {
        let position = index as u32;
        let claim = |slot: &AtomicU32| {
            let if_empty = |held| (held == EMPTY).then_some(position);
            let (Ok(held) | Err(held)) = slot.fetch_update(Relaxed, Relaxed, if_empty);
            held
        };
        // SAFETY: likewise.
        let (slot, held) = unsafe { p.probe(index, claim) };
        if held != EMPTY && position < held {
            slot.fetch_min(position, Relaxed);
        }
    }
}

unsafe fn find<T: Keyed>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Match<T>>().read();
        for index in block.tile(p.len) {
            let found = match p.probe(index, |slot| slot.load(Relaxed)).1 {
                held if p.marks_firsts != 0 => (held as usize == index).into(),
                EMPTY => i32::MIN,
                held => held as i32 + 1,
            };
            p.out.add(index).write(found);
        }
    }
}
