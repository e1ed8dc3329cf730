//! The one way in which an elementwise function is noted, with R's recycling and attributes.

use super::arguments::{UsualCall, as_flag};
use super::device_vector::{Operands, with_attributes};
use super::holder::Holder;
use super::r;
use super::respond::{Fresh, respond, respond_fresh};
use super::settings;
use super::value::Value;
use super::vector_attributes::{Keeps, extents, has_own_class, is_bare};
use crate::error::Result;
use crate::lock;
use crate::ops::vector::build;
use crate::ops::vector::function::{self, Function, Input, Operation};
use crate::runtime::work::operand::ShortList;
use extendr_api::{Robj, SEXP, extendr, extendr_module};
use std::borrow::Cow;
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

    fn objection_to(self, given: &[Value]) -> Option<&'static str> {
        self.objection(given, self.length(given.iter().map(|x| x.len())))
    }
}

/// The device vector, or else text that says why the call is for R.
fn note_or_object(name: &str, operands: Value, family: Family) -> Result<Fresh> {
    let given: ShortList<_> = operands.items().collect();
    if let Some(reason) = family.objection_to(&given) {
        let text = CString::new(reason).expect("it has no NUL");
        // SAFETY: it is a C string.
        return Ok(Fresh(unsafe { r::Rf_mkString(text.as_ptr()) }));
    }
    settings::refresh()?;
    note(name, &given, family, false)
}

/// `is_quiet` if the operands can give no cause for a warning.
fn note(name: &str, given: &[Value], family: Family, is_quiet: bool) -> Result<Fresh> {
    let Operands { vectors, real } = Operands::read(given.iter().copied())?;
    let result = build::apply(
        name,
        &vectors,
        real,
        family.length(vectors.iter().map(|x| x.len)),
    )?;
    if is_quiet {
        result.settle_warning(false);
    }
    let keeps = family.keeps(
        name,
        given,
        result.ty.values_as() == vectors[0].ty.values_as(),
    );
    Ok(with_attributes(result, |result| keeps.apply(result, given)))
}

/// The usage and the operands of a function such as `dnorm()`, and whether it is known to be quiet.
fn builtin_usage<'a>(call: &UsualCall<'a>) -> Option<(String, ShortList<Value<'a>>, bool)> {
    let (mut usage, mut operands) = (format!("{}(", call.name), ShortList::new());
    // With one finite location and one positive scale, these give a number for every number.
    let mut is_quiet = ["dnorm", "pnorm", "dlogis", "plogis"].contains(&call.name);
    let given = call.parameters().zip(call.matched(call.parameters())?);
    for (parameter, x) in given.filter_map(|(parameter, x)| Some((parameter, x?))) {
        let word = if ["log", "lower.tail", "log.p"].contains(&parameter) {
            ["FALSE", "TRUE"][usize::from(as_flag(x)?)]
        } else {
            let number = x.device_vector().is_none().then(|| x.as_number()).flatten();
            let is_free = ["mean", "location"].contains(&parameter);
            let is_usual = number.is_some_and(|it| it.abs() < 1e30 && (is_free || it > 1e-30));
            is_quiet &= is_usual || operands.is_empty();
            // What it gives at the ends depends on the version of R.
            (is_usual || operands.is_empty() || call.name != "pbeta").then_some(())?;
            operands.push(x);
            "."
        };
        usage.extend([parameter, "=", word, ","]);
    }
    usage.pop();
    usage.push(')');
    // Only R's row can tell whether a new one makes sense.
    let types = operands.iter().map(|x| Some(x.storage()?.1));
    function::find(&usage, types.collect::<Option<ShortList<_>>>()?.into_iter()).ok()?;
    Some((usage, operands, is_quiet))
}

fn is_in_order(call: &UsualCall) -> bool {
    let is_in_place = |(place, (name, _)): (usize, (&str, Value))| {
        name.is_empty() || (name == "x") == (place == 0)
    };
    call.arguments().enumerate().all(is_in_place)
}

pub fn call(call: &UsualCall) -> Option<Result<Fresh>> {
    let plain = |parameters: &[&str]| {
        let given = call.matched(parameters.iter().copied())?;
        let count = given.iter().flatten().count();
        given[..count]
            .iter()
            .copied()
            .collect::<Option<ShortList<_>>>()
    };
    let (mut name, mut is_quiet) = (Cow::Borrowed(call.name), false);
    let (family, operands) = match (call.kind, call.name) {
        ("operator", _) => {
            let (operands, _) = call
                .dots()
                .filter(|(all, _)| all.len() == call.arguments().count())?;
            let counts = match call.name {
                "!" => 1..=1,
                "+" | "-" => 1..=2,
                _ => 2..=2,
            };
            (
                Family::Operator,
                Some(operands).filter(|all| counts.contains(&all.len()))?,
            )
        }
        // On its way to a method, R may sort the values and leave their names behind.
        ("math", _) if !is_in_order(call) => return None,
        ("math", "round" | "signif") => (Family::Math, plain(&["x", "digits"])?),
        ("math", "log") => (Family::Math, plain(&["x", "base"])?),
        ("math", _) => (Family::Math, plain(&["x"])?),
        ("test", _) => (Family::Test, plain(&["x"])?),
        ("choice", _) => (
            Family::Choice,
            plain(&["test", "yes", "no"]).filter(|all| all.len() == 3)?,
        ),
        ("extreme", _) => {
            let (operands, na_rm) = call.dots().filter(|(all, _)| all.len() == 2)?;
            name = format!(
                "{name}(.,.,na.rm={})",
                ["FALSE", "TRUE"][usize::from(na_rm)]
            )
            .into();
            (Family::Extreme, operands)
        }
        _ => {
            let (usage, operands, is_known_quiet) = builtin_usage(call)?;
            (name, is_quiet) = (usage.into(), is_known_quiet);
            let is_bitwise = call.name.starts_with("bitw");
            // Those keep no attributes.
            (!is_bitwise || operands.iter().all(|&x| is_bare(x) && x.dim().is_null()))
                .then_some(())?;
            (Family::Math, operands)
        }
    };
    let is_usual = !operands.is_empty() && family.objection_to(&operands).is_none();
    is_usual.then(|| note(&name, &operands, family, is_quiet))
}

/// An operator with a device vector among its operands. NULL unless R would use no other method.
pub fn operator(name: Value, operands: Value) -> Result<Fresh> {
    let none = Fresh(Value::null().sexp());
    if operands.items().any(has_own_class) {
        return Ok(none);
    }
    let result = note_or_object(name.text("name")?, operands, Family::Operator)?;
    // SAFETY: to look at it allocates nothing.
    Ok(if unsafe { Value::from_sexp(result.0) }.is_numbers() {
        result
    } else {
        none
    })
}

/// As `note_or_object`. extendr does not bind it, as that would add a tenth to the cost of noting a function.
///
/// # Safety
/// Only for R to call.
pub unsafe extern "C" fn vector_elementwise(name: SEXP, operands: SEXP, family: SEXP) -> SEXP {
    // SAFETY: R protects the arguments of a call.
    let [name, operands, family] = [name, operands, family].map(|x| unsafe { Value::from_sexp(x) });
    respond_fresh(|| note_or_object(name.text("name")?, operands, Family::read(family)?))
}

/// If `x` is pending work that can warn, the name of its function. Unless `allow` is NULL, that says
/// for good whether it does.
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
        if let (Some(vector), Some(allow)) = (&vector, allow.given()) {
            vector.settle_warning(allow.flag("allow").unwrap_or(false));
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
        let (places, literals) = (description.field("places"), description.field("literals"));
        let (places, literals) = (places.source("places")?, literals.source("literals")?);
        let input = |at| match places.get(at) as usize {
            0 => Input::Literal(literals.get(at)),
            place => Input::Operand(place - 1),
        };
        let inputs = (0..places.len).map(input).collect();
        let described = Function {
            operation: Operation::find(&text("operation")?, inputs),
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
