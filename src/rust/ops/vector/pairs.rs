//! Complex numbers as R lays them out: a vector of doubles, with each real part before its imaginary one.

use super::build;
use super::node::{Axis, Vector, Work};
use crate::error::Result;
use std::rc::Rc;

/// The two parts are doubles of one length.
pub fn interleave(real: &Rc<Vector>, imaginary: &Rc<Vector>) -> Result<Rc<Vector>> {
    let len = real.len;
    assert!(imaginary.len == len);
    let axes = [(2, len as i64), (len, 1)].map(|(extent, stride)| Axis { extent, stride });
    build::view(&build::join(real, imaginary)?, 0, &axes, 2 * len)
}

/// The reverse. Parts that are still pending come back as they were, so that a formula of several steps
/// does not pick each of them apart again.
pub fn parts(pairs: &Rc<Vector>) -> Result<[Rc<Vector>; 2]> {
    let len = pairs.len / 2;
    if let Work::View {
        source,
        offset: 0,
        axes,
    } = &*pairs.work()
        && let Work::Join(real, imaginary) = &*source.work()
        && [real.len, imaginary.len] == [len; 2]
        && (axes.iter().map(|axis| (axis.extent, axis.stride))).eq([(2, len as i64), (len, 1)])
    {
        return Ok([real.clone(), imaginary.clone()]);
    }
    let (extent, stride) = (len, 2);
    let part = |offset| build::view(pairs, offset, &[Axis { extent, stride }], len);
    Ok([part(0)?, part(1)?])
}
