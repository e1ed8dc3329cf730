//! R's own stream of random numbers, continued on the device.
//!
//! One kernel writes out the Mersenne Twister's words, each block jumping to its share of them.
//! Others make of those what R would. The words also hold the state that R is to be left with.

use super::plan::Grid;
use super::step::{self, Step, part};
use super::{jumps, select};
use crate::backend::Block;
use crate::backend::host::Source;
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::core::device::Device;
use crate::runtime::work::view::{View, to_device};
use std::ffi::c_void;
use std::rc::Rc;

pub const STATE: usize = 624;
const MIDDLE: usize = 397;
/// A jump takes a block as long as it does to make about this many words.
const LEAST_SHARE: usize = 1 << 21;
const MOST_BLOCKS: usize = 64;

const TWIST: Step = Step {
    label: "R's random stream",
    ptx: include_str!("../../kernels/twister.ptx"),
    entry: "twist",
    twin: twist_twin,
};
const REALS: Step = Step {
    entry: "stream_reals",
    twin: reals_twin,
    ..TWIST
};
const CANDIDATES: Step = Step {
    entry: "stream_candidates",
    twin: candidates_twin,
    ..TWIST
};

/// As in `.Random.seed`: the last words that were made, of which so many are `used`.
pub struct Seed {
    pub used: usize,
    pub words: Vec<u32>,
}

/// A seed's words, and those that follow.
struct Stream {
    words: Rc<Buffer>,
    used: usize,
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

fn read_words(buffer: &Rc<Buffer>, first: usize, count: usize) -> Result<Vec<u32>> {
    let bytes = View::new("words", buffer, Type::Int, first, count)?.to_vec()?;
    let words = bytes.as_chunks().0.iter().copied();
    Ok(words.map(u32::from_ne_bytes).collect())
}

impl Stream {
    /// With at least `count` unused words. R makes a whole state of them at a time.
    fn new(device: &Rc<Device>, seed: &Seed, count: usize) -> Result<Self> {
        let added = (seed.used + count).next_multiple_of(STATE) - STATE;
        let words = Buffer::pooled(device, Type::Int, STATE + added)?;
        View::new("seed", &words, Type::Int, 0, STATE)?
            .upload(&Source::new(Type::Int, &bytes_of(&seed.words)))?;
        let share = (added / MOST_BLOCKS).next_power_of_two().max(LEAST_SHARE);
        let blocks = added.div_ceil(share);
        let (first, bits) = (share.ilog2(), blocks.next_power_of_two().ilog2());
        let upload = || {
            let jumps = jumps::by_powers_of_two(first as usize..(first + bits) as usize);
            to_device(
                device,
                &Source::new(Type::Int, &bytes_of(&jumps)),
                Type::Int,
            )
        };
        let jumps = (blocks > 1).then(upload).transpose()?;
        // SAFETY: there is a jump for each bit of a block's number, and room for every share.
        unsafe {
            TWIST.launch(
                device,
                Grid::Fixed(blocks),
                added,
                &[&share, &jumps, &words],
            )
        }?;
        Ok(Self {
            words,
            used: seed.used,
        })
    }

    fn unused(&self) -> Result<View<'_>> {
        View::new(
            "words",
            &self.words,
            Type::Int,
            self.used,
            self.words.len - self.used,
        )
    }

    /// R's seed once `count` more words are used.
    fn seed_after(&self, count: usize) -> Result<Seed> {
        let first = (self.used + count - 1) / STATE * STATE;
        Ok(Seed {
            used: self.used + count - first,
            words: read_words(&self.words, first, STATE)?,
        })
    }
}

/// Those of `runif()`, or with `is_normal` those of `rnorm()`, which take two words each.
pub fn reals(
    device: &Rc<Device>,
    seed: &Seed,
    len: usize,
    is_normal: bool,
) -> Result<(Rc<Buffer>, Seed)> {
    let count = len << usize::from(is_normal);
    let out = Buffer::pooled(device, Type::Double, len)?;
    let stream = Stream::new(device, seed, count)?;
    // SAFETY: the stream has the words for each.
    unsafe {
        REALS.launch(
            device,
            Grid::THREAD_EACH,
            len,
            &[&stream.unused()?, &is_normal, &out],
        )
    }?;
    Ok((out, stream.seed_after(count)?))
}

/// A buffer that starts with `sample.int(most, len, TRUE)`. R takes just enough bits for a number,
/// 16 from each word, and tries again if it is too large.
pub fn indices(
    device: &Rc<Device>,
    seed: &Seed,
    len: usize,
    most: usize,
) -> Result<(Rc<Buffer>, Seed)> {
    let bits = most.next_power_of_two().ilog2() as usize;
    let (words_each, tries_each) = (bits / 16 + 1, (1u64 << bits) as f64 / most as f64);
    let mut tries = (tries_each * (len as f64 + 6.0 * (len as f64).sqrt())) as usize;
    loop {
        step::check_length(tries)?;
        let candidates = Buffer::pooled(device, Type::Int, tries)?;
        let is_kept = Buffer::pooled(device, Type::Logical, tries)?;
        let stream = Stream::new(device, seed, tries * words_each)?;
        let fields: [&dyn step::Field; 5] =
            [&stream.unused()?, &bits, &most, &candidates, &is_kept];
        // SAFETY: the stream has the words for each.
        unsafe { CANDIDATES.launch(device, Grid::THREAD_EACH, tries, &fields) }?;
        if most.is_power_of_two() {
            return Ok((candidates, stream.seed_after(len * words_each)?));
        }
        let places = select::select(&is_kept, None, false)?;
        if places.len >= len {
            let last = read_words(&places, len - 1, 1)?[0] as usize;
            let kept = select::select(&is_kept, Some(candidates), false)?;
            return Ok((kept, stream.seed_after(last * words_each)?));
        }
        tries *= 2;
    }
}

/// Adds `count` words after the state that `words` ends in.
fn extend(words: &mut Vec<u32>, count: usize) {
    let first = words.len() - STATE;
    words.resize(words.len() + count, 0);
    for k in first..first + count {
        let joined = words[k] & 0x8000_0000 | words[k + 1] & 0x7FFF_FFFF;
        words[k + STATE] = words[k + MIDDLE] ^ joined >> 1 ^ ((joined & 1) * 0x9908_B0DF);
    }
}

fn jumped(mut words: Vec<u32>, coefficients: &[u32]) -> Vec<u32> {
    extend(&mut words, 32 * jumps::WORDS);
    let mut sums = vec![0; STATE];
    for bit in (0..32 * jumps::WORDS).filter(|bit| coefficients[bit / 32] >> (bit % 32) & 1 == 1) {
        sums.iter_mut()
            .zip(&words[bit..])
            .for_each(|(sum, word)| *sum ^= word);
    }
    sums
}

#[repr(C)]
struct Twist {
    len: usize,
    share: usize,
    jumps: *const u32,
    words: *mut u32,
}

unsafe fn twist_twin(params: *const c_void, block: Block) {
    const PIECE: usize = 8 * STATE;
    // SAFETY: as for any `Twin`. No block writes to the first state.
    unsafe {
        let p = params.cast::<Twist>().read();
        let mut words = part(p.words, 0..STATE).to_vec();
        for bit in (0..usize::BITS as usize).filter(|bit| block.index >> bit & 1 == 1) {
            words = jumped(
                words,
                part(p.jumps, bit * jumps::WORDS..(bit + 1) * jumps::WORDS),
            );
        }
        let end = p.len.min((block.index + 1) * p.share);
        for first in (block.index * p.share..end).step_by(PIECE) {
            let count = PIECE.min(end - first);
            extend(&mut words, count);
            p.words
                .add(STATE + first)
                .copy_from_nonoverlapping(words[STATE..].as_ptr(), count);
            words.drain(..count);
        }
    }
}

fn tempered(mut word: u32) -> u32 {
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C_5680;
    word ^= word << 15 & 0xEFC6_0000;
    word ^ word >> 18
}

/// R never gives 0.
fn uniform(word: u32) -> f64 {
    match word {
        0 => 0.5 * 2.328306437080797e-10,
        _ => f64::from(tempered(word)) / (1u64 << 32) as f64,
    }
}

/// As in the kernel.
#[rustfmt::skip]
const QUANTILE: [[f64; 8]; 6] = [
    [2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987, 13731.69376550946,
     1971.5909503065513, 133.14166789178438, 3.3871328727963665],
    [5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
     5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0],
    [0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
     3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835],
    [1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
     0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0],
    [2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
     0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103],
    [2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
     0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0],
];

fn normal(first: u32, second: u32) -> f64 {
    let polynomial =
        |row: usize, x: f64| QUANTILE[row].iter().fold(0.0, |sum, term| sum * x + term);
    let p = (f64::from(tempered(first) >> 5) + uniform(second)) / f64::from(1 << 27);
    let q = p - 0.5;
    if q.abs() <= 0.425 {
        let x = 0.180625 - q * q;
        return q * polynomial(0, x) / polynomial(1, x);
    }
    let size = match (-p.min(1.0 - p).ln()).sqrt() {
        f64::INFINITY => f64::INFINITY,
        x if x <= 5.0 => polynomial(2, x - 1.6) / polynomial(3, x - 1.6),
        x => polynomial(4, x - 5.0) / polynomial(5, x - 5.0),
    };
    size.copysign(q)
}

#[repr(C)]
struct Reals {
    len: usize,
    words: *const u32,
    is_normal: usize,
    out: *mut f64,
}

unsafe fn reals_twin(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Reals>().read();
        let word = |k| p.words.add(k).read();
        for i in block.tile(p.len) {
            p.out.add(i).write(match p.is_normal {
                0 => uniform(word(i)),
                _ => normal(word(2 * i), word(2 * i + 1)),
            });
        }
    }
}

#[repr(C)]
struct Candidates {
    len: usize,
    words: *const u32,
    bits: usize,
    most: usize,
    out: *mut u32,
    is_kept: *mut u32,
}

unsafe fn candidates_twin(params: *const c_void, block: Block) {
    // SAFETY: as for any `Twin`.
    unsafe {
        let p = params.cast::<Candidates>().read();
        let half = |k| tempered(p.words.add(k).read()) >> 16;
        for i in block.tile(p.len) {
            let value = if p.bits < 16 {
                half(i)
            } else {
                half(2 * i) << 16 | half(2 * i + 1)
            };
            let value = value & ((1 << p.bits) - 1);
            p.out.add(i).write(value + 1);
            p.is_kept.add(i).write(((value as usize) < p.most).into());
        }
    }
}
