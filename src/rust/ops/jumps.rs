//! Jumping ahead in the Mersenne Twister (Haramoto and others, 2008).
//!
//! Its words obey a linear recurrence over bits, with a characteristic polynomial p. So the state J
//! words on is the sum of the states i words on, for each term t^i of t^J modulo p.

use std::sync::Mutex;

const DEGREE: usize = 19937;
/// The 32-bit words of a polynomial, as `src/kernels/twister.cu` pads it.
pub const WORDS: usize = 627;

/// The powers in p but the highest, as the Berlekamp-Massey algorithm finds them.
const POWERS: [u16; 134] = [
    0, 1189, 1416, 1585, 1643, 1870, 2493, 2773, 3000, 3227, 3454, 3681, 3908, 4135, 4362, 4753,
    5661, 6337, 6569, 7129, 7477, 7525, 7583, 7752, 7979, 8206, 9505, 9901, 9969, 10128, 10693,
    10761, 10920, 11089, 11147, 11157, 11215, 11321, 11374, 11384, 11485, 11611, 11712, 11717,
    11838, 11881, 11944, 11997, 12277, 12335, 12393, 12504, 12509, 12620, 12673, 12731, 12736,
    12789, 12905, 12958, 12963, 13137, 13185, 13190, 13243, 13301, 13412, 13528, 13533, 13639,
    13697, 13760, 13813, 13866, 14093, 14151, 14209, 14320, 14325, 14436, 14547, 14552, 14605,
    14721, 14774, 14779, 14953, 15001, 15006, 15059, 15117, 15228, 15344, 15349, 15455, 15513,
    15576, 15629, 15682, 15909, 15967, 16025, 16136, 16141, 16252, 16363, 16368, 16421, 16537,
    16590, 16595, 16817, 16822, 16875, 16933, 17044, 17160, 17271, 17329, 17445, 17498, 17725,
    17783, 17841, 17952, 18068, 18179, 18237, 18406, 18633, 18691, 18860, 19087, 19314,
];

type Polynomial = [u32; WORDS];

fn square(of: &Polynomial) -> Polynomial {
    let mut wide = [0u32; 2 * WORDS];
    for bit in (0..DEGREE).filter(|bit| of[bit / 32] >> (bit % 32) & 1 == 1) {
        wide[bit / 16] |= 1 << (2 * bit % 32);
    }
    // The next power in p is over 32 below the highest, so 32 terms can go at a time.
    for excess in (0..DEGREE).step_by(32).rev() {
        let (word, shift) = ((DEGREE + excess) / 32, DEGREE % 32);
        let terms = ((u64::from(wide[word + 1]) << 32 | u64::from(wide[word])) >> shift) as u32;
        for power in POWERS.iter().map(|&power| power.into()).chain([DEGREE]) {
            let (word, moved) = ((power + excess) / 32, u64::from(terms) << (power % 32));
            wide[word] ^= moved as u32;
            wide[word + 1] ^= (moved >> 32) as u32;
        }
    }
    std::array::from_fn(|word| wide[word])
}

/// The polynomials for jumps of 2^k words, for each k in `exponents`, end to end.
pub fn by_powers_of_two(exponents: std::ops::Range<usize>) -> Vec<u32> {
    static KNOWN: Mutex<Vec<Polynomial>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().expect("nothing panics under this lock");
    while known.len() < exponents.end {
        let t = || std::array::from_fn(|word| if word == 0 { 2 } else { 0 });
        let next = known.last().map_or_else(t, square);
        known.push(next);
    }
    known[exponents].concat()
}
