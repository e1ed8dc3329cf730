//! A statistic of each group. Floating-point atomics would add in a new order on every run, so the
//! values are sorted by group, and each group is then a run that is reduced as any vector is.

use super::summary::{Item, Method, Summary};
use super::{SUMMARY_BYTES, Statistic};
use crate::backend::{Block, Twin};
use crate::element::{NA_DOUBLE, Type};
use crate::error::Result;
use crate::ops::order::sort::{Cargo, sort};
use crate::ops::plan::{GPU_THREADS, Grid};
use crate::ops::step::{self, Step, part};
use crate::runtime::core::buffer::Buffer;
use std::ffi::c_void;
use std::rc::Rc;

pub const STATISTICS: [&str; 4] = ["sum", "mean", "min", "max"];
const TWINS: [(Twin, Twin); 4] = [
    (tile_twin::<0>, group_twin::<0>),
    (tile_twin::<1>, group_twin::<1>),
    (tile_twin::<2>, group_twin::<2>),
    (tile_twin::<3>, group_twin::<3>),
];

/// As in the kernel.
const TILE: usize = 8192;

/// One of `STATISTICS`, of the doubles in each of the groups 1 to `groups`. Other codes are ignored.
pub fn reduce(
    values: &Rc<Buffer>,
    codes: &Rc<Buffer>,
    groups: usize,
    statistic: usize,
    na_rm: bool,
) -> Result<Rc<Buffer>> {
    let (device, len) = (&values.device, values.len);
    assert!(values.ty == Type::Double && codes.ty == Type::Int);
    step::check_length(len.max(groups))?;
    let tiles = Buffer::pooled(device, Type::Raw, len / TILE * SUMMARY_BYTES)?;
    let out = Buffer::pooled(device, Type::Double, groups)?;
    let sorted = sort(codes, Cargo::Given(values.clone()), 0)?;
    let lanes = ((len / groups.max(1) / 8).next_power_of_two()).clamp(4, GPU_THREADS);
    let launch = |stem, twin, blocks| {
        let step = Step {
            label: "group",
            ptx: include_str!("../../../kernels/groups.ptx"),
            entry: &format!("{stem}_{}", STATISTICS[statistic]),
            twin,
        };
        let (codes, values) = (&sorted.values, &sorted.cargo);
        let fields: [&dyn step::Field; 7] = [codes, values, &tiles, &groups, &lanes, &na_rm, &out];
        // SAFETY: each whole tile has a summary, and each group a result.
        unsafe { step.launch(device, Grid::Fixed(blocks), len, &fields) }
    };
    let (of_tiles, of_groups) = TWINS[statistic];
    launch("tile", of_tiles, len / TILE)?;
    launch("group", of_groups, groups.div_ceil(GPU_THREADS / lanes))?;
    Ok(out)
}

#[repr(C)]
struct Groups {
    len: usize,
    codes: *const i32,
    values: *const f64,
    tiles: *mut Summary,
    groups: usize,
    lanes: usize,
    na_rm: usize,
    out: *mut f64,
}

const REDUCTIONS: [Statistic; 4] = [
    Statistic::Sum,
    Statistic::Mean,
    Statistic::Range,
    Statistic::Range,
];

#[inline(always)]
fn add_all(summary: &mut Summary, method: Method, items: &[impl Item]) {
    items.iter().for_each(|item| item.add_to(summary, method));
}

unsafe fn tile_twin<const STATISTIC: usize>(params: *const c_void, block: Block) {
    let method = REDUCTIONS[STATISTIC].method(Type::Double);
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Groups>().read();
        let tile = block.index * TILE..(block.index + 1) * TILE;
        if p.codes.add(tile.start).read() == p.codes.add(tile.end - 1).read() {
            let mut summary = Summary::empty(method);
            add_all(&mut summary, method, part(p.values, tile));
            p.tiles.add(block.index).write(summary);
        }
    }
}

unsafe fn group_twin<const STATISTIC: usize>(params: *const c_void, block: Block) {
    let method = REDUCTIONS[STATISTIC].method(Type::Double);
    // SAFETY: as for any `Twin`. A tile that lies within a group has its summary.
    unsafe {
        let p = params.cast::<Groups>().read();
        // NA sorts last.
        let start_of = |group| {
            part(p.codes, 0..p.len).partition_point(|&at| at != i32::MIN && at <= group as i32)
        };
        let share = block.share(p.groups);
        let mut first = start_of(share.start);
        for group in share {
            let end = start_of(group + 1);
            let first_tile = first.div_ceil(TILE);
            let end_tile = first_tile.max(end / TILE);
            let mut summary = Summary::empty(method);
            let head = first..end.min(first_tile * TILE);
            add_all(&mut summary, method, part(p.values, head));
            add_all(&mut summary, method, part(p.tiles, first_tile..end_tile));
            add_all(&mut summary, method, part(p.values, end_tile * TILE..end));
            let reduced = REDUCTIONS[STATISTIC].of(summary, end - first, Type::Double);
            let value = reduced.values[usize::from(STATISTICS[STATISTIC] == "max")];
            p.out.add(group).write(match p.na_rm {
                0 if reduced.saw_na => NA_DOUBLE,
                0 if reduced.saw_missing => f64::NAN,
                _ => value,
            });
            first = end;
        }
    }
}
