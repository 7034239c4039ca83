//! Letting one call through, as `hookbox allow` does.
//!
//! A dispatch records a [`Refusal`] in the [`Store`]. A person turns that into an exception, which
//! lets the same call past the same guards. [`Overrides`] does both for one dispatch.

mod call;
mod model;
mod overrides;
mod store;

#[cfg(feature = "cli")]
pub(crate) use model::{Exception, Guard, Refusal, Uses};
pub(crate) use overrides::Overrides;
#[cfg(feature = "cli")]
pub(crate) use store::Store;
