//! A kernel's parameters as the compiler reported them, and what each accepts.

use super::view::check_fit;
use crate::backend::Params;
use crate::backend::host::Source;
use crate::element::{Type, is_na};
use crate::error::{Error, Result, format_number};
use crate::runtime::core::buffer::Buffer;

/// The C type of a scalar, or of what a pointer points to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Integer {
        signed: bool,
        bits: u32,
    },
    Float,
    Double,
    Complex,
    /// `void`, a struct, a vector type, a pointer.
    Opaque,
}

impl Scalar {
    /// From "bool", "i8" to "u64", "f32", "f64" or "complex". Anything else is opaque.
    pub fn parse(code: &str) -> Self {
        match (code, code.get(1..).and_then(|bits| bits.parse().ok())) {
            ("bool", _) => Self::Bool,
            ("f32", _) => Self::Float,
            ("f64", _) => Self::Double,
            ("complex", _) => Self::Complex,
            (_, Some(bits @ (8 | 16 | 32 | 64))) => Self::Integer {
                signed: code.starts_with('i'),
                bits,
            },
            _ => Self::Opaque,
        }
    }

    /// The least and the greatest value, for the whole-number types.
    fn range(self) -> Option<(i128, i128)> {
        match self {
            Self::Bool => Some((0, 1)),
            Self::Integer { signed: true, bits } => {
                Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1))
            }
            Self::Integer {
                signed: false,
                bits,
            } => Some((0, (1 << bits) - 1)),
            _ => None,
        }
    }
}

/// The buffers that suit a pointer.
#[derive(Clone, Copy)]
pub enum Layout {
    /// A type that buffers have. Any other is refused.
    Element(Type),
    /// A vector type, with the buffer type of its parts, or a type that only raw bytes can hold.
    /// Any other is refused.
    Packed(Type),
    /// `void`, or the user's own struct.
    Unknown,
}

impl Layout {
    /// From a code of `Scalar::parse`, perhaps after "packed ".
    pub fn parse(code: &str) -> Self {
        match (code.strip_prefix("packed "), Type::of_parameter(code)) {
            (Some(part), _) => Self::Packed(Type::of_parameter(part).unwrap_or(Type::Raw)),
            (None, Some(ty)) => Self::Element(ty),
            (None, None) if Scalar::parse(code) == Scalar::Opaque => Self::Unknown,
            (None, None) => Self::Packed(Type::Raw),
        }
    }
}

fn has_layout(given: Type, wanted: Type) -> bool {
    given == wanted || (given, wanted) == (Type::Logical, Type::Int)
}

pub struct Parameter {
    pub name: String,
    /// The type as the user wrote it.
    pub declared: String,
    pub scalar: Scalar,
    pub layout: Layout,
    pub pointer: bool,
    pub constant: bool,
    pub size: usize,
}

/// An element as a whole number, exact for `int64` too.
fn whole_number(source: &Source, index: usize) -> Option<i128> {
    let value = source.get(index);
    match source
        .slice(index..index + 1)
        .bytes()
        .filter(|_| source.ty == Type::Int64 && !is_na(value))
    {
        Some(bytes) => Some(i64::from_ne_bytes(bytes.try_into().ok()?).into()),
        None => (value.fract() == 0.0).then_some(value as i128),
    }
}

impl Parameter {
    pub fn refuse(&self, problem: impl std::fmt::Display) -> Error {
        Error::argument(format!(
            "`{}` is declared `{}`, but {problem}",
            self.name, self.declared
        ))
    }

    /// Adds a value that is passed by value.
    pub fn pack(&self, source: &Source, params: &mut Params) -> Result<()> {
        if self.scalar == Scalar::Opaque || (self.scalar, source.ty) == (Scalar::Complex, Type::Raw)
        {
            let bytes = source
                .bytes()
                .filter(|bytes| source.ty == Type::Raw && bytes.len() == self.size);
            let problem = || {
                self.refuse(format!(
                    "cur cannot convert to that. Pass its {} bytes as a raw vector.",
                    self.size
                ))
            };
            params.push_bytes(bytes.ok_or_else(problem)?);
            return Ok(());
        }
        if source.len != 1 {
            return Err(self.refuse(format!(
                "was given {} values. Pass a single one.",
                source.len
            )));
        }
        if self.scalar == Scalar::Complex {
            params.push_bytes(&source.to_vec(Type::Complex));
            return Ok(());
        }
        if source.ty == Type::Complex {
            return Err(self.refuse("was given a complex number. Pass a real one."));
        }
        let value = source.get(0);
        params.push(match self.scalar.range() {
            Some(_) => self.whole(source, 0)? as u64,
            None if self.scalar == Scalar::Double => value.to_bits(),
            None if Type::Float.holds(value) => bits_of(source, Type::Float),
            None => {
                return Err(self.refuse(format!(
                    "{} is too large for that. Use `double`.",
                    format_number(value)
                )));
            }
        });
        Ok(())
    }

    fn whole(&self, source: &Source, index: usize) -> Result<i128> {
        let (least, most) = self.scalar.range().expect("a whole-number type");
        whole_number(source, index)
            .filter(|value| (least..=most).contains(value))
            .ok_or_else(|| {
                let given = format_number(source.get(index));
                self.refuse(format!(
                    "was given {given}. Pass a whole number from {least} to {most}."
                ))
            })
    }

    pub fn check_buffer(&self, buffer: &Buffer) -> Result<()> {
        if !self.pointer {
            return Err(self.refuse("was given a buffer. Pass a single R value, such as `x[1]`."));
        }
        match self.layout {
            Layout::Element(wanted) if !has_layout(buffer.ty, wanted) => Err(self.refuse(format!(
                "was given a \"{}\" buffer. Make one with `to_device(x, \"{}\")`.",
                buffer.ty.name(),
                wanted.name()
            ))),
            _ => self.check_packed(buffer.ty, "buffer"),
        }
    }

    fn check_packed(&self, given: Type, holder: &str) -> Result<()> {
        if let Layout::Packed(wanted) = self.layout
            && given != Type::Raw
            && !has_layout(given, wanted)
            && (given, wanted) != (Type::Complex, Type::Double)
        {
            let remedy = match wanted {
                Type::Raw => {
                    "No buffer has that type: pass its bytes as a raw vector or buffer.".into()
                }
                _ => format!(
                    "Pass `to_device(x, \"{}\")`, or raw bytes if that is meant.",
                    wanted.name()
                ),
            };
            return Err(self.refuse(format!(
                "was given a \"{}\" {holder}, whose bytes the kernel would read as another type. \
                 {remedy}",
                given.name()
            )));
        }
        Ok(())
    }

    /// Checks an R vector for a pointer, and gives the type to upload it as.
    pub fn check_vector(&self, source: &Source) -> Result<Type> {
        if !self.constant {
            return Err(self.refuse(
                "was given an R vector, so whatever the kernel wrote would be lost. Pass a buffer from \
                 to_device(), or declare the pointer `const`.",
            ));
        }
        let Layout::Element(ty) = self.layout else {
            self.check_packed(source.ty, "vector")?;
            return Ok(source.ty);
        };
        // `int` and `long long` have R's own ranges, and carry NA as their least value.
        let narrower = !matches!(
            self.scalar,
            Scalar::Integer {
                signed: true,
                bits: 32 | 64
            }
        );
        if narrower && self.scalar.range().is_some() && source.ty != Type::Raw {
            (0..source.len).try_for_each(|index| self.whole(source, index).map(drop))?;
        }
        check_fit(&self.name, source, ty).map(|()| ty)
    }
}

/// The first value of `source` as a `ty`, in the low end of a word.
fn bits_of(source: &Source, ty: Type) -> u64 {
    let mut word = [0; 8];
    source.slice(0..1).write(ty, &mut word[..ty.size()]);
    u64::from_ne_bytes(word)
}
