//! The built-in kernels that fold a buffer into summaries.

use super::summary::{Item, Method, Summary};
use crate::backend::{Block, Twin};
use crate::element::{Type, with_element};
use crate::error::Result;
use crate::ops::cache;
use crate::ops::plan::{Builtin, GPU_THREADS, Grid, Plan, Role};
use crate::ops::step::part;
use crate::runtime::core::device::Device;
use std::ffi::c_void;
use std::rc::Rc;

/// Enough to fill the largest card. Each block ends in a merge, so more would only add work.
const MOST_BLOCKS: usize = 1024;
/// For the built-ins and fused kernels.
pub const GRID: Grid = grid(8);

/// For a generated kernel whose threads each take this many elements at a time.
pub const fn grid(per_gpu_thread: usize) -> Grid {
    Grid::Looping {
        per_block: GPU_THREADS * per_gpu_thread,
        most: MOST_BLOCKS,
    }
}

/// Leaves one summary for each block in its scratch memory.
pub fn of_elements(device: &Rc<Device>, method: Method, ty: Type) -> Result<Rc<Plan>> {
    let entry = format!("{}_{}", method.name(), ty.name());
    cache::builtin(device, &entry, || {
        let twin = match (method, ty) {
            (Method::Ranging, Type::Int) => integer_range,
            _ => with_element!(ty, T => twin::<T>(method)),
        };
        Builtin {
            label: "reduce",
            ptx: include_str!("../../../kernels/reduce.ptx"),
            twin,
            roles: vec![Role::Length, Role::PerElement(ty), Role::Scratch],
            grid: GRID,
        }
    })
}

/// Each method gets a loop of its own, with no choices left in it.
fn twin<T: Item>(method: Method) -> Twin {
    macro_rules! loop_for {
        ($($method:ident),*) => {
            match method {
                // SAFETY: as for any `Twin`.
                $(Method::$method => |params, block| unsafe { fold::<T>(params, block, Method::$method) }),*
            }
        };
    }
    loop_for!(Summing, Counting, Multiplying, Ranging, Ranging64, Locating)
}

#[repr(C)]
struct Fold<T> {
    len: usize,
    items: *const T,
    out: *mut Summary,
}

#[inline(always)]
unsafe fn fold<T: Item>(params: *const c_void, block: Block, method: Method) {
    unsafe {
        let Fold { len, items, out } = params.cast::<Fold<T>>().read();
        let mut summary = Summary::empty(method);
        for index in block.share(len) {
            items.add(index).read().add_to(&mut summary, method);
        }
        out.add(block.index).write(summary);
    }
}

/// Grouping starts with this, and comparing integers as they are is several times as quick.
unsafe fn integer_range(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let Fold { len, items, out } = params.cast::<Fold<i32>>().read();
        let widened = |(least, most): (i32, i32), &x: &i32| (least.min(x), most.max(x));
        match (part(items, block.share(len)).iter()).fold((i32::MAX, i32::MIN), widened) {
            // There is an NA, or nothing.
            (i32::MIN, _) | (_, i32::MIN) => fold::<i32>(params, block, Method::Ranging),
            (least, most) => out
                .add(block.index)
                .write(Summary::of(least.into(), most.into())),
        }
    }
}
