//! The CPU device's memory: finite, and not zero when fresh, like a card's.

use crate::backend::{Address, MemoryInfo, Space, host, limits};
use crate::error::{Error, Result};
use std::alloc::{Layout, alloc, dealloc};
use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// As on a GPU.
const ALIGNMENT: usize = 256;

/// A kernel with no bounds check overruns by less than a block of threads. A card shrugs that off,
/// and here it must not reach R's heap.
const SLACK: usize = 1024 * size_of::<f64>();

/// Marking all of a large block would commit memory that may never be used.
const MARKED_BYTES: usize = 1 << 20;
const MARK: u8 = 0xA5;

/// From this size a block is worth accounting for, and giving back, page by page.
const LARGE_BYTES: usize = 128 << 10;

/// Half the machine, which leaves R room for the same data.
pub fn total() -> usize {
    static TOTAL: OnceLock<usize> = OnceLock::new();
    *TOTAL.get_or_init(|| (limits::memory_size() / 2).min(limits::address_limit()))
}

/// Not a field of `Memory`, because `smi_trace()` reads it from another thread.
static USED: AtomicUsize = AtomicUsize::new(0);

pub fn used() -> usize {
    USED.load(Relaxed)
}

#[derive(Default)]
pub struct Memory {
    blocks: HashMap<Address, (Layout, Space)>,
}

impl Memory {
    pub fn info(&self) -> MemoryInfo {
        MemoryInfo {
            free: total().saturating_sub(used()),
            total: total(),
        }
    }

    pub fn allocate(&mut self, bytes: usize, space: Space) -> Result<Address> {
        let no_room = || Error::memory("The CPU device has no room. Free some of its buffers.");
        if space == Space::Device && bytes > self.info().free {
            return Err(no_room());
        }
        let layout = Layout::from_size_align(bytes + SLACK, ALIGNMENT).map_err(|_| no_room())?;
        // SAFETY: the size is not zero.
        let start = unsafe { alloc(layout) };
        if start.is_null() {
            return Err(no_room());
        }
        host::prefer_huge_pages(start, bytes);
        // SAFETY: inside the block.
        unsafe { start.write_bytes(MARK, bytes.min(MARKED_BYTES)) };
        if space == Space::Device {
            USED.fetch_add(bytes, Relaxed);
        }
        if bytes >= LARGE_BYTES {
            limits::promise(start as usize, bytes);
        }
        self.blocks.insert(start as Address, (layout, space));
        Ok(start as Address)
    }

    /// # Safety
    /// Nothing uses the block any more.
    pub unsafe fn free(&mut self, address: Address) {
        if let Some((layout, space)) = self.blocks.remove(&address) {
            if space == Space::Device {
                USED.fetch_sub(layout.size() - SLACK, Relaxed);
            }
            // SAFETY: allocated above with this layout, and no longer in the table.
            unsafe {
                if layout.size() - SLACK >= LARGE_BYTES {
                    limits::withdraw_promise(address as usize);
                    discard_pages(address as usize, layout.size());
                }
                dealloc(address as *mut u8, layout);
            }
        }
    }
}

/// malloc keeps the pages of a freed block of up to 32 MiB, unless it is the last in its heap.
///
/// # Safety
/// The range is the caller's, and its contents are not needed.
unsafe fn discard_pages(start: usize, bytes: usize) {
    let page = limits::page_size();
    let (first, end) = (start.next_multiple_of(page), (start + bytes) / page * page);
    unsafe { libc::madvise(first as _, end - first, libc::MADV_DONTNEED) };
}
