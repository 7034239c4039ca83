//! Listing and managing hooks.

pub(crate) mod list;
