//! Which hooks a person has approved.
//!
//! A [`Review`] compares the configured hooks with the trust `store`, whose files are described in
//! `format` and `stored`. `matching` decides which record belongs to which hook. From a review,
//! [`apply`] works out what runs, and `change` records a person's decisions. `folders`
//! recognizes an approved project that has moved. `signed` adds what trusted signers have approved.

mod apply;
mod change;
mod folders;
mod format;
pub(crate) mod hash;
mod lock;
mod matching;
mod missing;
mod restore;
mod review;
mod signed;
mod store;
mod stored;
mod stored_rule;
mod summary;
#[cfg(test)]
pub(crate) mod tests;
mod warning;

pub(crate) use apply::apply;
#[cfg(feature = "cli")]
pub(crate) use apply::{fetched, pinned_digest};
pub(crate) use change::{Change, CommitError, ComponentBytes};
pub(crate) use folders::{LayersInStore, remember_folders};
pub(crate) use format::ApprovedVersion;
#[cfg(feature = "cli")]
pub(crate) use lock::Lock;
pub(crate) use review::{Review, ReviewedHook, TrustState};
pub(crate) use signed::{Accepted, ChangedPolicy, PolicyChange, needs_person};
#[cfg(feature = "cli")]
pub(crate) use signed::{Edition, SignedLayer, Signers};
pub(crate) use store::Store;
#[cfg(feature = "cli")]
pub(crate) use store::component_file;
pub(crate) use stored::StoredDefinition;
