//! Writing into a part of a buffer in place, and saving what was there.

use super::plan::Grid;
use super::step::{Field, Step};
use crate::backend::Block;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::view::View;
use std::ffi::c_void;
use std::ops::Range;
use std::rc::Rc;

pub const MOST_AXES: usize = 8;

const EXCHANGE: Step = Step {
    label: "assign",
    ptx: include_str!("../../kernels/exchange.ptx"),
    entry: "exchange",
    twin,
};

/// One dimension of an array, and the part of it that a block covers.
#[derive(Clone, Copy)]
pub struct Span {
    pub extent: usize,
    pub first: usize,
    pub count: usize,
}

/// Some elements of an array, of which there is at least one.
#[derive(Clone)]
pub enum Part {
    Block(Vec<Span>),
    /// Distinct integers from 1, and a range of indices that holds them all.
    Positions(Rc<Buffer>, Range<usize>),
}

impl Part {
    pub fn len(&self) -> usize {
        match self {
            Self::Block(spans) => spans.iter().map(|span| span.count).product(),
            Self::Positions(positions, _) => positions.len,
        }
    }

    /// From its first element to its last.
    pub fn reach(&self) -> Range<usize> {
        match self {
            Self::Block(spans) => {
                let index = |at: fn(&Span) -> usize| {
                    (spans.iter()).rfold(0, |index, span| index * span.extent + at(span))
                };
                index(|span| span.first)..index(|span| span.first + span.count - 1) + 1
            }
            Self::Positions(_, reach) => reach.clone(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Values<'a> {
    Each(View<'a>),
    Same(f64),
}

/// Queues the writing. The `values` lie outside `whole`, and `saved` may be their own buffer.
pub fn exchange(
    whole: &Rc<Buffer>,
    part: &Part,
    values: Values,
    saved: Option<Rc<Buffer>>,
) -> Result<()> {
    let (ty, len, reach) = (whole.ty, part.len(), part.reach());
    assert!(reach.end <= whole.len && saved.iter().all(|saved| saved.bytes() == len * ty.size()));
    let (mut constant, mut stride) = ([0; 8], 1);
    let values: &dyn Field = match &values {
        Values::Each(view) => {
            assert!(view.ty() == ty && view.len() == len);
            view
        }
        &Values::Same(value) => {
            ty.generate(&mut constant[..ty.size()], |_| value);
            &super::step::NULL
        }
    };
    let (spans, positions) = match part {
        Part::Block(spans) => (&spans[..], None),
        Part::Positions(positions, _) => (&[][..], Some(positions.clone())),
    };
    let mut layout = [[0; MOST_AXES]; 2];
    for (axis, span) in spans.iter().enumerate() {
        (layout[0][axis], layout[1][axis]) = (span.count, stride);
        stride *= span.extent;
    }
    let (is_wide, constant, axes) = (ty.size() == 8, usize::from_le_bytes(constant), spans.len());
    #[rustfmt::skip]
    let mut fields: Vec<&dyn Field> =
        vec![&is_wide, whole, values, &constant, &saved, &positions, &reach.start, &axes];
    fields.extend(
        layout
            .as_flattened()
            .iter()
            .map(|number| number as &dyn Field),
    );
    // SAFETY: the part lies in the buffer, and there is a value for each of its elements.
    unsafe { EXCHANGE.launch(&whole.device, Grid::THREAD_EACH, len, &fields) }
}

#[repr(C)]
struct Exchange {
    len: usize,
    is_wide: usize,
    whole: *mut c_void,
    values: *const c_void,
    constant: u64,
    saved: *mut c_void,
    positions: *const u32,
    offset: usize,
    axes: usize,
    counts: [usize; MOST_AXES],
    strides: [usize; MOST_AXES],
}

unsafe fn twin(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = &*params.cast::<Exchange>();
        match p.is_wide {
            0 => move_tile(p, block, p.constant as u32),
            _ => move_tile(p, block, p.constant),
        }
    }
}

unsafe fn move_tile<T: Copy>(p: &Exchange, block: Block, constant: T) {
    let (mut position, mut left_in_run) = (0, 0);
    for i in block.tile(p.len) {
        // SAFETY: as for any `Twin`.
        unsafe {
            if !p.positions.is_null() {
                position = p.positions.add(i).read() as usize - 1;
            } else if left_in_run > 0 {
                (position, left_in_run) = (position + p.strides[0], left_in_run - 1);
            } else {
                let step = |(position, rest), axis: usize| {
                    let (count, stride) = (p.counts[axis], p.strides[axis]);
                    (position + rest % count * stride, rest / count)
                };
                position = (0..p.axes).fold((p.offset, i), step).0;
                left_in_run = p.counts[0] - 1 - i % p.counts[0];
            }
            let value = match p.values.is_null() {
                true => constant,
                false => p.values.cast::<T>().add(i).read(),
            };
            let old = p.whole.cast::<T>().add(position).replace(value);
            if !p.saved.is_null() {
                p.saved.cast::<T>().add(i).write(old);
            }
        }
    }
}
