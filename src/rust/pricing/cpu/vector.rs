//! Batches of rows, and the choice of vector instructions for loops over them.
//!
//! A formula is a series of short loops over a batch. In one long loop each operation would wait
//! for the one before it; a short one lets the processor overlap several iterations.

use std::sync::LazyLock;

pub const BATCH: usize = 64;

/// One quantity, for each row of a batch.
pub type Lanes = [f64; BATCH];

/// Work to be compiled once for each instruction set.
pub trait Job {
    /// Must be `#[inline(always)]`, as must whatever it calls in a loop: only code that is inlined
    /// gets the instruction set of its caller.
    fn run<const FMA: bool>(&self);
}

/// `CUR_AVX512=false` shows what a processor with AVX2 alone would do.
static ALLOWS_AVX512: LazyLock<bool> = LazyLock::new(|| {
    !std::env::var("CUR_AVX512").is_ok_and(|value| value.eq_ignore_ascii_case("false"))
});

/// Runs `job` with the widest instructions that this processor has.
pub fn run(job: &impl Job) {
    if !((*ALLOWS_AVX512 && run_avx512(job)) || run_avx2(job)) {
        run_portable(job);
    }
}

pub fn run_portable(job: &impl Job) {
    job.run::<{ cfg!(any(target_feature = "fma", target_arch = "aarch64")) }>();
}

/// Returns false, having done nothing, if the instructions are not there.
#[cfg(target_arch = "x86_64")]
pub fn run_avx2(job: &impl Job) -> bool {
    #[target_feature(enable = "avx2,fma")]
    fn compiled(job: &impl Job) {
        job.run::<true>();
    }
    let present = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    if present {
        // SAFETY: the processor has just reported both features.
        unsafe { compiled(job) };
    }
    present
}

/// Returns false, having done nothing, if the instructions are not there.
#[cfg(target_arch = "x86_64")]
#[rustversion::since(1.89)]
pub fn run_avx512(job: &impl Job) -> bool {
    #[target_feature(enable = "avx512f,avx512dq")]
    fn compiled(job: &impl Job) {
        job.run::<true>();
    }
    let present = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512dq");
    if present {
        // SAFETY: the processor has just reported both features.
        unsafe { compiled(job) };
    }
    present
}

/// Older compilers cannot target AVX-512.
#[cfg(target_arch = "x86_64")]
#[rustversion::before(1.89)]
pub fn run_avx512(_: &impl Job) -> bool {
    false
}

#[cfg(not(target_arch = "x86_64"))]
pub fn run_avx2(_: &impl Job) -> bool {
    false
}

#[cfg(not(target_arch = "x86_64"))]
pub use run_avx2 as run_avx512;
