//! The usual calls of the commonest rows, made with no R code. R's share of a call would otherwise be
//! several times that of a short kernel.
//!
//! A row names its `native` kind. Each kind gives `None` for any call that has more to it than plain
//! numbers and settings, and the row's implementation in R then sees to that.

use super::respond::{Fresh, respond_fresh};
use super::value::Value;
use super::vector_attributes::has_own_class;
use super::{settings, vector_bind, vector_elementwise, vector_evaluate, vector_product};
use super::{vector_groups, vector_range, vector_shape, vector_summary};
use crate::error::Result;
use crate::runtime::work::operand::ShortList;
use extendr_api::SEXP;

/// A call of one of R's functions, whose arguments have been evaluated.
pub struct UsualCall<'a> {
    pub name: &'a str,
    pub kind: &'a str,
    /// The kind, and then the function's parameters.
    row: Value<'a>,
    arguments: Value<'a>,
}

impl<'a> UsualCall<'a> {
    pub fn new(name: Value<'a>, arguments: Value<'a>, row: Value<'a>) -> Result<Self> {
        let (name, kind) = (name.text("name")?, row.text_at(0).unwrap_or_default());
        Ok(Self {
            name,
            kind,
            row,
            arguments,
        })
    }

    /// Each argument, after its name or "".
    pub fn arguments(&self) -> impl Iterator<Item = (&'a str, Value<'a>)> + Clone + use<'a> {
        let names = self.names();
        let named = move |(place, x)| (names.text_at(place).unwrap_or_default(), x);
        self.arguments.items().enumerate().map(named)
    }

    pub fn names(&self) -> Value<'a> {
        self.arguments.names()
    }

    pub fn parameters(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let row = self.row;
        (1..row.len()).filter_map(move |place| row.text_at(place))
    }

    /// The argument for each of these parameters, by its whole name or else by its place. `None` if
    /// any is left over, or has a class of its own.
    pub fn matched<'b>(
        &self,
        parameters: impl Iterator<Item = &'b str> + Clone,
    ) -> Option<ShortList<Option<Value<'a>>>> {
        let mut found: ShortList<_> = parameters.clone().map(|_| None).collect();
        for (name, x) in self.arguments().filter(|(name, _)| !name.is_empty()) {
            let place = parameters.clone().position(|its| its == name)?;
            found[place].replace(x).is_none().then_some(())?;
        }
        for (_, x) in self.arguments().filter(|(name, _)| name.is_empty()) {
            *found.iter_mut().find(|place| place.is_none())? = Some(x);
        }
        (!found.iter().flatten().any(|&x| has_own_class(x))).then_some(found)
    }

    pub fn matched_to<const N: usize>(
        &self,
        parameters: [&str; N],
    ) -> Option<[Option<Value<'a>>; N]> {
        self.matched(parameters.into_iter())?[..].try_into().ok()
    }

    /// The same for a function of `...`: its unnamed arguments, and whether `na.rm` is TRUE.
    pub fn dots(&self) -> Option<(ShortList<Value<'a>>, bool)> {
        let mut named = self.arguments().filter(|(name, _)| !name.is_empty());
        let na_rm = match (named.next(), named.next()) {
            (None, _) => false,
            (Some(("na.rm", flag)), None) => as_flag(flag)?,
            _ => return None,
        };
        let dots = self.arguments().filter(|(name, _)| name.is_empty());
        let dots: ShortList<_> = dots.map(|(_, x)| x).collect();
        (!dots.iter().any(|&x| has_own_class(x))).then_some((dots, na_rm))
    }

    fn make(&self) -> Result<Option<Fresh>> {
        settings::refresh()?;
        let made = match self.kind {
            "range" => vector_range::call(self),
            "bind" => vector_bind::call(self),
            "shape" => vector_shape::call(self),
            "reduction" => vector_summary::call(self),
            "groups" => vector_groups::call(self),
            "margin" => vector_evaluate::margin_call(self),
            "product" => vector_product::call(self),
            _ => vector_elementwise::call(self),
        };
        made.transpose()
    }
}

pub fn as_flag(x: Value) -> Option<bool> {
    x.flag("")
        .ok()
        .filter(|_| x.class().is_null() && x.device_vector().is_none())
}

/// Whether it is numbers that have elements, and no class of their own.
pub fn is_operand(x: Value) -> bool {
    x.is_plain_numbers() && x.len() > 0 && !has_own_class(x)
}

/// Whether it is that on the device.
pub fn is_resident(x: Value) -> bool {
    is_operand(x) && x.device_vector().is_some()
}

/// The value of the call, or NULL if it is not usual. `row` is as in `native_rows` in R/op-0-table.R.
///
/// # Safety
/// Only for R to call.
#[cfg_attr(not(test), unsafe(no_mangle))]
pub unsafe extern "C" fn cur_usual_call(name: SEXP, arguments: SEXP, row: SEXP) -> SEXP {
    // SAFETY: R protects the arguments of a call.
    let [name, arguments, row] = [name, arguments, row].map(|x| unsafe { Value::from_sexp(x) });
    respond_fresh(|| {
        let made = UsualCall::new(name, arguments, row)?.make()?;
        Ok(made.unwrap_or(Fresh(Value::null().sexp())))
    })
}
