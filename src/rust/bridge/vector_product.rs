//! `%*%`, `crossprod()` and `tcrossprod()` of device vectors. Their arguments are read here and not
//! in R, whose checks would take a third as long as the product of a large matrix and a vector.

use super::arguments::{UsualCall, is_operand, is_resident};
use super::device_vector::{Operands, required, to_r, with_attributes};
use super::holder::Holder;
use super::respond::{Fresh, respond};
use super::settings;
use super::value::Value;
use super::vector_attributes::{has_own_class, labels_along, set_extents, set_labels};
use crate::element::Type;
use crate::error::{Error, Result};
use crate::ops::matrix::Shape;
use crate::ops::vector::node::Vector;
use crate::ops::vector::product::{self, Side};
use extendr_api::{Robj, extendr, extendr_module, list};
use std::rc::Rc;

/// The most rows or columns that a matrix of R's can have, and the most elements.
const MOST_EXTENT: usize = i32::MAX as usize;
const MOST_ELEMENTS: usize = 1 << 52;

/// An argument, with its extents as a factor: after any transposing.
#[derive(Clone, Copy)]
enum Form {
    Matrix(usize, usize),
    /// Any other array counts as a vector too.
    Vector(usize),
}

impl Form {
    /// `None` unless `x` is logicals, integers or doubles with no class of their own.
    fn of(x: Value, is_transposed: bool) -> Option<Self> {
        (x.is_numbers() && !has_own_class(x)).then(|| match x.dim().source("dim") {
            Ok(dim) if dim.len == 2 => {
                let extent = |axis: bool| dim.get(usize::from(axis != is_transposed)) as usize;
                Self::Matrix(extent(false), extent(true))
            }
            _ => Self::Vector(x.len()),
        })
    }
}

/// R makes a row or a column of a vector, by rules that differ among the three functions. `None` if
/// the arguments do not conform.
fn conform(x: Form, y: Form, [turns_x, turns_y]: [bool; 2]) -> Option<Shape> {
    use Form::{Matrix, Vector};
    let (rows, depth) = match (x, y) {
        (Matrix(rows, depth), _) => (rows, depth),
        (Vector(len), Vector(_)) if turns_y => (len, 1),
        (Vector(len), Matrix(1, _)) if !turns_x => (len, 1),
        (Vector(len), _) => (1, len),
    };
    let (y_rows, columns) = match y {
        Matrix(rows, columns) => (rows, columns),
        Vector(len) if turns_y && rows == 1 && matches!(x, Matrix(..)) => (len, 1),
        Vector(len) if turns_y || depth == 1 => (1, len),
        Vector(len) => (len, 1),
    };
    (depth == y_rows).then_some(Shape {
        rows,
        depth,
        columns,
    })
}

fn check_size(Shape { rows, columns, .. }: Shape) -> Result<()> {
    if rows.max(columns) <= MOST_EXTENT && rows * columns <= MOST_ELEMENTS {
        return Ok(());
    }
    Err(Error::argument(format!(
        "The product would be {rows} by {columns}, but a matrix has at most 2^31 - 1 rows or \
         columns, and 2^52 elements. Compute it in parts."
    )))
}

fn multiply(
    both: [Value; 2],
    turns: [bool; 2],
    shape: Shape,
    cublas: Option<&str>,
) -> Result<Rc<Vector>> {
    let operands = Operands::read(both.into_iter())?;
    let sides = [0, 1].map(|side| Side {
        vector: operands.vectors[side].clone(),
        is_transposed: turns[side],
    });
    product::multiply(&sides, shape, operands.real, cublas)
}

/// The usual product has no labels and no floats, needs no library, and is neither tiny nor one number.
pub fn call(call: &UsualCall) -> Option<Result<Fresh>> {
    let turns = [call.name == "crossprod", call.name == "tcrossprod"];
    let [x, y] = call.matched_to(["x", "y"])?;
    let both = [x?, y.or(x.filter(|_| call.name != "%*%"))?];
    let shape = conform(
        Form::of(both[0], turns[0])?,
        Form::of(both[1], turns[1])?,
        turns,
    )?;
    let is_float = |x| Holder::of(x).is_some_and(|its| its.last_value().ty == Type::Float);
    let has_usual_labels =
        |x: Value| x.dim().len() != 1 && x.attribute(c"dimnames").names().is_null();
    let is_usual = both
        .into_iter()
        .all(|x| is_operand(x) && has_usual_labels(x) && !is_float(x))
        && both.into_iter().any(is_resident)
        && both.into_iter().any(|x| x.len() >= 1000)
        && shape.rows.max(shape.columns) > 1
        && !shape.suits_cublas();
    let make = || {
        check_size(shape)?;
        let values = multiply(both, turns, shape, None)?;
        Ok(with_attributes(values, |it| {
            set_extents(it, &[shape.rows, shape.columns]);
            let labels = [0, 1].map(|side| {
                let axis = side ^ usize::from(turns[side]);
                labels_along(both[side], axis).into()
            });
            set_labels(it, labels);
        }))
    };
    is_usual.then(make)
}

/// A list of the product's `values`, its `dim` and `depth`, and whether it `may_lose_na`, or NULL
/// for arguments that R must see to. `turns` says which of `x` and `y` to transpose.
///
/// `cublas` is the library's path, or "" for none. If it is NULL and the product suits cuBLAS, the
/// answer is the number of the card, for which R should look for one.
#[extendr]
fn vector_product(x: Value, y: Value, turns: Value, cublas: Value) -> Robj {
    respond(|| {
        let turns = turns.source("turns")?;
        let turns = [0, 1].map(|side| turns.get(side) != 0.0);
        let forms = Form::of(x, turns[0]).zip(Form::of(y, turns[1]));
        let shape = forms.and_then(|(x, y)| conform(x, y, turns));
        let resident = [x, y].into_iter().find(|x| x.device_vector().is_some());
        let Some((shape, resident)) = shape.zip(resident) else {
            return Ok(Robj::default());
        };
        check_size(shape)?;
        if cublas.is_null() && shape.suits_cublas() {
            let device = &required(resident)?.device;
            if !device.is_cpu() {
                return Ok(device.ordinal.into());
            }
        }
        settings::refresh()?;
        let values = multiply(
            [x, y],
            turns,
            shape,
            cublas.as_text().filter(|path| !path.is_empty()),
        )?;
        let dim = [shape.rows as i32, shape.columns as i32];
        let may_lose_na = values.ty == Type::Float && !values.device.is_cpu();
        let (values, depth) = (to_r(values), shape.depth as f64);
        Ok(list!(
            values = values,
            dim = dim,
            depth = depth,
            may_lose_na = may_lose_na
        )
        .into())
    })
}

extendr_module! {
    mod vector_product;
    fn vector_product;
}
