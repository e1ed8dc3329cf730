//! Reading the arguments of a usual call, which `usual_call.rs` explains.

use super::value::Value;
use super::vector_attributes::has_own_class;
use crate::error::Result;
use crate::runtime::work::operand::ShortList;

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
