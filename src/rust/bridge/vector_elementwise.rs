//! The one way in which an elementwise function is noted, with R's recycling and attributes.

use super::device_vector::{Operands, with_attributes};
use super::holder::Holder;
use super::r;
use super::respond::{Fresh, respond, respond_fresh};
use super::settings;
use super::value::Value;
use super::vector_attributes::{Keeps, extents, has_own_class};
use crate::error::Result;
use crate::lock;
use crate::ops::vector::build;
use crate::ops::vector::function::{self, Function};
use crate::runtime::work::operand::ShortList;
use extendr_api::{Robj, SEXP, extendr, extendr_module};
use std::ffi::CString;

const ARITHMETIC: [&str; 7] = ["+", "-", "*", "/", "^", "%%", "%/%"];

/// The families of R's elementwise functions, which differ in what they take and keep.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    /// cur's own use of a function, on the elements alone.
    Elements,
    Operator,
    Math,
    /// `is.na()` and its kin.
    Test,
    /// `pmin()` and `pmax()`.
    Extreme,
    /// `ifelse()`, whose result is as long as its first operand, whatever the others are.
    Choice,
}

impl Family {
    fn read(name: Value) -> Result<Self> {
        use Family::{Choice, Elements, Extreme, Math, Operator, Test};
        let names = ["elements", "operator", "math", "test", "extreme", "choice"];
        Ok([Elements, Operator, Math, Test, Extreme, Choice][name.choice("family", &names, 0)?])
    }

    fn length(self, lengths: impl Iterator<Item = usize> + Clone) -> usize {
        match self {
            _ if lengths.clone().any(|len| len == 0) => 0,
            Self::Choice => lengths.take(1).sum(),
            _ => lengths.max().unwrap_or(0),
        }
    }

    fn keeps(self, name: &str, operands: &[Value], keeps_type: bool) -> Keeps {
        match self {
            Self::Elements => Keeps::Nothing,
            Self::Operator if operands.len() == 1 && keeps_type => Keeps::AllOfFirst,
            Self::Operator if operands.len() == 2 && ARITHMETIC.contains(&name) => {
                Keeps::LayoutAndOthers
            }
            Self::Operator | Self::Test => Keeps::Layout,
            Self::Math => Keeps::AllOfLongest,
            Self::Extreme | Self::Choice => Keeps::AllOfFirst,
        }
    }

    /// Why R must see to these operands: it would refuse them, warn, or follow special rules.
    fn objection(self, operands: &[Value], len: usize) -> Option<&'static str> {
        let any = |test: &dyn Fn(Value) -> bool| operands.iter().copied().any(test);
        let arrays = || operands.iter().copied().filter(|x| !x.dim().is_null());
        let is_operator = self == Self::Operator;
        let first = operands[0];
        Some(
            if any(&|x| !(x.is_plain_numbers() || x.is_pointer() && self == Self::Elements)) {
                "an argument is not logicals, integers or doubles"
            } else if self == Self::Elements {
                return None;
            } else if !any(&|x| x.device_vector().is_some()) {
                "no argument is on the device"
            } else if any(&|x| x.len() == 0) {
                "an argument is empty"
            } else if self != Self::Choice && any(&|x| !len.is_multiple_of(x.len())) {
                "the longer length is not a multiple of the shorter"
            } else if is_operator && any(&|x| !x.attribute(c"tsp").is_null()) {
                "an operand is a time series"
            } else if is_operator && arrays().any(|x| x.len() != len) {
                "an array is recycled"
            } else if is_operator && arrays().count() == 2 && extents(first) != extents(operands[1])
            {
                "the arrays do not conform"
            } else if is_operator && operands.len() == 1 && first.dim().len() == 1 {
                "the operand is an array of one dimension"
            } else if self == Self::Extreme
                && first.len() < len
                && first.attribute_count() > usize::from(!first.class().is_null())
            {
                "the first argument is recycled, and has attributes"
            } else if (self == Self::Extreme || is_operator && operands.len() == 1)
                && first.dim().len() > 1
                && !first.names().is_null()
            {
                "the first argument is an array with names"
            } else {
                return None;
            },
        )
    }
}

/// The device vector, or else text that says why the call is for R.
fn note(name: &str, operands: Value, family: Family) -> Result<Fresh> {
    let given: ShortList<_> = operands.items().collect();
    if let Some(reason) = family.objection(&given, family.length(given.iter().map(|x| x.len()))) {
        let text = CString::new(reason).expect("it has no NUL");
        // SAFETY: it is a C string.
        return Ok(Fresh(unsafe { r::Rf_mkString(text.as_ptr()) }));
    }
    settings::refresh()?;
    let Operands { vectors, real } = Operands::read(given.iter().copied())?;
    let result = build::apply(
        name,
        &vectors,
        real,
        family.length(vectors.iter().map(|x| x.len)),
    )?;
    let keeps = family.keeps(
        name,
        &given,
        result.ty.values_as() == vectors[0].ty.values_as(),
    );
    Ok(with_attributes(result, |result| {
        keeps.apply(result, &given)
    }))
}

/// An operator with a device vector among its operands. NULL unless R would use no other method.
pub fn operator(name: Value, operands: Value) -> Result<Fresh> {
    let none = Fresh(Value::null().sexp());
    if operands.items().any(has_own_class) {
        return Ok(none);
    }
    let result = note(name.text("name")?, operands, Family::Operator)?;
    // SAFETY: to look at it allocates nothing.
    Ok(if unsafe { Value::from_sexp(result.0) }.is_numbers() {
        result
    } else {
        none
    })
}

/// As `note`. extendr does not bind it, as that would add a tenth to the cost of noting a function.
///
/// # Safety
/// Only for R to call.
#[cfg_attr(not(test), unsafe(no_mangle))]
pub unsafe extern "C" fn cur_vector_elementwise(name: SEXP, operands: SEXP, family: SEXP) -> SEXP {
    // SAFETY: R protects the arguments of a call.
    let [name, operands, family] = [name, operands, family].map(|x| unsafe { Value::from_sexp(x) });
    respond_fresh(|| note(name.text("name")?, operands, Family::read(family)?))
}

/// If `x` is pending work that can warn, the name of its function. With `allow`, it then does.
///
/// # Safety
/// Only for R to call.
#[cfg_attr(not(test), unsafe(no_mangle))]
pub unsafe extern "C" fn cur_vector_warner(x: SEXP, allow: SEXP) -> SEXP {
    let [x, allow] = [x, allow].map(|x| unsafe { Value::from_sexp(x) });
    // Not through `respond`, as that would give it whatever is waiting to be reported.
    let name = {
        let _lock = lock::hold();
        let vector = Holder::of(x).map(Holder::last_value);
        if allow.flag("allow").unwrap_or(false) {
            vector.iter().for_each(|vector| vector.allow_warning());
        }
        vector.and_then(|vector| CString::new(vector.warner()?.stem()).ok())
    };
    unsafe { name.map_or(r::R_NilValue, |name| r::Rf_mkString(name.as_ptr())) }
}

/// R's answer to the request for a function. `types` is a list, with those of its operands.
#[extendr]
fn function_keep(name: Value, types: Value, description: Value) -> Robj {
    respond(|| {
        let text = |field| description.field(field).text(field).map(String::from);
        let described = Function {
            name: name.text("name")?.into(),
            code: text("code")?,
            header: text("header")?,
            warning: text("warning")?,
            result: description.field("type").element_type("type")?,
        };
        let types = types.items().map(|ty| ty.element_type("type"));
        function::keep(described, types.collect::<Result<_>>()?);
        Ok(())
    })
}

extendr_module! {
    mod vector_elementwise;
    fn function_keep;
}
