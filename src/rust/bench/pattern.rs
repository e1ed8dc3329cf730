//! Bytes that show whether a copy arrived whole. No two 8-byte words of them are equal, so a
//! misplaced piece shows too, and none is zero.

use crate::backend::host::{Sink, Source};
use crate::backend::workers::{self, Partition};
use crate::element::Type;
use crate::error::Result;
use crate::runtime::core::buffer::Buffer;
use crate::runtime::work::stream;
use crate::runtime::work::view::View;
use parking_lot::Mutex;
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// What one thread writes or checks at a time.
const PIECE_BYTES: usize = 1 << 20;
/// The most of a buffer that the host holds at a time.
const WINDOW_BYTES: usize = 128 << 20;

/// The words from byte `offset` on, which must be a multiple of 8.
fn words(offset: usize) -> impl Iterator<Item = [u8; 8]> {
    (offset as u64 / 8 + 1..).map(|index| index.wrapping_mul(0x9E37_79B9_7F4A_7C15).to_ne_bytes())
}

fn write_piece(piece: &mut [u8], offset: usize) {
    let ((whole, rest), mut words) = (piece.as_chunks_mut(), words(offset));
    whole
        .iter_mut()
        .zip(&mut words)
        .for_each(|(place, word)| *place = word);
    rest.iter_mut()
        .zip(words.flatten())
        .for_each(|(place, byte)| *place = byte);
}

fn piece_matches(piece: &[u8], offset: usize) -> bool {
    let ((whole, rest), mut words) = (piece.as_chunks::<8>(), words(offset));
    whole
        .iter()
        .zip(&mut words)
        .all(|(found, word)| *found == word)
        && rest
            .iter()
            .zip(words.flatten())
            .all(|(found, byte)| *found == byte)
}

/// Gives each piece of `0..len` to `visit`, on several threads.
fn in_pieces(len: usize, visit: impl Fn(Range<usize>) + Sync) -> Result<()> {
    let partition = Partition::new(len, PIECE_BYTES, workers::threads());
    partition.run(|_| {
        partition.pieces().for_each(&visit);
        Ok(())
    })
}

/// Gives each piece of `bytes` to `change`, with its offset.
fn change_pieces(bytes: &mut [u8], change: impl Fn(&mut [u8], usize) + Sync) -> Result<()> {
    let len = bytes.len();
    let pieces: Vec<_> = bytes.chunks_mut(PIECE_BYTES).map(Mutex::new).collect();
    in_pieces(len, |piece| {
        change(&mut pieces[piece.start / PIECE_BYTES].lock(), piece.start)
    })
}

fn write_from(bytes: &mut [u8], offset: usize) -> Result<()> {
    change_pieces(bytes, |piece, start| write_piece(piece, offset + start))
}

fn matches_from(bytes: &[u8], offset: usize) -> Result<bool> {
    let matches = AtomicBool::new(true);
    in_pieces(bytes.len(), |piece| {
        matches.fetch_and(
            piece_matches(&bytes[piece.clone()], offset + piece.start),
            Relaxed,
        );
    })?;
    Ok(matches.into_inner())
}

/// One end of a copy.
pub enum End<'a> {
    Host(&'a mut [u8]),
    Buffer(&'a Rc<Buffer>),
}

impl End<'_> {
    pub fn clear(&mut self) -> Result<()> {
        match self {
            Self::Host(bytes) => change_pieces(bytes, |piece, _| piece.fill(0)),
            Self::Buffer(buffer) => View::whole(buffer)?.fill(stream::current(&buffer.device), 0),
        }
    }

    pub fn write_pattern(&mut self) -> Result<()> {
        match self {
            Self::Host(bytes) => write_from(bytes, 0),
            Self::Buffer(buffer) => in_windows(buffer, |view, window, offset| {
                write_from(window, offset)?;
                view.upload(&Source::new(Type::Raw, window))
            }),
        }
    }

    /// Looks at every byte.
    pub fn holds_pattern(&self) -> Result<bool> {
        let buffer = match self {
            Self::Host(bytes) => return matches_from(bytes, 0),
            Self::Buffer(buffer) => buffer,
        };
        let mut matches = true;
        in_windows(buffer, |view, window, offset| {
            view.download(&Sink::new(Type::Raw, window))?;
            matches_from(window, offset).map(|here| matches &= here)
        })?;
        Ok(matches)
    }
}

/// Gives `visit` each part of a buffer, with as much host memory, and the part's offset.
fn in_windows(
    buffer: &Rc<Buffer>,
    mut visit: impl FnMut(View, &mut [u8], usize) -> Result<()>,
) -> Result<()> {
    let mut window = vec![0; buffer.bytes().min(WINDOW_BYTES)];
    (0..buffer.bytes())
        .step_by(WINDOW_BYTES)
        .try_for_each(|offset| {
            let len = WINDOW_BYTES.min(buffer.bytes() - offset);
            visit(
                View::new("x", buffer, Type::Raw, offset, len)?,
                &mut window[..len],
                offset,
            )
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_wrong_or_misplaced_byte_shows() {
        let _lock = crate::lock::hold();
        let mut bytes = vec![0; 2 * PIECE_BYTES + 13];
        End::Host(&mut bytes).write_pattern().unwrap();
        assert!(matches_from(&bytes, 0).unwrap());
        for index in [
            0,
            7,
            PIECE_BYTES - 1,
            PIECE_BYTES,
            bytes.len() - 6,
            bytes.len() - 1,
        ] {
            bytes[index] ^= 1;
            assert!(!matches_from(&bytes, 0).unwrap(), "{index}");
            bytes[index] ^= 1;
        }
        assert!(matches_from(&bytes[PIECE_BYTES..], PIECE_BYTES).unwrap());
        assert!(!matches_from(&bytes[PIECE_BYTES..], 0).unwrap());
        assert!(!matches_from(&[0], 0).unwrap());
    }
}
