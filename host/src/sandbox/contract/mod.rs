//! The versions of the guest contract that this hookbox can run.
//!
//! Each version has one file, which is the only user of that version's generated types and converts
//! between them and hookbox's own. To add a version, add its file and a variant of [`Policies`].

mod v0_1;

use wasmtime::component::Component;

#[cfg(feature = "cli")]
use super::Description;
use super::call::{Budget, Callee};
use super::wasi::World;
use super::{Call, Failure, Report};

/// The interfaces that a component may export to be a policy.
pub(super) const INTERFACES: &[&str] = &[v0_1::INTERFACE];

/// The functions that a component exports, in the version that it was built for.
#[derive(Clone, Copy)]
pub(super) enum Policies {
    V0_1(v0_1::Exports),
}

impl Policies {
    /// `None` if the component exports no version of the contract that is known here.
    pub fn find(component: &Component) -> Result<Option<Self>, Failure> {
        Ok(v0_1::Exports::find(component)?.map(Self::V0_1))
    }

    #[cfg(feature = "cli")]
    pub async fn describe(self, callee: &Callee) -> Result<Vec<Description>, Failure> {
        match self {
            Self::V0_1(exports) => exports.describe(callee).await,
        }
    }

    pub async fn check(
        self,
        callee: &Callee,
        policy: Option<&str>,
        settings: &str,
    ) -> Result<(), Failure> {
        match self {
            Self::V0_1(exports) => exports.check(callee, policy, settings).await,
        }
    }

    pub async fn judge(
        self,
        callee: &Callee,
        world: World,
        budget: Budget,
        call: &Call<'_>,
    ) -> Report {
        match self {
            Self::V0_1(exports) => exports.judge(callee, world, budget, call).await,
        }
    }

    /// The function that prepares a snapshot. It takes no arguments and returns nothing.
    #[cfg(feature = "cli")]
    pub fn warm_up(self) -> wasmtime::component::ComponentExportIndex {
        match self {
            Self::V0_1(exports) => exports.warm_up,
        }
    }
}
