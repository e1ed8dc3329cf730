//! Writing a fused kernel as CUDA C++.
//!
//! The kernel has two functions: `load` finds the indices and reads all that an element needs, and
//! `compute` writes its outputs and gives its results. The loops that call them are in `<cur/r/fused.cuh>`. Step k gives
//! the value `vk`, the index `ik`, or both.

use super::steps::{Ending, Kernel, Line, Step};
use crate::element::Type;
use crate::ops::plan::Role;
use std::collections::BTreeSet;

#[derive(Clone)]
pub struct Source {
    /// The kernel's name.
    pub entry: &'static str,
    pub code: String,
    /// For each parameter: the length, those of the steps, the outputs, and then the ending's.
    pub roles: Vec<Role>,
}

/// The C++ type of an element in memory.
fn stored(ty: Type) -> &'static str {
    match ty {
        Type::Logical | Type::Int => "int",
        Type::Int64 => "long long",
        _ => ty.name(),
    }
}

/// The type in `<cur/r/types.cuh>` that computes with it.
fn computed(ty: Type) -> &'static str {
    match ty {
        Type::Logical => "logical",
        Type::Int => "integer",
        _ => "real",
    }
}

#[derive(Default)]
struct Writer<'a> {
    headers: BTreeSet<&'a str>,
    parameters: Vec<(Role, String)>,
    /// What `load` reads, as the members of its result `x`.
    inputs: Vec<(Type, Line)>,
    load: Vec<String>,
    compute: Vec<String>,
    /// The steps that can warn. Each thread notes in `lost<k>` whether it has met a cause.
    flagged: Vec<Line>,
}

impl<'a> Writer<'a> {
    fn parameter(&mut self, role: Role, name: &str) {
        let ty = match role {
            Role::Table(ty) => format!("const {}* __restrict__", stored(ty)),
            Role::Scalar(ty) => stored(ty).into(),
            _ => "long long".into(),
        };
        self.parameters.push((role, format!("{ty} {name}")));
    }

    /// Memory that the kernel writes.
    fn pointer(&mut self, ty: &str, name: &str) {
        self.parameters
            .push((Role::Scratch, format!("{ty}* {name}")));
    }

    fn whole_number(&mut self, name: &str) {
        self.parameter(Role::Scalar(Type::Int64), name);
    }

    /// A whole number that is of the indices' type in `load`.
    fn index_number(&mut self, name: &str) {
        self.whole_number(&format!("given_{name}"));
        self.load
            .push(format!("const place {name} = given_{name};"));
    }

    fn input(&mut self, k: Line, ty: Type, value: &str) {
        let computed = computed(ty);
        self.inputs.push((ty, k));
        self.load.push(format!("x.v{k} = {value};"));
        self.compute.push(format!(
            "const {computed} v{k} = element::read<{computed}>(x.v{k});"
        ));
    }

    fn index(&mut self, k: Line, value: &str) {
        self.load.push(format!("const place i{k} = {value};"));
    }

    /// Splits an index into a place `at` along each axis, and gives the axes' suffixes. Every axis
    /// has the parameters `stems`, and all but the last have an extent before those.
    fn split(&mut self, k: Line, index: Line, axes: usize, stems: &[&str]) -> Vec<String> {
        let suffixes: Vec<_> = (1..=axes).map(|axis| format!("{k}_{axis}")).collect();
        let last = &suffixes[axes - 1];
        self.load.push(format!("place at{last} = i{index};"));
        for axis in &suffixes {
            if axis != last {
                self.index_number(&format!("extent{axis}"));
                self.whole_number(&format!("reciprocal{axis}"));
                self.load.push(format!(
                    "const place at{axis} = split(at{last}, extent{axis}, reciprocal{axis});"
                ));
            }
            for stem in stems {
                self.index_number(&format!("{stem}{axis}"));
            }
        }
        suffixes
    }

    fn block(&mut self, k: Line, index: Line, axes: usize) {
        let axes = self.split(k, index, axes, &["first", "count"]);
        let is_inside = |a| format!("at{a} >= first{a} && at{a} - first{a} < count{a}");
        self.input(
            k,
            Type::Logical,
            &joined(axes.iter().map(is_inside), " && "),
        );
        let within = |rest, a| format!("at{a} - first{a} + count{a} * ({rest})");
        let place = axes.iter().rfold("0".into(), within);
        self.index(k, &format!("x.v{k} ? {place} : 0"));
    }

    fn product(&mut self, k: Line, index: Line, depth: usize) {
        let axes = self.split(k, index, 2, &[]);
        let lines = axes.iter().map(|axis| {
            self.parameter(Role::Table(Type::Double), &format!("p{axis}"));
            self.whole_number(&format!("across{axis}"));
            self.whole_number(&format!("along{axis}"));
            format!("p{axis} + at{axis} * across{axis}, along{axis}")
        });
        let lines = joined(lines, ", ");
        self.input(k, Type::Double, &format!("inner_product<{depth}>({lines})"));
    }

    fn step(&mut self, k: Line, step: &'a Step) {
        let number = Role::Scalar(Type::Double);
        match *step {
            Step::Load { ty, index } => {
                self.parameter(Role::Table(ty), &format!("p{k}"));
                self.input(k, ty, &format!("p{k}[i{index}]"));
            }
            Step::Constant(ty) => {
                self.parameter(number, &format!("p{k}"));
                self.input(k, ty, &format!("narrowed<{}>(p{k})", stored(ty)));
            }
            Step::Sequence { ty, index } => {
                self.parameter(number, &format!("first{k}"));
                self.parameter(number, &format!("step{k}"));
                self.input(k, ty, &format!("first{k} + step{k} * i{index}"));
            }
            Step::Product { index, depth } => self.product(k, index, depth),
            Step::View { index, axes } => {
                self.index_number(&format!("offset{k}"));
                let axes = self.split(k, index, axes, &["stride"]);
                let moves = axes.iter().map(|axis| format!("at{axis} * stride{axis}"));
                self.index(k, &format!("offset{k} + {}", joined(moves, " + ")));
            }
            Step::Block { index, axes } => self.block(k, index, axes),
            Step::After { index } => {
                self.index_number(&format!("p{k}"));
                self.index(k, &format!("i{index} < p{k} ? 0 : i{index} - p{k}"));
            }
            Step::Choose {
                block,
                inside,
                outside,
            } => {
                self.compute.push(format!(
                    "const auto v{k} = x.v{block} ? v{inside} : v{outside};"
                ));
            }
            Step::Apply {
                ref function,
                ref operands,
            } => {
                let fill = |code: String, (place, line)| {
                    code.replace(&format!("{{{place}}}"), &format!("v{line}"))
                };
                let value = operands
                    .iter()
                    .enumerate()
                    .fold(function.code.clone(), fill);
                self.headers.insert(&function.header);
                self.compute.push(format!(
                    "const {} v{k} = {value};",
                    computed(function.result)
                ));
                if !function.warning.is_empty() {
                    self.watch(k, operands);
                }
            }
        }
    }

    fn watch(&mut self, k: Line, operands: &[Line]) {
        self.whole_number(&format!("flag{k}"));
        self.whole_number(&format!("round{k}"));
        let were_present = operands.iter().map(|line| format!("!missing(v{line})"));
        let were_present = joined(were_present, " & ");
        self.compute
            .push(format!("lost{k} |= missing(v{k}) & {were_present};"));
        self.flagged.push(k);
    }

    /// Adds the kernel's last parameters. Gives its name, and the call of its loop.
    fn ending(&mut self, kernel: &Kernel) -> (&'static str, String) {
        let width = kernel.width;
        let mut whole_numbers = |names: &'static str| {
            names.split(", ").for_each(|name| self.whole_number(name));
            names
        };
        match kernel.ending {
            Ending::Store => ("r_fused_store", format!("store<{width}>(n, load, compute)")),
            Ending::StoreAcross => {
                let rows = whole_numbers("rows, reciprocal");
                let call = format!("store_across<{width}>(n, load, compute, {rows})");
                ("r_fused_store_across", call)
            }
            Ending::Reduce(statistics) => {
                self.pointer("summary", "summaries");
                let methods = joined(statistics.iter().map(|its| its.method_name().into()), ", ");
                let call =
                    format!("reduce<{width}>(methods<{methods}>(), n, load, compute, summaries)");
                ("r_fused_reduce", call)
            }
            Ending::Margin { statistic, ty } => {
                let layout = whole_numbers(
                    "results, length, is_contiguous, results_per_block, splits, na_rm",
                );
                self.pointer("summary", "partials");
                self.pointer("unsigned", "arrivals");
                self.pointer(stored(ty), "out");
                self.headers.insert("margins");
                let arguments = format!("{{{layout}, partials, arrivals}}, load, compute, out");
                let call = format!("reduce_margin<{width}>(statistic::{statistic}(), {arguments})");
                ("r_fused_margin", call)
            }
            Ending::Groups => {
                let layout = whole_numbers("rows, group_count, splits");
                self.pointer("group_sum", "partials");
                self.pointer("unsigned", "arrivals");
                self.pointer("group_sum", "out");
                self.headers.insert("group-sums");
                let arguments = format!("{{{layout}, partials, arrivals, out}}, load, compute");
                (
                    "r_fused_groups",
                    format!("sum_groups<{width}>({arguments})"),
                )
            }
        }
    }

    /// The value of a line, as it would be stored.
    fn finished(&self, k: Line, steps: &[Step]) -> String {
        let is_cause = |input: &&(Type, Line)| !is_only_chosen(input.1, k, steps);
        let causes = self.inputs.iter().filter(is_cause);
        let inputs = joined(causes.map(|(_, k)| format!(", x.v{k}")), "");
        format!("keeping_na(v{k}.value{inputs})")
    }

    /// The end of `compute`. A reduction takes doubles.
    fn results(&mut self, kernel: &Kernel) {
        for (place, &(ty, k)) in kernel.outputs.iter().enumerate() {
            self.pointer(stored(ty), &format!("__restrict__ out{place}"));
            let value = self.finished(k, kernel.steps);
            self.compute.push(format!("out{place}[x.index] = {value};"));
        }
        if !kernel.results.is_empty() {
            let values = kernel
                .results
                .iter()
                .map(|&k| self.finished(k, kernel.steps));
            let values = values.map(|it| format!("element::read<floating<double>>({it}).value"));
            let (count, values) = (kernel.results.len(), joined(values, ", "));
            self.compute
                .push(format!("return pack<double, {count}>{{{{{values}}}}};"));
        }
    }
}

/// Whether an input is a constant that meets no arithmetic, being only a branch of the ifelse() that
/// gives the `result`. Such an NA explains no other element's NaN.
fn is_only_chosen(input: Line, result: Line, steps: &[Step]) -> bool {
    let is_fit = |(k, step): (Line, &Step)| match step {
        Step::Apply { function, operands } if k == result && function.name == "ifelse" => {
            operands[0] != input
        }
        Step::Apply { operands, .. } => !operands.contains(&input),
        Step::Choose {
            inside, outside, ..
        } if [inside, outside].contains(&&input) => false,
        _ => k != result,
    };
    matches!(steps[input - 1], Step::Constant(_)) && (1..).zip(steps).all(is_fit)
}

fn joined(parts: impl Iterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(parts).join(separator)
}

pub fn source(kernel: &Kernel) -> Source {
    let mut writer = Writer::default();
    writer.parameter(Role::Length, "n");
    for (k, step) in (1..).zip(kernel.steps) {
        writer.step(k, step);
    }
    writer.results(kernel);
    let (entry, run) = writer.ending(kernel);
    // Floats that are only moved have no arithmetic to decide their precision.
    let stores_floats = kernel.outputs.iter().any(|&(ty, _)| ty == Type::Float);
    let precision = if stores_floats {
        Type::Float
    } else {
        kernel.precision
    }
    .name();
    let headers = joined(
        writer
            .headers
            .iter()
            .map(|name| format!("#include <cur/r/{name}.cuh>")),
        "\n",
    );
    let members = joined(
        writer
            .inputs
            .iter()
            .map(|&(ty, k)| format!("{} v{k};", stored(ty))),
        " ",
    );
    let (roles, parameters): (_, Vec<_>) = writer.parameters.into_iter().unzip();
    let parameters = parameters.join(", ");
    let [load, compute] = [writer.load, writer.compute].map(|lines| lines.join("\n    "));
    let place = if kernel.is_long { "long long" } else { "int" };
    let flagged = || writer.flagged.iter();
    let causes = joined(flagged().map(|k| format!("int lost{k} = 0;")), " ");
    let raise = |k| format!("if (lost{k}) raise_flag<{k}>(flag{k}, round{k});");
    let raising = joined(flagged().map(raise), "\n  ");
    let code = format!(
        r#"#include <cur/prelude.h>
#define CUR_REAL {precision}
#define CUR_FIRST_NAN_WINS
#include <cur/r/fused.cuh>
{headers}

namespace cur {{
namespace r {{
extern "C" __global__ void {entry}({parameters}) {{
  struct loaded {{ {place} index; {members} }};
  using place = {place};
  const auto load = [=](place i0) {{
    loaded x;
    x.index = i0;
    {load}
    return x;
  }};
  {causes}
  const auto compute = [&](const loaded& x) {{
    {compute}
  }};
  {run};
  {raising}
}}
}}  // namespace r
}}  // namespace cur
"#
    );
    Source { entry, code, roles }
}
