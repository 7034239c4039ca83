//! The packs, run natively. `tests/packs.rs` at the top of the checkout runs them in the sandbox.

mod cases;
