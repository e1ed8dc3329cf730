//! The sums behind a variance, a covariance or a weighted mean, in one pass, and always in double.

use super::node::Vector;
use super::{build, evaluate};
use crate::element::Type::Double;
use crate::error::Result;
use crate::ops::reduce::{Reduced, Statistic};
use std::rc::Rc;

/// For one or two vectors of one length, each with a centre: the sum of each one's deviations, then
/// of each one's squared deviations, and for two the sum of the deviations' products.
pub fn about(vectors: &[(Rc<Vector>, f64)]) -> Result<Vec<Reduced>> {
    let combine = |operator: &str, a: &Rc<Vector>, b: &Rc<Vector>| {
        build::apply(operator, &[a.clone(), b.clone()], Double, a.len)
    };
    let mut terms = Vec::new();
    for (x, centre) in vectors {
        let centre = Vector::constant(&x.device, Double, x.len, *centre);
        terms.push(combine("-", x, &centre)?);
    }
    let pairs: &[_] = match vectors.len() {
        1 => &[(0, 0)],
        _ => &[(0, 0), (1, 1), (0, 1)],
    };
    for &(a, b) in pairs {
        terms.push(combine("*", &terms[a], &terms[b])?);
    }
    evaluate::reduce(&terms, Statistic::Sum)
}

/// For doubles and their weights: the sum of their products, and that of the weights. As in R, a
/// value whose weight is zero does not count, even if it is missing.
pub fn weighted(x: &Rc<Vector>, weights: &Rc<Vector>) -> Result<Vec<Reduced>> {
    let apply = |name, operands: &[Rc<Vector>]| build::apply(name, operands, Double, x.len);
    let zero = Vector::constant(&x.device, Double, x.len, 0.0);
    let counts = apply("!=", &[weights.clone(), zero.clone()])?;
    let products = apply("*", &[x.clone(), weights.clone()])?;
    let products = apply("ifelse", &[counts, products, zero])?;
    evaluate::reduce(&[products, weights.clone()], Statistic::Sum)
}
