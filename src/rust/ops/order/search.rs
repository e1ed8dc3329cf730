//! Placing values among sorted breaks, as for `findInterval()`, `cut()` and ranks.

use crate::backend::Block;
use crate::element::Type;
use crate::error::Result;
use crate::ops::launch::on_device;
use crate::ops::plan::Grid;
use crate::ops::step::{self, Step, part};
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::operand::Operand;
use std::ffi::c_void;
use std::rc::Rc;

const SEARCH: Step = Step {
    label: "search",
    ptx: include_str!("../../../kernels/search.ptx"),
    entry: "count_breaks",
    twin,
};

/// How many of `breaks` lie below each value, or with `or_equal` do not lie above it. A missing
/// value gives NA.
pub fn count_below(values: &Rc<Buffer>, breaks: &Rc<Buffer>, or_equal: bool) -> Result<Rc<Buffer>> {
    let device = &values.device;
    step::check_length(breaks.len)?;
    let doubles = |x: &Rc<Buffer>| on_device(&Operand::Buffer(x.clone()), device, Type::Double);
    let (values, breaks) = (doubles(values)?, doubles(breaks)?);
    let out = Buffer::pooled(device, Type::Int, values.len)?;
    let fields: [&dyn step::Field; 5] = [&values, &breaks, &breaks.len, &or_equal, &out];
    // SAFETY: a search stays among the breaks, even if they are not sorted.
    unsafe { SEARCH.launch(device, Grid::THREAD_EACH, values.len, &fields) }?;
    Ok(out)
}

#[repr(C)]
struct Search {
    len: usize,
    values: *const f64,
    breaks: *const f64,
    count: usize,
    counts_equal: usize,
    out: *mut i32,
}

unsafe fn twin(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Search>().read();
        let breaks = part(p.breaks, 0..p.count);
        for index in block.tile(p.len) {
            let x = p.values.add(index).read();
            let below = match p.counts_equal {
                _ if x.is_nan() => i32::MIN,
                0 => breaks.partition_point(|&at| at < x) as i32,
                _ => breaks.partition_point(|&at| at <= x) as i32,
            };
            p.out.add(index).write(below);
        }
    }
}
