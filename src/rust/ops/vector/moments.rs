//! The sums behind a variance, a covariance or a weighted mean, always in double.

use super::node::Vector;
use super::{build, evaluate};
use crate::element::Type::Double;
use crate::error::Result;
use crate::ops::reduce::{Reduced, Statistic};
use std::rc::Rc;

const MOST_PASSES: usize = 3;

/// Of one vector or two: how many values each of their sums has, and the sums of the squares of their
/// deviations, and of the deviations' products.
pub struct Moments {
    pub present: usize,
    pub squares: Vec<f64>,
    pub product: f64,
}

/// What is added up for one or two vectors of one length: each one's deviations from its centre, then
/// the squares of those, and for two their products.
pub fn terms(vectors: &[Rc<Vector>], centres: &[f64]) -> Result<Vec<Rc<Vector>>> {
    let combine = |operator: &str, a: &Rc<Vector>, b: &Rc<Vector>| {
        build::apply(operator, &[a.clone(), b.clone()], Double, a.len)
    };
    let mut terms = Vec::new();
    for (x, &centre) in vectors.iter().zip(centres) {
        terms.push(combine(
            "-",
            x,
            &Vector::constant(&x.device, Double, x.len, centre),
        )?);
    }
    let pairs: &[_] = match vectors.len() {
        1 => &[(0, 0)],
        _ => &[(0, 0), (1, 1), (0, 1)],
    };
    for &(a, b) in pairs {
        terms.push(combine("*", &terms[a], &terms[b])?);
    }
    Ok(terms)
}

/// One pass about zero does, unless that has lost four bits to cancellation. `about_zero` has its sums,
/// if it has been made.
pub fn centred(vectors: &[Rc<Vector>], mut about_zero: Option<&[Reduced]>) -> Result<Moments> {
    let (count, mut centres, mut passes) = (vectors.len(), [0.0; 2], 0);
    loop {
        let made;
        let found = match about_zero.take() {
            Some(found) => found,
            None => {
                let terms = terms(vectors, &centres)?;
                made = evaluate::reduce(&terms, &[Statistic::Sum; 5][..terms.len()])?;
                &made
            }
        };
        let present = found.iter().map(|sum| sum.present).min().unwrap_or(0);
        let sum = |place: usize| found[place].values[0];
        let mean = |place| sum(place) / present as f64;
        let squares = Vec::from_iter((0..count).map(|k| sum(count + k) - sum(k) * mean(k)));
        let is_exact = (0..count).all(|k| sum(count + k) <= 16.0 * squares[k]);
        let has_gaps = found.iter().any(|sum| sum.present != present);
        passes += 1;
        if is_exact || has_gaps || passes == MOST_PASSES || !(0..count).all(|k| mean(k).is_finite())
        {
            let product = sum(found.len() - 1) - sum(0) * mean(count - 1);
            return Ok(Moments {
                present,
                squares,
                product,
            });
        }
        (0..count).for_each(|k| centres[k] += mean(k));
    }
}

/// What is added up for doubles and their weights. As in R, a value whose weight is zero does not
/// count, even if it is missing.
pub fn weighted_terms(x: &Rc<Vector>, weights: &Rc<Vector>) -> Result<[Rc<Vector>; 2]> {
    let apply = |name, operands: &[Rc<Vector>]| build::apply(name, operands, Double, x.len);
    let zero = Vector::constant(&x.device, Double, x.len, 0.0);
    let counts = apply("!=", &[weights.clone(), zero.clone()])?;
    let products = apply("*", &[x.clone(), weights.clone()])?;
    Ok([apply("ifelse", &[counts, products, zero])?, weights.clone()])
}
