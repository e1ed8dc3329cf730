//! Element types, their missing values, and conversion between them.

/// The kinds of R vector that hold elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RVector {
    Integer,
    Double,
    Logical,
    Raw,
    Complex,
}

struct Row {
    /// As R code and the built-in kernels spell it.
    name: &'static str,
    /// The R vector that holds its bits unchanged.
    bits_in: RVector,
    /// The type that its values become in R.
    values_as: Type,
    /// The other types that hold all its values, rounding to a float aside.
    fits: &'static [Type],
    /// The types of kernel parameter with its layout, as `<cur/signature.h>` reports them.
    parameters: &'static [&'static str],
}

/// Defines `Type`, and `with_element!(ty, T => body)`, which evaluates `body` with `T` as the Rust
/// type of `ty`. The first argument is a dollar sign, which that inner macro cannot otherwise spell.
macro_rules! element_types {
    ($d:tt $($variant:ident($rust:ty): $name:literal, $bits_in:ident, $values_as:ident, [$($fits:ident),*], $parameters:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Type {
            $($variant),*
        }

        const ROWS: &[Row] = &[$(Row {
            name: $name,
            bits_in: RVector::$bits_in,
            values_as: Type::$values_as,
            fits: &[$(Type::$fits),*],
            parameters: &$parameters,
        }),*];

        impl Type {
            pub const ALL: [Self; ROWS.len()] = [$(Self::$variant),*];
        }

        macro_rules! with_element {
            ($d ty:expr, $d alias:ident => $d body:expr) => {
                match $d ty {
                    $($crate::element::Type::$variant => {
                        type $d alias = $rust;
                        $d body
                    })*
                }
            };
        }
        pub(crate) use with_element;
    };
}

// The one table of element types. After the Rust type, the columns are the fields of `Row`.
element_types! { $
    Int(i32):     "int",     Integer, Int,     [Int64, Float, Double],      ["i32", "u32"];
    Float(f32):   "float",   Integer, Double,  [Double],                    ["f32"];
    Double(f64):  "double",  Double,  Double,  [],                          ["f64"];
    Int64(i64):   "int64",   Double,  Double,  [Float],                     ["i64", "u64"];
    Logical(crate::element::Logical):
                  "logical", Logical, Logical, [Int, Int64, Float, Double], [];
    Raw(u8):      "raw",     Raw,     Raw,     [Int, Int64, Float, Double], ["bool", "i8", "u8"];
    Complex(crate::element::Complex):
                  "complex", Complex, Complex, [],                          [];
}

/// R marks NA by this payload in a NaN.
const NA_PAYLOAD: u32 = 1954;
pub const NA_DOUBLE: f64 = f64::from_bits(0x7FF0_0000_0000_0000 | NA_PAYLOAD as u64);
pub const NA_FLOAT: f32 = f32::from_bits(0x7FC0_0000 | NA_PAYLOAD);

#[inline]
pub fn is_na(value: f64) -> bool {
    value.is_nan() && value.to_bits() as u32 == NA_PAYLOAD
}

/// Every conversion goes through a double, which holds all but the largest `int64` and an
/// imaginary part.
pub trait Element: Copy {
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
    fn widen(self) -> f64;
    fn narrow(value: f64) -> Self;
    /// Whether `narrow` keeps the value, rounding to a float aside.
    fn holds(value: f64) -> bool;
    /// The value of an `int64`, which a double may not hold.
    fn as_int64(self) -> Option<i64> {
        None
    }
    fn widens_exactly(self) -> bool {
        self.as_int64()
            .is_none_or(|value| value == i64::MIN || value.unsigned_abs() <= 1 << 53)
    }
}

macro_rules! native_bytes {
    () => {
        #[inline]
        fn read(bytes: &[u8]) -> Self {
            Self::from_ne_bytes(bytes.try_into().expect("one element"))
        }
        #[inline]
        fn write(self, bytes: &mut [u8]) {
            bytes.copy_from_slice(&self.to_ne_bytes());
        }
    };
}

/// R's integers and bit64's both spend their least value on NA.
macro_rules! integer_with_na {
    ($int:ty) => {
        impl Element for $int {
            native_bytes!();
            #[inline]
            fn widen(self) -> f64 {
                if self == Self::MIN {
                    NA_DOUBLE
                } else {
                    self as f64
                }
            }
            #[inline]
            fn narrow(value: f64) -> Self {
                if value.is_nan() {
                    Self::MIN
                } else {
                    value as Self
                }
            }
            #[inline]
            fn holds(value: f64) -> bool {
                (value.abs() < -(Self::MIN as f64) && value as Self as f64 == value) || is_na(value)
            }
            #[inline]
            fn as_int64(self) -> Option<i64> {
                (Self::BITS == 64).then_some(self.into())
            }
        }
    };
}
integer_with_na!(i32);
integer_with_na!(i64);

impl Element for f64 {
    native_bytes!();
    fn widen(self) -> f64 {
        self
    }
    fn narrow(value: f64) -> Self {
        value
    }
    fn holds(_: f64) -> bool {
        true
    }
}

impl Element for f32 {
    native_bytes!();
    #[inline]
    fn widen(self) -> f64 {
        if self.to_bits() & 0x7FBF_FFFF == 0x7F80_0000 | NA_PAYLOAD {
            NA_DOUBLE
        } else {
            self.into()
        }
    }
    #[inline]
    fn narrow(value: f64) -> Self {
        if is_na(value) { NA_FLOAT } else { value as f32 }
    }
    #[inline]
    fn holds(value: f64) -> bool {
        (value as f32).is_finite() == value.is_finite()
    }
}

impl Element for u8 {
    native_bytes!();
    fn widen(self) -> f64 {
        self.into()
    }
    fn narrow(value: f64) -> Self {
        value as u8
    }
    fn holds(value: f64) -> bool {
        f64::from(value as u8) == value
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Logical(i32);

impl Element for Logical {
    fn read(bytes: &[u8]) -> Self {
        Self(i32::read(bytes))
    }
    fn write(self, bytes: &mut [u8]) {
        self.0.write(bytes);
    }
    fn widen(self) -> f64 {
        self.0.widen()
    }
    fn narrow(value: f64) -> Self {
        Self(if value.is_nan() {
            i32::MIN
        } else {
            (value != 0.0).into()
        })
    }
    fn holds(value: f64) -> bool {
        value == 0.0 || value == 1.0 || is_na(value)
    }
}

/// Only transfers and users' kernels take these.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Complex {
    real: f64,
    imaginary: f64,
}

impl Element for Complex {
    fn read(bytes: &[u8]) -> Self {
        Self {
            real: f64::read(&bytes[..8]),
            imaginary: f64::read(&bytes[8..]),
        }
    }
    fn write(self, bytes: &mut [u8]) {
        self.real.write(&mut bytes[..8]);
        self.imaginary.write(&mut bytes[8..]);
    }
    fn widen(self) -> f64 {
        self.real
    }
    fn narrow(real: f64) -> Self {
        let imaginary = 0.0;
        Self { real, imaginary }
    }
    fn holds(_: f64) -> bool {
        true
    }
    fn widens_exactly(self) -> bool {
        self.imaginary == 0.0 || is_na(self.real)
    }
}

impl Type {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn bits_in(self) -> RVector {
        self.row().bits_in
    }

    pub fn values_as(self) -> Self {
        self.row().values_as
    }

    /// The type with the layout of a kernel parameter's, such as "u32".
    pub fn of_parameter(code: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|ty| ty.row().parameters.contains(&code))
    }

    pub fn size(self) -> usize {
        with_element!(self, T => size_of::<T>())
    }

    /// Whether every value of this type is also one of `to`, rounding to a float aside.
    pub fn always_fits(self, to: Self) -> bool {
        self == to || self.row().fits.contains(&to)
    }

    /// The first element of `bytes`, as a double.
    pub fn read(self, bytes: &[u8]) -> f64 {
        with_element!(self, T => T::read(&bytes[..size_of::<T>()]).widen())
    }

    /// Fills `out` with `value(0)`, `value(1)` and so on.
    pub fn generate(self, out: &mut [u8], value: impl Fn(usize) -> f64) {
        with_element!(self, T => {
            for (index, bytes) in out.chunks_exact_mut(size_of::<T>()).enumerate() {
                T::narrow(value(index)).write(bytes);
            }
        });
    }

    /// The value as this type holds it.
    pub fn round(self, value: f64) -> f64 {
        with_element!(self, T => T::narrow(value).widen())
    }

    pub fn holds(self, value: f64) -> bool {
        with_element!(self, T => T::holds(value))
    }
}

/// Converts as many elements as both slices hold. False if an `int64` past 2^53 was among them.
pub fn convert(from: Type, source: &[u8], to: Type, out: &mut [u8]) -> bool {
    with_element!(from, A => with_element!(to, B => {
        let mut exact = true;
        for (a, b) in source.chunks_exact(size_of::<A>()).zip(out.chunks_exact_mut(size_of::<B>())) {
            let value = A::read(a);
            exact &= value.widens_exactly();
            B::narrow(value.widen()).write(b);
        }
        exact
    }))
}

/// The position of the first element whose value `convert` would change.
pub fn first_misfit(from: Type, source: &[u8], to: Type) -> Option<usize> {
    with_element!(from, A => with_element!(to, B => {
        let mut values = source.chunks_exact(size_of::<A>()).map(A::read);
        values.position(|value| !(value.widens_exactly() && B::holds(value.widen())))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn na_and_nan_stay_apart_through_float() {
        assert!(is_na(f32::narrow(NA_DOUBLE).widen()));
        let nan = f32::narrow(f64::NAN).widen();
        assert!(nan.is_nan() && !is_na(nan));
    }

    #[test]
    fn integers_hold_only_their_own_values() {
        assert!(i32::holds(2_147_483_647.0) && i32::holds(NA_DOUBLE));
        for value in [
            2.5,
            2_147_483_648.0,
            -2_147_483_648.0,
            f64::NAN,
            f64::INFINITY,
        ] {
            assert!(!i32::holds(value), "{value}");
        }
        assert!(!i64::holds(2f64.powi(63)));
    }
}
