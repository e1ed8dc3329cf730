//! Moving ordinary memory at the speed of the link.
//!
//! The card reads only pinned memory at full speed, and pinning costs more than copying. One
//! thread cannot copy as fast as the link, so each of several lanes has two small pinned slots,
//! and fills one while the card empties the other.

use super::context::{Context, Current, Temporaries};
use crate::backend::host::{Sink, Source};
use crate::backend::workers::{self, Partition};
use crate::backend::{Address, Handle, Marker, Op, Resource, Space};
use crate::element::Type;
use crate::error::Result;
use std::ops::Range;

pub const SLOT_BYTES: usize = 4 << 20;
/// Clearing a new vector's pages is slower than the link, and quickest in pieces that stay in cache.
const FRESH_PIECE_BYTES: usize = 1 << 20;
/// Below this, waking threads takes longer than the copy.
pub const THREADED_BYTES: usize = 2 << 20;
const MOST_LANES: usize = 16;
/// Pinned memory for the lanes of all cards together.
const BUDGET_BYTES: usize = 256 << 20;

/// Each slot has its own stream. Waiting for that saves an event for each piece.
#[derive(Clone, Copy)]
pub struct Slot {
    pub pinned: Address,
    pub stream: Handle,
}

impl Slot {
    /// # Safety
    /// The card must be done with the slot, and only its lane may call this.
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn bytes(&self, range: Range<usize>) -> &mut [u8] {
        assert!(range.end <= SLOT_BYTES);
        unsafe {
            std::slice::from_raw_parts_mut((self.pinned as *mut u8).add(range.start), range.len())
        }
    }
}

pub struct Lane {
    pub slots: [Slot; 2],
    /// The card's side of both slots, which only pipelines need.
    pub mirror: Option<Address>,
}

pub struct Staging {
    pub lanes: Vec<Lane>,
    most_lanes: usize,
    resources: Vec<Resource>,
}

impl Staging {
    pub fn new(cards: usize) -> Self {
        let most_lanes = (BUDGET_BYTES / (2 * SLOT_BYTES) / cards).clamp(1, MOST_LANES);
        Self {
            lanes: Vec::new(),
            most_lanes,
            resources: Vec::new(),
        }
    }

    pub fn release(&mut self, current: &Current) {
        self.lanes.clear();
        // SAFETY: only the lanes used these, and no transfer is under way.
        self.resources
            .drain(..)
            .for_each(|resource| unsafe { current.destroy(resource) });
    }

    /// Divides `len` elements of `size` bytes among lanes, and makes those lanes exist.
    ///
    /// The link idles for some 8 microseconds between pieces, so they are as large as still lets
    /// the host's copying overlap the card's.
    pub fn divide(
        &mut self,
        current: &Current,
        len: usize,
        size: usize,
        largest: usize,
    ) -> Result<Partition> {
        let bytes = len * size;
        let smallest = (bytes / 4).clamp(128 << 10, 1 << 20);
        let most_lanes = if bytes < THREADED_BYTES {
            1
        } else {
            self.most_lanes.min(workers::threads())
        };
        let lanes = (bytes / smallest).clamp(1, most_lanes);
        let piece = (bytes / (4 * lanes)).clamp(smallest, largest);
        // Whole multiples of 64 elements keep every array in a slot aligned.
        let partition = Partition::new(len, (piece / size / 64).max(1) * 64, lanes);
        self.reserve(current, partition.lanes()).map(|()| partition)
    }

    pub fn reserve(&mut self, current: &Current, lanes: usize) -> Result<()> {
        while self.lanes.len() < lanes {
            let mut temporaries = Temporaries::new(current);
            let streams = [temporaries.stream()?, temporaries.stream()?];
            let pinned = current.allocate(2 * SLOT_BYTES, Space::Pinned)?;
            self.resources.extend(
                temporaries
                    .keep()
                    .into_iter()
                    .chain([Resource::Pinned(pinned)]),
            );
            let slots = [0, 1].map(|side| Slot {
                pinned: pinned + (side * SLOT_BYTES) as u64,
                stream: streams[side],
            });
            self.lanes.push(Lane {
                slots,
                mirror: None,
            });
        }
        Ok(())
    }

    pub fn mirror(&mut self, current: &Current, lanes: usize) -> Result<()> {
        for lane in self.lanes[..lanes]
            .iter_mut()
            .filter(|lane| lane.mirror.is_none())
        {
            let mirror = current.allocate(2 * SLOT_BYTES, Space::Device)?;
            self.resources.push(Resource::Memory(mirror));
            lane.mirror = Some(mirror);
        }
        Ok(())
    }

    /// Takes each lane's pieces through its slots. `landed` runs once the card is done with one.
    unsafe fn run(
        &self,
        context: &Context,
        partition: &Partition,
        request: impl Fn(Slot, &Range<usize>) -> Op + Sync,
        landed: impl Fn(Slot, &Range<usize>) + Sync,
    ) -> Result<()> {
        unsafe {
            partition.run(|index| {
                let (current, slots) = (context.enter()?, self.lanes[index].slots);
                let wait_for = |side: usize| current.block_on(Marker::Stream(slots[side].stream));
                alternate(
                    partition,
                    |side, piece| current.submit(slots[side].stream, &request(slots[side], piece)),
                    |side, piece| wait_for(side).map(|()| landed(slots[side], piece)),
                )
                .inspect_err(|_| _ = [0, 1].map(wait_for))
            })
        }
    }

    pub unsafe fn upload(
        &mut self,
        context: &Context,
        dst: Address,
        ty: Type,
        source: &Source,
    ) -> Result<()> {
        unsafe {
            let partition = self.divide(&context.enter()?, source.len, ty.size(), SLOT_BYTES)?;
            let request = |slot: Slot, piece: &Range<usize>| {
                let bytes = piece.len() * ty.size();
                // SAFETY: the slot's last piece has landed.
                source.slice(piece.clone()).write(ty, slot.bytes(0..bytes));
                Op::Copy {
                    dst: dst + (piece.start * ty.size()) as u64,
                    src: slot.pinned,
                    bytes,
                }
            };
            self.run(context, &partition, request, |_, _| ())
        }
    }

    pub unsafe fn download(
        &mut self,
        context: &Context,
        src: Address,
        ty: Type,
        sink: &Sink,
    ) -> Result<()> {
        unsafe {
            let largest = if sink.fresh {
                FRESH_PIECE_BYTES
            } else {
                SLOT_BYTES
            };
            let partition = self.divide(&context.enter()?, sink.len, ty.size(), largest)?;
            let request = |slot: Slot, piece: &Range<usize>| {
                let src = src + (piece.start * ty.size()) as u64;
                Op::Copy {
                    dst: slot.pinned,
                    src,
                    bytes: piece.len() * ty.size(),
                }
            };
            // SAFETY: the copy has landed, and each piece goes to one lane.
            let landed = |slot: Slot, piece: &Range<usize>| {
                sink.store(
                    piece.start,
                    &Source::new(ty, slot.bytes(0..piece.len() * ty.size())),
                )
            };
            self.run(context, &partition, request, landed)
        }
    }
}

/// Takes a lane's pieces through its two slots, always requesting one before collecting the last.
pub fn alternate(
    partition: &Partition,
    request: impl Fn(usize, &Range<usize>) -> Result<()>,
    collect: impl Fn(usize, &Range<usize>) -> Result<()>,
) -> Result<()> {
    let mut in_flight = None;
    for (turn, piece) in partition.pieces().enumerate() {
        request(turn % 2, &piece)?;
        if let Some((side, earlier)) = in_flight.replace((turn % 2, piece)) {
            collect(side, &earlier)?;
        }
    }
    in_flight.map_or(Ok(()), |(side, last)| collect(side, &last))
}
