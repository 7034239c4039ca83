//! Small blocks, which are nearly all that a parser allocates.
//!
//! A freed one goes on a list for its size, and is never merged with its neighbours. That takes a
//! fraction of dlmalloc's fuel.

use std::alloc::Layout;
use std::ptr;

/// Each block's size and address are a multiple of this.
pub(super) const ALIGN: usize = 8;
const MAX_BYTES: usize = 256;

/// Blocks are cut from slabs of this size.
pub(super) const SLAB_BYTES: usize = 4096;

/// The size of a small block, in units of [`ALIGN`].
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Size(usize);

impl Size {
    /// `None` if the block is not a small one.
    pub fn of(layout: Layout) -> Option<Self> {
        let is_small = layout.size() <= MAX_BYTES && layout.align() <= ALIGN;
        is_small.then(|| Self(layout.size().div_ceil(ALIGN)))
    }
}

pub(super) struct SmallBlocks {
    /// For each size, the block that was freed last. It starts with the address of the next.
    freed: [*mut u8; MAX_BYTES / ALIGN + 1],
    /// What is left of the last slab.
    rest: *mut u8,
    rest_bytes: usize,
}

impl SmallBlocks {
    pub const EMPTY: Self = Self {
        freed: [ptr::null_mut(); _],
        rest: ptr::null_mut(),
        rest_bytes: 0,
    };

    /// Null if a slab is needed, and `new_slab` gives null.
    pub fn take(&mut self, size: Size, new_slab: impl FnOnce() -> *mut u8) -> *mut u8 {
        let block = self.freed[size.0];
        if !block.is_null() {
            // SAFETY: `give_back` wrote an address there.
            self.freed[size.0] = unsafe { block.cast::<*mut u8>().read() };
            return block;
        }
        let bytes = size.0 * ALIGN;
        if self.rest_bytes < bytes {
            let slab = new_slab();
            if slab.is_null() {
                return slab;
            }
            (self.rest, self.rest_bytes) = (slab, SLAB_BYTES);
        }
        let block = self.rest;
        self.rest = block.wrapping_add(bytes);
        self.rest_bytes -= bytes;
        block
    }

    /// # Safety
    ///
    /// `block` is from [`Self::take`] with this `size`, and is no longer used.
    pub unsafe fn give_back(&mut self, block: *mut u8, size: Size) {
        // SAFETY: no block is empty, so each has the room and the alignment for an address.
        unsafe { block.cast::<*mut u8>().write(self.freed[size.0]) };
        self.freed[size.0] = block;
    }
}
