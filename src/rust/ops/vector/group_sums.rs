//! The sums of a few groups, in the kernel that computes their elements.
//! `sum_groups` in `<cur/r/group-sums.cuh>` is that kernel, and explains its arguments.

use super::evaluate::{forbid_in_capture, reducing_pass};
use super::node::Vector;
use super::steps::Ending;
use super::{build, toolchain};
use crate::element::Type;
use crate::error::Result;
use crate::ops::launch::Argument;
use crate::runtime::core::buffer::Buffer;
use std::rc::Rc;

pub const MOST_GROUPS: usize = 256;
const MOST_COLUMNS: usize = 256;
/// The last block of a column adds up the sums of all, so there are fewer than in other reductions.
const WANTED_BLOCKS: usize = 512;
const LEAST_PER_BLOCK: usize = 2048;

/// A sum, and what its additions rounded away.
pub type Sum = [f64; 2];

/// For each column of `values`, which has a row for each code, the sum of each of the groups 1 to
/// `groups`. `None` if there are too many, with no compiler, or if a sum is not finite: `reduce::groups` has the rules.
pub fn sums(values: &Rc<Vector>, codes: &Rc<Vector>, groups: usize) -> Result<Option<Vec<Sum>>> {
    let (device, rows) = (&values.device, codes.len);
    let columns = values.len / rows.max(1);
    if !(1..=MOST_GROUPS).contains(&groups) || !(1..=MOST_COLUMNS).contains(&columns) {
        return Ok(None);
    }
    if !toolchain::is_present(device)? {
        return Ok(None);
    }
    assert!(rows * columns == values.len);
    forbid_in_capture(device)?;
    let both = [values.clone(), build::recycle(codes, values.len)?];
    let pass = reducing_pass(&both)?;
    let splits = (rows / LEAST_PER_BLOCK).clamp(1, WANTED_BLOCKS / columns);
    let bytes = columns * groups * size_of::<Sum>();
    let partials = Buffer::pooled(device, Type::Raw, splits * bytes)?;
    let mut fields = Vec::from([rows, groups, splits].map(|number| Argument::Int64(number as u64)));
    fields.push(Argument::buffer(&partials));
    fields.extend([device.arrivals()?, device.result_slot(bytes)?].map(Argument::Kept));
    let grid = [pass.program.width(8), columns * splits];
    // SAFETY: each block has room for its sums, and each column for its own.
    let sums = unsafe {
        pass.launch(Ending::Groups, grid, &fields, &[])?;
        device.read_results(columns * groups, <[Sum]>::to_vec)?
    };
    Ok(sums
        .iter()
        .all(|[a, b]| (a + b).is_finite())
        .then_some(sums))
}
