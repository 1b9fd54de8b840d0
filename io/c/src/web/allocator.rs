//! Rust allocates from the C library that Lua is linked with, since two allocators cannot share one memory.

use std::alloc::{GlobalAlloc, Layout};

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut u8;
    safe fn aligned_alloc(alignment: usize, size: usize) -> *mut u8;
    fn realloc(block: *mut u8, size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

/// What `malloc` aligns to.
const ALIGNMENT: usize = 16;

struct Libc;

#[global_allocator]
static LIBC: Libc = Libc;

// SAFETY: each block comes from the C library with the alignment that was asked for, and goes back there.
unsafe impl GlobalAlloc for Libc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= ALIGNMENT { malloc(layout.size()) } else { aligned_alloc(layout.align(), layout.size()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        unsafe { free(block) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if layout.align() <= ALIGNMENT {
            return unsafe { realloc(block, size) };
        }
        let moved = aligned_alloc(layout.align(), size);
        if !moved.is_null() {
            unsafe {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                free(block);
            }
        }
        moved
    }
}

/// Room for an argument or a result, or null.
#[unsafe(no_mangle)]
pub extern "C" fn cuework_web_allocate(size: usize) -> *mut u8 {
    malloc(size)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuework_web_free(block: *mut u8) {
    unsafe { free(block) }
}
