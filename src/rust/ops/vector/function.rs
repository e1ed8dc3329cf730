//! The functions of numbers that a fused kernel can apply.
//!
//! They have one table, R/core-builtins.R, which the translator of `cuda_function()` reads too. The
//! first time that a function meets operands of some types, R is asked for that row.

use crate::element::Type;
use crate::error::{Error, Kind, Result};
use crate::lock::Locked;
use crate::runtime::work::operand::ShortList;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// One of R's functions, for operands of certain types.
pub struct Function {
    /// Its name in R, or a call with a dot for each operand, such as `dnorm(., log = TRUE)`.
    pub name: String,
    /// A C++ expression, in which `{0}` stands for the first operand.
    pub code: String,
    /// The file in `<cur/r/>` that it needs.
    pub header: String,
    /// `Logical`, `Int`, or `Double` for a real of any precision.
    pub result: Type,
    /// What R says if the result is missing and no operand is. Empty if it says nothing.
    pub warning: String,
    /// `None` if the interpreter lacks it.
    pub operation: Option<Operation>,
}

/// A line of `src/kernels/operations.cuh`, with what it is applied to.
pub struct Operation {
    pub number: u8,
    pub inputs: Vec<Input>,
}

#[derive(Clone, Copy)]
pub enum Input {
    Operand(usize),
    Literal(f64),
}

impl Operation {
    pub fn find(name: &str, inputs: Vec<Input>) -> Option<Self> {
        let sought = format!(", \"{name}\", {}, ", inputs.len());
        let mut lines = include_str!("../../../kernels/operations.cuh").lines();
        let (start, _) = lines.find_map(|line| line.split_once(&sought))?;
        let number = start.strip_prefix("  X(")?.parse().ok()?;
        Some(Self { number, inputs })
    }
}

/// Each is made once, and is never dropped.
impl Hash for Function {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self, hasher);
    }
}

impl Function {
    /// Its name without any arguments.
    pub fn stem(&self) -> &str {
        self.name.split('(').next().unwrap_or_default()
    }
}

type Overloads = Vec<(ShortList<Type>, Rc<Function>)>;

static KNOWN: Locked<RefCell<FxHashMap<String, Overloads>>> = Locked::new();

/// The function, or else the request for it: its name, and then a line for each operand's type.
pub fn find(name: &str, operands: impl Iterator<Item = Type>) -> Result<Rc<Function>> {
    let types: ShortList<_> = operands.map(Type::values_as).collect();
    let known = KNOWN.borrow();
    let mut overloads = known.get(name).into_iter().flatten();
    let found = overloads.find(|(its, _)| *its == types);
    found.map(|(_, function)| function.clone()).ok_or_else(|| {
        let lines = types.iter().map(|ty| ty.name());
        Error::new(
            Kind::FunctionWanted,
            Vec::from_iter([name].into_iter().chain(lines)).join("\n"),
        )
    })
}

pub fn keep(function: Function, operands: ShortList<Type>) {
    let mut known = KNOWN.borrow_mut();
    let overloads = known.entry(function.name.clone()).or_default();
    overloads.push((operands, Rc::new(function)));
}
