//! The generator of `inst/include/cur/random.cuh`, whose uniforms this matches bit for bit.

use std::f64::consts::TAU;

/// The first 128 bits of one stream under a seed.
pub fn first_bits(seed: u64, stream: u64) -> [u32; 4] {
    let [low, high] = halves(stream);
    philox([0, 0, low, high], halves(seed))
}

fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let [first_low, first_high] = halves(0xD251_1F53 * u64::from(counter[0]));
        let [second_low, second_high] = halves(0xCD9E_8D57 * u64::from(counter[2]));
        counter = [
            second_high ^ counter[1] ^ key[0],
            second_low,
            first_high ^ counter[3] ^ key[1],
            first_low,
        ];
        key = [
            key[0].wrapping_add(0x9E37_79B9),
            key[1].wrapping_add(0xBB67_AE85),
        ];
    }
    counter
}

fn halves(word: u64) -> [u32; 2] {
    [word as u32, (word >> 32) as u32]
}

fn unit_double(upper: u32, lower: u32) -> f64 {
    let cell = (u64::from(upper) << 32 | u64::from(lower)) >> 12;
    (cell as f64 + 0.5) * f64::EPSILON
}

fn unit_float(upper: u32) -> f32 {
    ((upper >> 9) as f32 + 0.5) * f32::EPSILON
}

pub fn standard_double(bits: [u32; 4], normal: bool) -> f64 {
    let unit = unit_double(bits[0], bits[1]);
    if normal {
        (-2.0 * unit.ln()).sqrt() * (TAU * unit_double(bits[2], bits[3])).cos()
    } else {
        unit
    }
}

pub fn standard_float(bits: [u32; 4], normal: bool) -> f32 {
    if normal {
        let fine = (bits[0] as f32 + 0.5) / 4_294_967_296.0;
        (-2.0 * fine.ln()).sqrt() * (TAU * f64::from(unit_float(bits[2]))).cos() as f32
    } else {
        unit_float(bits[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn philox_matches_the_published_vectors() {
        assert_eq!(
            philox([0; 4], [0; 2]),
            [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]
        );
        assert_eq!(
            philox([!0; 4], [!0; 2]),
            [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]
        );
        assert_eq!(
            philox(
                [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
                [0xa409_3822, 0x299f_31d0]
            ),
            [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
        );
    }

    #[test]
    fn uniforms_are_never_zero_or_one() {
        assert!(unit_double(0, 0) > 0.0 && unit_double(!0, !0) < 1.0);
        assert!(unit_float(0) > 0.0 && unit_float(!0) < 1.0);
    }
}
