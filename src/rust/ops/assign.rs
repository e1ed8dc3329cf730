//! A copy of a vector with new values at some positions. Of repeated positions, the last wins.

use super::keys::{entry, with_keyed};
use super::plan::{GPU_THREADS, Grid};
use super::step::{self, Step, part};
use crate::backend::{Block, workers};
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use std::ffi::c_void;
use std::rc::Rc;

/// A GPU first finds the last position that names each element.
const CLAIM: Step = Step {
    label: "assign",
    ptx: include_str!("../../kernels/assign.ptx"),
    entry: "claim",
    twin: |_, _| unreachable!("the CPU device goes through the positions in order"),
};

/// `positions` are integers from 1, and those outside `old` are ignored. `values` are recycled.
pub fn assigned(
    old: &Rc<Buffer>,
    positions: &Rc<Buffer>,
    values: &Rc<Buffer>,
) -> Result<Rc<Buffer>> {
    let (device, ty, len) = (&old.device, old.ty, old.len);
    assert!(positions.ty == Type::Int && values.ty == ty && values.len > 0);
    let longest = len.max(positions.len).max(values.len);
    step::check_length(longest)?;
    let out = Buffer::pooled(device, ty, len)?;
    let winners = (!device.is_cpu()).then(|| step::counters(device, len));
    let winners = winners.transpose()?;
    let fields: [&dyn step::Field; 7] = [
        old,
        positions,
        &positions.len,
        values,
        &values.len,
        &winners,
        &out,
    ];
    let assign = Step {
        entry: &entry("assign", ty),
        twin: with_keyed!(ty, T => twin::<T>),
        ..CLAIM
    };
    // SAFETY: each position is checked, and only a GPU needs the winners.
    unsafe {
        if device.is_cpu() {
            let shares = Grid::Looping {
                per_block: 1 << 16,
                most: workers::threads(),
            };
            assign.launch(device, shares, len, &fields)?;
        } else {
            let claims = Grid::Fixed(positions.len.div_ceil(GPU_THREADS));
            CLAIM.launch(device, claims, len, &fields)?;
            assign.launch(device, Grid::THREAD_EACH, len, &fields)?;
        }
    }
    Ok(out)
}

#[repr(C)]
struct Assign<T> {
    len: usize,
    old: *const T,
    positions: *const u32,
    position_count: usize,
    values: *const T,
    value_count: usize,
    winners: *const c_void,
    out: *mut T,
}

/// Each block goes through all the positions, and writes those in its own share of the vector.
unsafe fn twin<T: Copy>(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Assign<T>>().read();
        let share = block.share(p.len);
        let out = p.out.add(share.start);
        out.copy_from_nonoverlapping(p.old.add(share.start), share.len());
        let values = part(p.values, 0..p.value_count).iter().cycle();
        let mut elsewhere = p.values.read();
        for (&position, &value) in part(p.positions, 0..p.position_count).iter().zip(values) {
            let place = (position as usize).wrapping_sub(share.start + 1);
            let (own, other) = (out.wrapping_add(place), &raw mut elsewhere);
            std::hint::select_unpredictable(place < share.len(), own, other).write(value);
        }
    }
}
