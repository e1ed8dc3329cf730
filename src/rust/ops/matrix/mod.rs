//! Matrix products of buffers. The CPU device gives them to R's BLAS. A card gives the wide ones to
//! cuBLAS, if there is one, and the rest to the built-in kernels.

pub mod factor;
mod kernels;

use crate::backend::blas::Product;
use crate::backend::routine::Routine;
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::routine;
use factor::Factor;
use std::rc::Rc;

/// A product of `rows` by `depth` and `depth` by `columns`.
#[derive(Clone, Copy)]
pub struct Shape {
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
}

impl Shape {
    /// Thinner products are bound by memory, and gain nothing from loading a large library. Nor is
    /// it given a matrix with more elements than its 32-bit arguments can count.
    pub fn suits_cublas(self) -> bool {
        let (thin, wide) = (self.rows.min(self.columns), self.rows.max(self.columns));
        thin > 8 && wide > 32 && wide.saturating_mul(thin.max(self.depth)) <= i32::MAX as usize
    }

    /// Whether a card gives it to one of the kernels that can weigh a factor as they read it.
    pub fn takes_weights(self) -> bool {
        [self.rows, self.columns]
            .iter()
            .all(|extent| (3..=16).contains(extent))
    }
}

/// Queues the product, which is exactly symmetric if the factors are the same. They have one type,
/// which is `Double` or on a card `Float`, and no extent is 0. `cublas` is the library's path.
pub fn multiply(a: &Factor, b: &Factor, depth: usize, cublas: Option<&str>) -> Result<Rc<Buffer>> {
    let (device, ty) = (&a.buffer.device, a.buffer.ty);
    assert!(ty == b.buffer.ty && (ty == Type::Double || ty == Type::Float && !device.is_cpu()));
    let out = Buffer::pooled(device, ty, a.lines.count * b.lines.count)?;
    if cublas.is_none() && !device.is_cpu() {
        return kernels::multiply(a, b, depth, &out).map(|()| out);
    }
    assert!(a.weights.is_none() && b.weights.is_none());
    let placed = |factor: &Factor| Ok((factor.span(depth)?.address()?, factor.lines));
    let product = Product {
        ty,
        factors: [placed(a)?, placed(b)?],
        depth,
        out: out.address()?,
    };
    // SAFETY: each factor lies in its buffer, and the pool orders the next use of any after this.
    unsafe {
        routine::enqueue(
            device,
            &Routine::Multiply(product),
            cublas.unwrap_or_default(),
        )
    }?;
    // cuBLAS may add the terms of an element and of its mirror image in different orders.
    if a.is_same(b) && !device.is_cpu() {
        kernels::merge(&out, Some(a.lines.count), &out)?;
    }
    Ok(out)
}
