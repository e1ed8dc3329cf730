//! Moving ordinary memory at the speed of the link.
//!
//! The card reads only pinned memory at full speed, and pinning costs more than copying. One
//! thread cannot copy as fast as the link, so each of several lanes has a stream and two small
//! pinned slots, and fills one while the card empties the other.

use super::context::{Context, Current, Scratch};
use crate::backend::host::{Sink, Source, copy_past_cache, tune};
use crate::backend::workers::{self, Shares};
use crate::backend::{Address, Handle, Marker, Op, Resource, Space};
use crate::element::Type;
use crate::error::Result;
use std::ops::Range;

pub const SLOT_BYTES: usize = 4 << 20;
const MOST_LANES: usize = 16;
/// Pinned memory for the lanes of all cards together.
const BUDGET_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
pub struct Slot {
    pub pinned: Address,
    /// Recorded after the slot's last copy.
    pub done: Handle,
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
    pub stream: Handle,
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
        self.resources
            .drain(..)
            .for_each(|resource| current.destroy(resource));
    }

    /// Divides `len` elements of `size` bytes among lanes, and makes those lanes exist.
    /// Small transfers get small pieces, so that copying and sending still overlap.
    pub fn divide(
        &mut self,
        current: &Current,
        len: usize,
        size: usize,
        mirrored: bool,
    ) -> Result<Shares> {
        let bytes = len * size;
        let lanes = (bytes / tune("T_PER_LANE", 512 << 10))
            .clamp(1, self.most_lanes.min(workers::threads()));
        let piece = (bytes / (tune("T_SPLIT", 4) * lanes))
            .clamp(tune("T_MIN", 128 << 10), tune("T_MAX", 2 << 20));
        // Whole multiples of 64 elements keep every array in a slot aligned.
        let shares = Shares::new(len, (piece / size / 64).max(1) * 64, lanes);
        while self.lanes.len() < shares.lanes() {
            self.add_lane(current)?;
        }
        for lane in self.lanes[..shares.lanes()]
            .iter_mut()
            .filter(|lane| mirrored && lane.mirror.is_none())
        {
            let mirror = current.allocate(2 * SLOT_BYTES, Space::Device)?;
            self.resources.push(Resource::Memory(mirror));
            lane.mirror = Some(mirror);
        }
        Ok(shares)
    }

    fn add_lane(&mut self, current: &Current) -> Result<()> {
        let mut scratch = Scratch::new(current);
        let (stream, events) = (
            scratch.stream()?,
            [scratch.event(false)?, scratch.event(false)?],
        );
        let pinned = current.allocate(2 * SLOT_BYTES, Space::Pinned)?;
        self.resources
            .extend(scratch.keep().into_iter().chain([Resource::Pinned(pinned)]));
        let slots = [0, 1].map(|side| Slot {
            pinned: pinned + (side * SLOT_BYTES) as u64,
            done: events[side],
        });
        self.lanes.push(Lane {
            stream,
            slots,
            mirror: None,
        });
        Ok(())
    }

    /// Runs `work` on each lane, and leaves every lane idle even if one fails.
    fn run(
        &self,
        context: &Context,
        shares: &Shares,
        work: impl Fn(&Current, &Lane) -> Result<()> + Sync,
    ) -> Result<()> {
        shares.run(|index| {
            let (current, lane) = (context.enter()?, &self.lanes[index]);
            work(&current, lane).and(current.block_on(Marker::Stream(lane.stream)))
        })
    }

    pub fn upload(
        &mut self,
        context: &Context,
        dst: Address,
        ty: Type,
        source: &Source,
    ) -> Result<()> {
        let shares = self.divide(&context.enter()?, source.len, ty.size(), false)?;
        let nt = tune("T_UPNT", 0) == 1;
        self.run(context, &shares, |current, lane| {
            for (turn, piece) in shares.pieces().enumerate() {
                let (slot, bytes) = (lane.slots[turn % 2], piece.len() * ty.size());
                let dst = dst + (piece.start * ty.size()) as u64;
                if turn >= 2 {
                    current.block_on(Marker::Event(slot.done))?;
                }
                // SAFETY: the slot's last copy has been waited for.
                if nt {
                    copy_past_cache(source.slice(piece).bytes().unwrap(), unsafe {
                        slot.bytes(0..bytes)
                    })
                } else {
                    source
                        .slice(piece)
                        .write(ty, unsafe { slot.bytes(0..bytes) });
                }
                current.submit(
                    lane.stream,
                    &Op::Copy {
                        dst,
                        src: slot.pinned,
                        bytes,
                    },
                )?;
                current.submit(lane.stream, &Op::Record(slot.done))?;
            }
            Ok(())
        })
    }

    pub fn download(
        &mut self,
        context: &Context,
        src: Address,
        ty: Type,
        sink: &Sink,
    ) -> Result<()> {
        let shares = self.divide(&context.enter()?, sink.len, ty.size(), false)?;
        self.run(context, &shares, |current, lane| {
            let request = |side: usize, piece: &Range<usize>| {
                let (slot, bytes) = (lane.slots[side], piece.len() * ty.size());
                let src = src + (piece.start * ty.size()) as u64;
                current.submit(
                    lane.stream,
                    &Op::Copy {
                        dst: slot.pinned,
                        src,
                        bytes,
                    },
                )?;
                current.submit(lane.stream, &Op::Record(slot.done))
            };
            let collect = |side: usize, piece: &Range<usize>| {
                let slot = lane.slots[side];
                current.block_on(Marker::Event(slot.done))?;
                // SAFETY: the copy has landed, and each piece goes to one lane.
                unsafe {
                    sink.store(
                        piece.start,
                        &Source::new(ty, slot.bytes(0..piece.len() * ty.size())),
                    )
                };
                Ok(())
            };
            alternate(&shares, request, collect)
        })
    }
}

/// Takes a lane's pieces through its two slots, always requesting one before collecting the last.
pub fn alternate(
    shares: &Shares,
    request: impl Fn(usize, &Range<usize>) -> Result<()>,
    collect: impl Fn(usize, &Range<usize>) -> Result<()>,
) -> Result<()> {
    let mut in_flight = None;
    for (turn, piece) in shares.pieces().enumerate() {
        request(turn % 2, &piece)?;
        if let Some((side, earlier)) = in_flight.replace((turn % 2, piece)) {
            collect(side, &earlier)?;
        }
    }
    in_flight.map_or(Ok(()), |(side, last)| collect(side, &last))
}
