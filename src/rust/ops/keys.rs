//! Numbers as unsigned keys that are in the same order: the twin of `src/kernels/keys.cuh`.

use crate::element::{Element, Type};

/// The bits of a direction.
pub const DECREASING: usize = 1;
pub const MISSING_FIRST: usize = 2;

pub trait Keyed: Element {
    fn key(self, direction: usize) -> u64;
    /// The number that has this key, in the direction 0.
    fn of_key(key: u64) -> f64;
}

/// Evaluates `body` with `T` as the Rust type that a device vector of type `ty` has.
macro_rules! with_keyed {
    ($ty:expr, $alias:ident => $body:expr) => {
        match $ty {
            $crate::element::Type::Float => {
                type $alias = f32;
                $body
            }
            $crate::element::Type::Double => {
                type $alias = f64;
                $body
            }
            _ => {
                type $alias = i32;
                $body
            }
        }
    };
}
pub(crate) use with_keyed;

/// The name of a kernel's entry for a device vector of this type.
pub fn entry(stem: &str, ty: Type) -> String {
    let ty = if ty == Type::Logical { Type::Int } else { ty };
    format!("{stem}_{}", ty.name())
}

macro_rules! keyed_real {
    ($real:ty, $bits:ty) => {
        impl Keyed for $real {
            #[inline]
            fn key(self, direction: usize) -> u64 {
                const SIGN: $bits = 1 << (<$bits>::BITS - 1);
                if self.is_nan() {
                    let last = <$bits>::MAX << (<$bits>::BITS - 16);
                    return u64::from(last) * u64::from(direction & MISSING_FIRST == 0);
                }
                // All ones or all zeros, since a branch on the sign would often be mispredicted.
                let is_below = self.is_sign_negative() != (direction & DECREASING != 0);
                let flip = <$bits>::from(is_below).wrapping_neg();
                let magnitude = (self.abs().to_bits() ^ flip).wrapping_sub(flip);
                SIGN.wrapping_add(magnitude).into()
            }

            fn of_key(key: u64) -> f64 {
                const SIGN: $bits = 1 << (<$bits>::BITS - 1);
                let key = key as $bits;
                let magnitude = f64::from(Self::from_bits(key.abs_diff(SIGN)));
                if key < SIGN { -magnitude } else { magnitude }
            }
        }
    };
}
keyed_real!(f32, u32);
keyed_real!(f64, u64);

impl Keyed for i32 {
    #[inline]
    fn key(self, direction: usize) -> u64 {
        let signed = if direction & DECREASING == 0 {
            self
        } else {
            self.wrapping_neg()
        };
        let from_least = (signed ^ Self::MIN) as u32;
        (from_least.wrapping_sub((direction & MISSING_FIRST == 0).into())).into()
    }

    fn of_key(key: u64) -> f64 {
        key as f64 + 1.0 + f64::from(Self::MIN)
    }
}
