//! What is asked of a call's inputs before its plan is chosen.

use crate::element::Type;
use crate::runtime::work::operand::{Operand, ShortList};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    Buffer,
    /// A buffer of length 1.
    Single,
    /// An R vector.
    Vector,
    /// An R vector of length 1.
    Scalar,
}

impl Form {
    pub fn of(operand: &Operand) -> Self {
        match (operand, operand.len()) {
            (Operand::Buffer(_), 1) => Self::Single,
            (Operand::Buffer(_), _) => Self::Buffer,
            (Operand::Host(_), 1) => Self::Scalar,
            (Operand::Host(_), _) => Self::Vector,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Single => "single",
            Self::Vector => "vector",
            Self::Scalar => "scalar",
        }
    }
}

/// The type and form of each input. One compiled kernel serves all inputs with one signature.
pub type Signature = ShortList<(Type, Form)>;

pub fn signature(inputs: &[Operand]) -> Signature {
    let describe = |input: &Operand| (input.ty(), Form::of(input));
    inputs.iter().map(describe).collect()
}

/// An input, by its position, whose length is neither 1 nor `wanted`.
pub struct Misfit {
    pub position: usize,
    pub wanted: usize,
    /// The input that set that length, unless the caller did.
    pub set_by: Option<usize>,
}

/// The length of the result: `wanted` if given, or else that of the inputs not of length 1.
pub fn common_length(inputs: &[Operand], wanted: Option<usize>) -> Result<usize, Misfit> {
    let first = inputs.iter().position(|input| input.len() != 1);
    let set_by = first.filter(|_| wanted.is_none());
    let wanted = set_by.map_or(wanted.unwrap_or(1), |position| inputs[position].len());
    let fits = |input: &Operand| input.len() == 1 || input.len() == wanted;
    match inputs.iter().position(|input| !fits(input)) {
        None => Ok(wanted),
        Some(position) => Err(Misfit {
            position,
            wanted,
            set_by,
        }),
    }
}
