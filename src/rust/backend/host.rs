//! Host memory as the two ends of a transfer, converted piece by piece and never copied whole.

use super::workers::{self, Partition};
use crate::element::{self, Type};
use crate::error::Result;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Elements that a thread converts or checks at a time.
const PIECE: usize = 1 << 17;

#[derive(Clone, Copy)]
enum Values<'a> {
    Stored(&'a [u8]),
    /// `first:last`, which R does not store.
    Sequence {
        first: f64,
        step: f64,
    },
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub ty: Type,
    pub len: usize,
    values: Values<'a>,
}

impl<'a> Source<'a> {
    pub fn new(ty: Type, bytes: &'a [u8]) -> Self {
        Self {
            ty,
            len: bytes.len() / ty.size(),
            values: Values::Stored(bytes),
        }
    }

    pub fn sequence(ty: Type, len: usize, first: f64, step: f64) -> Self {
        Self {
            ty,
            len,
            values: Values::Sequence { first, step },
        }
    }

    /// `None` for a sequence.
    pub fn bytes(&self) -> Option<&'a [u8]> {
        match self.values {
            Values::Stored(bytes) => Some(bytes),
            Values::Sequence { .. } => None,
        }
    }

    pub fn get(&self, index: usize) -> f64 {
        match self.values {
            Values::Stored(bytes) => self.ty.read(&bytes[index * self.ty.size()..]),
            Values::Sequence { first, step } => first + step * index as f64,
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let size = self.ty.size();
        match self.values {
            Values::Stored(bytes) => {
                Self::new(self.ty, &bytes[range.start * size..range.end * size])
            }
            Values::Sequence { step, .. } => {
                Self::sequence(self.ty, range.len(), self.get(range.start), step)
            }
        }
    }

    /// Writes every element to `out`, as `ty`.
    pub fn write(&self, ty: Type, out: &mut [u8]) {
        match self.values {
            Values::Stored(bytes) if ty == self.ty => out.copy_from_slice(bytes),
            Values::Stored(bytes) => _ = element::convert(self.ty, bytes, ty, out),
            Values::Sequence { first, step } => {
                ty.generate(out, |index| first + step * index as f64)
            }
        }
    }

    pub fn to_vec(self, ty: Type) -> Vec<u8> {
        let mut bytes = vec![0; self.len * ty.size()];
        self.write(ty, &mut bytes);
        bytes
    }

    /// The position of the first element that `ty` cannot hold.
    pub fn first_misfit(&self, ty: Type) -> Result<Option<usize>> {
        if self.ty.always_fits(ty) {
            return Ok(None);
        }
        let first = AtomicUsize::new(usize::MAX);
        let partition = Partition::new(self.len, PIECE, workers::threads());
        partition.run(|_| {
            for piece in partition
                .pieces()
                .take_while(|piece| piece.start < first.load(Relaxed))
            {
                let part = self.slice(piece.clone());
                let found = match part.bytes() {
                    Some(bytes) => element::first_misfit(self.ty, bytes, ty),
                    None => (0..part.len).position(|index| !ty.holds(part.get(index))),
                };
                first.fetch_min(
                    found.map_or(usize::MAX, |index| piece.start + index),
                    Relaxed,
                );
            }
            Ok(())
        })?;
        Ok(Some(first.into_inner()).filter(|&index| index != usize::MAX))
    }
}

/// Memory that several threads fill, each its own part.
pub struct Sink<'a> {
    pub ty: Type,
    pub len: usize,
    data: *mut u8,
    rounded: AtomicBool,
    /// Whether its pages have yet to be touched.
    pub fresh: bool,
    borrow: PhantomData<&'a mut [u8]>,
}

// SAFETY: the memory is borrowed exclusively, and only the unsafe methods write to it.
unsafe impl Sync for Sink<'_> {}

impl<'a> Sink<'a> {
    pub fn new(ty: Type, bytes: &'a mut [u8]) -> Self {
        Self {
            ty,
            len: bytes.len() / ty.size(),
            data: bytes.as_mut_ptr(),
            rounded: AtomicBool::new(false),
            fresh: false,
            borrow: PhantomData,
        }
    }

    pub fn fresh(ty: Type, bytes: &'a mut [u8]) -> Self {
        Self {
            fresh: true,
            ..Self::new(ty, bytes)
        }
    }

    /// Whether an `int64` past 2^53 was converted.
    pub fn was_rounded(&self) -> bool {
        self.rounded.load(Relaxed)
    }

    pub(super) fn address_of(&self, index: usize) -> *mut u8 {
        self.data.wrapping_add(index * self.ty.size())
    }

    /// Stores `source` from element `start` on.
    ///
    /// # Safety
    /// No other thread may be writing the same elements.
    pub(super) unsafe fn store(&self, start: usize, source: &Source) {
        assert!(start + source.len <= self.len);
        // SAFETY: in bounds by the assertion, and exclusive by the contract.
        let out = unsafe {
            std::slice::from_raw_parts_mut(self.address_of(start), source.len * self.ty.size())
        };
        match source.bytes() {
            Some(bytes) if source.ty != self.ty => {
                self.rounded
                    .fetch_or(!element::convert(source.ty, bytes, self.ty, out), Relaxed);
            }
            _ => source.write(self.ty, out),
        }
    }

    /// Fills the whole sink from `source`, on several threads if it is large.
    pub fn fill(&self, source: &Source) -> Result<()> {
        let partition = Partition::new(self.len, (1 << 20) / self.ty.size(), workers::threads());
        partition.run(|_| {
            for piece in partition.pieces() {
                // SAFETY: each piece goes to one lane.
                unsafe { self.store(piece.start, &source.slice(piece)) };
            }
            Ok(())
        })
    }
}

/// The host's end of a plain copy, which also gives its direction.
pub enum Plain<'a> {
    From(&'a [u8]),
    Into(&'a mut [u8]),
}

/// Asks for huge pages under memory that is about to be touched for the first time. Faulting it
/// in 4 KiB at a time would cost more than the transfer.
pub fn prefer_huge_pages(start: *mut u8, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let first = (start as usize).next_multiple_of(HUGE_PAGE);
    let end = (start as usize + bytes) / HUGE_PAGE * HUGE_PAGE;
    if first < end {
        // SAFETY: this advice never changes what memory holds.
        unsafe { libc::madvise(first as *mut _, end - first, libc::MADV_HUGEPAGE) };
    }
}

/// Maps the pages of a new vector in one call, if it is too small for huge pages and threads, yet
/// large enough for a fault on each page to show.
pub fn populate(memory: &mut [u8]) {
    const PAGE: usize = 4096;
    if !(32 << 10..2 << 20).contains(&memory.len()) {
        return;
    }
    let skip = memory.as_ptr().align_offset(PAGE);
    let (start, bytes) = (
        memory[skip..].as_mut_ptr(),
        (memory.len() - skip) / PAGE * PAGE,
    );
    let mut resident = 0;
    // SAFETY: the range is ours, and keeps its contents. Linux before 5.14 declines the advice.
    unsafe {
        // Reused memory is mapped already, and then the advice only costs.
        if libc::mincore(start.add(bytes - PAGE).cast(), PAGE, &mut resident) == 0
            && resident & 1 == 0
        {
            libc::madvise(start.cast(), bytes, libc::MADV_POPULATE_WRITE);
        }
    }
}
