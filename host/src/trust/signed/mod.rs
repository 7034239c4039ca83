//! What the signatures of trusted signers approve.
//!
//! These approvals are kept apart from the person's own, in the file that `history` describes, and
//! `overlay` lays them over the person's each time that a layer is reviewed. So removing a signer
//! withdraws exactly what that signer gave. `open` judges the signature that a layer has now, `accept`
//! works out what a new one changes, and `save` stores that. `reinstate` ends a person's decision
//! against a signed policy.

mod accept;
mod history;
mod open;
mod overlay;
mod reinstate;
mod save;
mod scope;
mod signers;
mod warning;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

pub(crate) use accept::{Accepted, ChangedPolicy, PolicyChange};
#[cfg(feature = "cli")]
pub(crate) use history::Edition;
pub(crate) use scope::needs_person;
pub(crate) use signers::Signers;

use self::accept::Verified;
use self::history::History;
use self::overlay::Overlay;
use crate::digest::Digest;
use crate::signature::{Signature, Time};

/// A project's layer that has a signature, or has had one.
#[derive(Debug)]
pub(crate) struct SignedLayer {
    /// The layer's `.hookbox/`.
    pub dir: PathBuf,
    /// `None` if its file is missing or cannot be read.
    pub signature: Option<Signature>,
    pub standing: Standing,
    pub(super) overlay: Overlay,
    history: History,
    /// A signature that this review has verified, and that the store does not know yet.
    unsaved: Option<Verified>,
    /// The policies that this review has reinstated, which the store does not know yet.
    returned: BTreeSet<String>,
    /// Why either could not be stored.
    save_error: Option<String>,
    /// The project's own files for signed components of which the store has no copy.
    pub(super) uncopied: HashMap<Digest, PathBuf>,
}

/// What a layer's signature counts for in this clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is the latest that was accepted.
    Current,
    /// It only adds policies, because one of this later time was accepted.
    Older(Time),
    /// The file is gone.
    Missing,
    UnknownSigner,
    /// It was made for another layer than the one that this clone has accepted.
    OtherId,
    /// It approves nothing, for this reason.
    Invalid(String),
}
