//! A heap that starts afresh whenever it is empty.
//!
//! Allocating costs fuel, and how much depends on the gaps that earlier work has left. A policy
//! frees all that it allocates, so the next one in the same instance finds the heap exactly as the
//! first did, and uses the fuel that it would use alone. A policy must therefore keep nothing
//! allocated in a `static`.

#![allow(unsafe_code, reason = "an allocator hands out raw memory")]

mod small;

use std::alloc::{GlobalAlloc, Layout};
use std::arch::wasm32::{memory_grow, memory_size};
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::ptr;

use dlmalloc::Dlmalloc;

use self::small::{ALIGN, SLAB_BYTES, Size, SmallBlocks};

const PAGE_BYTES: usize = 64 * 1024;

/// Most calls need no more than this, and so spare the host the system calls that grow a memory.
const RESERVE_BYTES: usize = 4 * PAGE_BYTES;

#[repr(C, align(16))]
struct Reserve([u8; RESERVE_BYTES]);

static mut RESERVE: Reserve = Reserve([0; RESERVE_BYTES]);

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

thread_local! {
    static HEAP: RefCell<Heap> = const { RefCell::new(Heap::new(0, 0, 0)) };
}

/// Keeps all that is allocated now for good. What remains counts as an empty heap.
pub(crate) fn keep_all() {
    HEAP.with_borrow_mut(|heap| {
        let pages = heap.blocks.allocator();
        *heap = Heap::new(pages.next.get(), pages.grown.get(), pages.end.get());
    });
}

struct Allocator;

struct Heap {
    blocks: Dlmalloc<Pages>,
    small: SmallBlocks,
    blocks_in_use: usize,
    /// Blocks below this address are from before [`keep_all`], and are never freed.
    floor: usize,
}

/// Hands out the instance's memory from `start` upwards: first the reserve, then grown pages.
struct Pages {
    start: Cell<usize>,
    next: Cell<usize>,
    /// Where the pages begin that were grown for this heap.
    grown: Cell<usize>,
    end: Cell<usize>,
}

impl Heap {
    const fn new(start: usize, grown: usize, end: usize) -> Self {
        Self {
            blocks: Dlmalloc::new_with_allocator(Pages {
                start: Cell::new(start),
                next: Cell::new(start),
                grown: Cell::new(grown),
                end: Cell::new(end),
            }),
            small: SmallBlocks::EMPTY,
            blocks_in_use: 0,
            floor: start,
        }
    }
}

fn reserve() -> Range<usize> {
    let start = (&raw mut RESERVE).expose_provenance();
    start..start + RESERVE_BYTES
}

// SAFETY: each block lies in one of dlmalloc's. The heap is replaced only when it has none in use,
// or by one whose memory lies above them all.
unsafe impl GlobalAlloc for Allocator {
    // A copy of these at every call would add 180 KB to the component.
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.with_borrow_mut(|heap| {
            heap.blocks_in_use += 1;
            match Size::of(layout) {
                // SAFETY: a slab's layout is valid.
                Some(size) => heap
                    .small
                    .take(size, || unsafe { heap.blocks.malloc(SLAB_BYTES, ALIGN) }),
                // SAFETY: the caller's layout is valid.
                None => unsafe { heap.blocks.malloc(layout.size(), layout.align()) },
            }
        })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HEAP.with_borrow_mut(|heap| {
            if block.addr() < heap.floor {
                return;
            }
            // SAFETY: a block above the floor is from this heap, and its layout says from where.
            unsafe {
                match Size::of(layout) {
                    Some(size) => heap.small.give_back(block, size),
                    None => heap.blocks.free(block, layout.size(), layout.align()),
                }
            }
            heap.blocks_in_use -= 1;
            if heap.blocks_in_use == 0 {
                let pages = heap.blocks.allocator();
                *heap = Heap::new(pages.start.get(), pages.grown.get(), pages.end.get());
            }
        });
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        let floor = HEAP.with_borrow(|heap| heap.floor);
        assert!(block.addr() >= floor, "what is kept must not change");
        // SAFETY: the caller promises that this layout is valid.
        let new_layout = unsafe { Layout::from_size_align_unchecked(new_size, layout.align()) };
        match (Size::of(layout), Size::of(new_layout)) {
            // SAFETY: a large block above the floor is from this dlmalloc.
            (None, None) => HEAP.with_borrow_mut(|heap| unsafe {
                (heap.blocks).realloc(block, layout.size(), layout.align(), new_size)
            }),
            (old, new) if old == new => block,
            // SAFETY: both blocks are in use, so they do not overlap, and each holds what is copied.
            _ => unsafe {
                let moved = self.alloc(new_layout);
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}

// SAFETY: each range is inside the memory, and is handed out once in the life of a `Heap`.
unsafe impl dlmalloc::Allocator for Pages {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        const NONE: (*mut u8, usize, u32) = (ptr::null_mut(), 0, 0);
        let end = memory_size::<0>() * PAGE_BYTES;
        let reserve = reserve();
        if end != self.end.get() {
            // The pages up to here are the program's own, or the C library's.
            self.grown.set(end);
            self.end.set(end);
            for address in [&self.start, &self.next] {
                let is_grown = address.get() > reserve.end;
                address.set(if is_grown {
                    end
                } else {
                    address.get().max(reserve.start)
                });
            }
        }
        let Some(size) = size.checked_next_multiple_of(PAGE_BYTES) else {
            return NONE;
        };
        let first = match reserve.end.checked_sub(self.next.get()) {
            Some(left) if left < size => self.grown.get(),
            _ => self.next.get(),
        };
        let Some(next) = first.checked_add(size) else {
            return NONE;
        };
        // Growing by nothing costs the same fuel as growing, which skipping it would not.
        if memory_grow::<0>(next.saturating_sub(end) / PAGE_BYTES) == usize::MAX {
            return NONE;
        }
        self.next.set(next);
        self.end.set(memory_size::<0>() * PAGE_BYTES);
        (ptr::with_exposed_provenance_mut(first), size, 0)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        false
    }

    fn page_size(&self) -> usize {
        PAGE_BYTES
    }
}
