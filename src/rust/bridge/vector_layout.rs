//! The names and dimensions of device vectors, as far as an operator can carry them over without R.

use super::handle::class_vector;
use super::r;
use super::value::Value;
use crate::element::Type;
use extendr_api::SEXP;

/// The values of the attributes in `symbols()`.
#[derive(Clone, Copy, Default)]
pub struct Layout<'a>([Option<Value<'a>>; 3]);

fn symbols() -> [SEXP; 3] {
    // SAFETY: R sets these once, as it starts.
    unsafe { [r::R_DimSymbol, r::R_DimNamesSymbol, r::R_NamesSymbol] }
}

/// Whether `x` has cur's mark, and no class of its own.
pub fn has_only_mark(x: Value) -> bool {
    // SAFETY: `x` protects its attributes.
    let class = unsafe { Value::from_sexp(r::Rf_getAttrib(x.sexp(), r::R_ClassSymbol)) };
    class.text_at(0) == Some("cuda_vector")
        && matches!(class.text_at(class.len() - 1), Some("numeric" | "logical"))
}

impl<'a> Layout<'a> {
    /// `None` if `x` has any other attribute than these and cur's mark, or is an array with names.
    pub fn of(x: Value<'a>) -> Option<Self> {
        // SAFETY: `x` protects its attributes.
        let get = |symbol| unsafe { Value::from_sexp(r::Rf_getAttrib(x.sexp(), symbol)) };
        let count = unsafe { r::cur_attribute_count(x.sexp()) };
        let layout = Self(symbols().map(|symbol| get(symbol).given()));
        let [dim, _, names] = layout.0;
        (has_only_mark(x)
            && dim.and(names).is_none()
            && count as usize == 1 + layout.0.iter().flatten().count())
        .then_some(layout)
    }

    pub fn of_dim(dim: Value<'a>) -> Self {
        Self([Some(dim), None, None])
    }

    /// Of its elements, along its axes, or of its dimensions.
    pub fn has_names(self) -> bool {
        let [dim, dimnames, names] = self.0;
        dimnames.or(names).is_some() || dim.is_some_and(|dim| !dim.names().is_null())
    }

    pub fn matrix_extents(self) -> Option<[usize; 2]> {
        let extents = self.0[0]?.source("dim").ok()?;
        (extents.len == 2).then(|| [0, 1].map(|axis| extents.get(axis) as usize))
    }

    pub fn is_same(self, other: Self) -> bool {
        self.0.into_iter().zip(other.0).all(|pair| match pair {
            // SAFETY: comparing attributes of these kinds cannot raise an error.
            (Some(a), Some(b)) => unsafe { r::R_compute_identical(a.sexp(), b.sexp(), 0).into() },
            (a, b) => a.is_none() && b.is_none(),
        })
    }

    /// Gives a new vector this layout, and the class that `marked()` in R/vector-class.R would.
    ///
    /// # Safety
    /// `vector` is protected, and as long as the one that the layout came from.
    pub unsafe fn mark(self, vector: SEXP, ty: Type) {
        macro_rules! class {
            ($($shape:literal),*) => {
                match ty {
                    Type::Logical => &["cuda_vector", $($shape,)* "logical"][..],
                    Type::Int => &["cuda_vector", $($shape,)* "integer", "numeric"],
                    _ => &["cuda_vector", $($shape,)* "double", "numeric"],
                }
            };
        }
        let class = class_vector(match self.0[0].map_or(0, Value::len) {
            0 => class!(),
            2 => class!("matrix", "array"),
            _ => class!("array"),
        });
        for (symbol, value) in symbols().into_iter().zip(self.0) {
            if let Some(value) = value {
                unsafe { r::Rf_setAttrib(vector, symbol, value.sexp()) };
            }
        }
        unsafe { r::Rf_setAttrib(vector, r::R_ClassSymbol, class) };
    }
}
