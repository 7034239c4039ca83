//! The versions of the guest contract that this hookbox can run.
//!
//! Each version has one file, which converts between that version's generated types and hookbox's
//! own. To add a version, add its file and a variant of [`Version`].

mod shared_call;
mod v0_1;
mod v0_2;

use wasmtime::component::{Component, ComponentExportIndex, Linker};

pub(super) use self::shared_call::SharedCall;
#[cfg(feature = "cli")]
use super::Description;
use super::call::{Budget, Callee};
use super::failure::QUOTED_CHARS;
use super::wasi::{State, World};
use super::{Call, Failure, Report};
use crate::text::excerpt;

#[derive(Clone, Copy)]
pub(super) enum Version {
    V0_1,
    V0_2,
}

impl Version {
    /// Oldest first.
    pub const ALL: [Self; 2] = [Self::V0_1, Self::V0_2];

    /// The interface that a component exports to be a policy.
    pub fn interface(self) -> &'static str {
        match self {
            Self::V0_1 => "hookbox:hook/policies@0.1.0",
            Self::V0_2 => "hookbox:hook/policies@0.2.0",
        }
    }
}

/// Defines the interface called `import`, if it is one of the contract's.
pub(super) fn link(linker: &mut Linker<State>, import: &str) -> wasmtime::Result<()> {
    match import {
        v0_2::FACTS => v0_2::link_facts(linker),
        _ => Ok(()),
    }
}

/// The functions that a component exports. The type of each is checked only when it is called.
#[derive(Clone, Copy)]
pub(super) struct Policies {
    version: Version,
    #[cfg(feature = "cli")]
    describe: ComponentExportIndex,
    check: ComponentExportIndex,
    judge: ComponentExportIndex,
    #[cfg(feature = "cli")]
    warm_up: ComponentExportIndex,
}

impl Policies {
    /// `None` if the component exports no version of the contract that is known here.
    pub fn find(component: &Component) -> Result<Option<Self>, Failure> {
        let newest = Version::ALL.into_iter().rev().find_map(|version| {
            let interface = component.get_export_index(None, version.interface())?;
            Some((version, interface))
        });
        let Some((version, interface)) = newest else {
            return Ok(None);
        };
        let function = |name: &str| {
            component
                .get_export_index(Some(&interface), name)
                .ok_or_else(|| Failure::missing_function(version.interface(), name))
        };
        Ok(Some(Self {
            version,
            #[cfg(feature = "cli")]
            describe: function("describe")?,
            #[cfg(feature = "cli")]
            warm_up: function("warm-up")?,
            check: function("check")?,
            judge: function("judge")?,
        }))
    }

    #[cfg(feature = "cli")]
    pub async fn describe(self, callee: &Callee) -> Result<Vec<Description>, Failure> {
        match self.version {
            Version::V0_1 => v0_1::describe(callee, self.describe).await,
            Version::V0_2 => v0_2::describe(callee, self.describe).await,
        }
    }

    /// This function is the same in every version.
    pub async fn check(
        self,
        callee: &Callee,
        policy: Option<&str>,
        settings: &str,
    ) -> Result<(), Failure> {
        let arguments = (policy.map(str::to_owned), settings.to_owned());
        let (result,): (Result<(), String>,) =
            callee.call_without_grants(self.check, arguments).await?;
        result.map_err(|error| Failure(excerpt(&error, QUOTED_CHARS)))
    }

    pub async fn judge(
        self,
        callee: &Callee,
        world: World,
        budget: Budget,
        call: &Call<'_>,
    ) -> Report {
        match self.version {
            Version::V0_1 => v0_1::judge(callee, self.judge, world, budget, call).await,
            Version::V0_2 => v0_2::judge(callee, self.judge, world, budget, call).await,
        }
    }

    /// The function that prepares a snapshot. It takes no arguments and returns nothing.
    #[cfg(feature = "cli")]
    pub fn warm_up(self) -> ComponentExportIndex {
        self.warm_up
    }
}
