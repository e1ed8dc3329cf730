//! The usual calls of `sum()`, `mean()`, `sd()` and their kin: those of doubles on the device. Any
//! number of them that have one length take one pass.

use super::arguments::{UsualCall, as_flag, is_operand, is_resident};
use super::device_vector::{Operands, required};
use super::r;
use super::respond::{Fresh, respond_raw};
use super::settings;
use super::value::Value;
use super::vector_attributes::extents;
use crate::element::{NA_DOUBLE, Type};
use crate::error::Result;
use crate::ops::reduce::{Reduced, Statistic};
use crate::ops::vector::node::Vector;
use crate::ops::vector::{build, evaluate, moments};
use extendr_api::{List, Robj, SEXP};
use std::rc::Rc;

/// One call: a statistic of each of some terms, and how R's answer follows from those.
struct Question<'a> {
    name: &'a str,
    x: Rc<Vector>,
    terms: Vec<Rc<Vector>>,
    statistic: Statistic,
    na_rm: bool,
}

fn is_double(x: Value) -> bool {
    x.storage().is_some_and(|(_, ty)| ty == Type::Double)
}

impl<'a> Question<'a> {
    fn of(call: &UsualCall<'a>) -> Option<Result<Self>> {
        let name = call.name;
        let statistic = match name {
            "weighted.mean" => return Self::weighted(call),
            "sum" | "sd" | "var" => Statistic::Sum,
            "mean" => Statistic::Mean,
            "min" | "max" => Statistic::Range,
            _ => return None,
        };
        let (x, na_rm) = match (call.dots(), name) {
            (Some((dots, na_rm)), _) if dots.len() == 1 => (dots[0], na_rm),
            (None, "sd" | "var") => {
                let [x, na_rm] = call.matched_to(["x", "na.rm"])?;
                let is_named = call.arguments().all(|(name, _)| !name.is_empty());
                (x.filter(|_| is_named)?, na_rm.map_or(Some(false), as_flag)?)
            }
            _ => return None,
        };
        let is_spread = matches!(name, "sd" | "var");
        let ask = || {
            let x = required(x)?;
            let terms = match is_spread {
                true => moments::terms(std::slice::from_ref(&x), &[0.0])?,
                false => vec![x.clone()],
            };
            Ok(Self {
                name,
                x,
                terms,
                statistic,
                na_rm,
            })
        };
        (is_resident(x) && is_double(x) && (name != "var" || x.dim().is_null())).then(ask)
    }

    fn weighted(call: &UsualCall<'a>) -> Option<Result<Self>> {
        let [x, weights] = call.matched_to(["x", "w"])?;
        let both = [x?, weights?];
        let [a, b] = both.map(extents);
        let is_paired = both[0].len() == both[1].len() && (a == b || a.is_empty() || b.is_empty());
        let ask = || {
            let vectors = Operands::read(both.into_iter())?.vectors;
            let [x, weights] = [0, 1].map(|side| build::cast(&vectors[side], Type::Double));
            let (x, statistic) = (x?, Statistic::Sum);
            let terms = moments::weighted_terms(&x, &weights?)?.into();
            Ok(Self {
                name: call.name,
                x,
                terms,
                statistic,
                na_rm: false,
            })
        };
        let has = |test: fn(Value) -> bool| both.into_iter().any(test);
        (is_paired && !has(|x| !is_operand(x)) && has(is_resident) && has(is_double)).then(ask)
    }

    /// `None` where R has more to say, or rules of its own.
    fn answer(&self, found: &[Reduced]) -> Result<Option<f64>> {
        let (first, is_whole) = (&found[0], self.na_rm || !found[0].saw_missing);
        Ok(match self.name {
            "weighted.mean" => is_whole.then(|| first.values[0] / found[1].values[0]),
            "sd" | "var" if !is_whole => Some(NA_DOUBLE),
            "sd" | "var" => {
                let moments = moments::centred(std::slice::from_ref(&self.x), Some(found))?;
                let variance = moments.product / (moments.present as f64 - 1.0);
                let is_ordinary = moments.present > 1 && (0.0..f64::INFINITY).contains(&variance);
                is_ordinary.then(|| {
                    if self.name == "sd" {
                        variance.sqrt()
                    } else {
                        variance
                    }
                })
            }
            _ if !is_whole => Some(if first.saw_na { NA_DOUBLE } else { f64::NAN }),
            _ => (first.present > 0).then(|| first.values[usize::from(self.name == "max")]),
        })
    }
}

fn answers(questions: &[Question]) -> Result<Vec<Option<f64>>> {
    let wanted = questions
        .iter()
        .flat_map(|it| it.terms.iter().map(|term| (term.clone(), it.statistic)));
    let found = evaluate::reduce_each(&Vec::from_iter(wanted))?;
    let mut rest = &found[..];
    let answer = |question: &Question| {
        question.answer(
            rest.split_off(..question.terms.len())
                .expect("each was found"),
        )
    };
    questions.iter().map(answer).collect()
}

pub fn call(call: &UsualCall) -> Option<Result<Fresh>> {
    let answer = Question::of(call)?.and_then(|question| Ok(answers(&[question])?[0]));
    // SAFETY: it goes to R at once.
    answer
        .map(|it| it.map(|number| Fresh(unsafe { r::Rf_ScalarReal(number) })))
        .transpose()
}

/// For a list of calls, each NULL or a list of the arguments of `cur_usual_call`: a number or NULL for each.
///
/// # Safety
/// Only for R to call.
#[cfg_attr(not(test), unsafe(no_mangle))]
pub unsafe extern "C" fn cur_usual_reductions(calls: SEXP) -> SEXP {
    // SAFETY: R protects the arguments of a call.
    let calls = unsafe { Value::from_sexp(calls) };
    respond_raw(|| {
        settings::refresh()?;
        let (mut questions, mut places) = (Vec::new(), Vec::new());
        for (place, parts) in calls.items().enumerate().filter(|(_, it)| !it.is_null()) {
            let parts = Vec::from_iter(parts.items());
            if let Some(question) = Question::of(&UsualCall::new(parts[0], parts[1], parts[2])?) {
                questions.push(question?);
                places.push(place);
            }
        }
        let mut values = vec![Robj::default(); calls.len()];
        for (place, answer) in places.into_iter().zip(answers(&questions)?) {
            values[place] = answer.map(Robj::from).unwrap_or_default();
        }
        Ok(Some(List::from_values(values)))
    })
}
