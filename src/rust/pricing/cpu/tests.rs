//! R's tests reach only the widest instructions of the processor. These cover the others too.

use std::ptr::null_mut;

use super::*;

const REFERENCE: &str = include_str!("../../../../tests/testthat/fixtures/reference.csv");

/// The regime of each row, and the numeric columns: six inputs, then ten outputs.
fn reference() -> (Vec<&'static str>, Vec<Vec<f64>>) {
    let rows: Vec<Vec<&str>> = REFERENCE
        .lines()
        .skip(1)
        .map(|l| l.split(',').collect())
        .collect();
    let column = |k: usize| rows.iter().map(|row| row[k].parse().unwrap()).collect();
    (
        rows.iter().map(|row| row[0]).collect(),
        (1..=16).map(column).collect(),
    )
}

fn input<T>(column: &[T]) -> Input<T> {
    Input {
        address: column.as_ptr(),
        step: 1,
        value: 0.0,
    }
}

fn contract(columns: &[Vec<f64>]) -> Contract<Input<f64>> {
    let [spot, strike, time, rate, dividend] = [0, 1, 2, 3, 5].map(|k| input(&columns[k]));
    Contract {
        spot,
        strike,
        time,
        rate,
        dividend,
    }
}

/// Runs `job` and then `check`, once for each instruction set that this processor has.
fn with_each_instruction_set(job: &impl Job, mut check: impl FnMut(&str)) {
    vector::run_portable(job);
    check("portable");
    if vector::run_avx2(job) {
        check("AVX2");
    }
    if vector::run_avx512(job) {
        check("AVX-512");
    }
}

/// Checks a column and wipes it, so that the next run has to fill it again.
fn check_column(label: &str, got: &mut [f64], want: &[f64], tolerance: impl Fn(usize) -> f64) {
    for (i, (got, want)) in got.iter().zip(want).enumerate() {
        assert!(
            (got / want - 1.0).abs() <= tolerance(i),
            "{label}, row {i}: {got} for {want}"
        );
    }
    got.fill(f64::NAN);
}

#[test]
fn prices_meet_the_reference() {
    let (regimes, columns) = reference();
    let n = regimes.len();
    let mut prices = [vec![0.0; n], vec![0.0; n]];
    let mut output = [null_mut(); COLUMNS];
    (output[0], output[1]) = (prices[0].as_mut_ptr(), prices[1].as_mut_ptr());
    let vol = input(&columns[4]);
    let params = Pricing {
        n: n as u64,
        contract: contract(&columns),
        vol,
        invalid: null_mut(),
        output,
    };
    with_each_instruction_set(
        &Tile {
            params: &params,
            rows: 0..n,
        },
        |label| {
            for (got, want) in prices.iter_mut().zip(&columns[6..]) {
                check_column(label, got, want, |i| match regimes[i] {
                    "tail" => 1e-12,
                    "tiny" => 5e-9,
                    _ => 1e-13,
                });
            }
        },
    );
}

#[test]
fn implied_volatilities_meet_the_reference() {
    let (regimes, columns) = reference();
    let n = regimes.len();
    let mut vol = vec![0.0; n];
    let sides = columns[6].iter().zip(&columns[7]);
    let (price, kind): (Vec<f64>, Vec<i32>) = sides
        .map(|(&call, &put)| if call < put { (call, 1) } else { (put, 2) })
        .unzip();
    let params = Inversion {
        n: n as u64,
        contract: contract(&columns),
        price: input(&price),
        kind: input(&kind),
        calls: 1 << 1,
        puts: 1 << 2,
        failures: null_mut(),
        vol: vol.as_mut_ptr(),
        status: null_mut(),
    };
    with_each_instruction_set(
        &Tile {
            params: &params,
            rows: 0..n,
        },
        |label| {
            let tolerance = |i| if regimes[i] == "tiny" { 5e-9 } else { 1e-13 };
            check_column(label, &mut vol, &columns[4], tolerance);
        },
    );
}
