#![doc = include_str!("../README.md")]

mod access;
mod argument_check;
mod description;
mod event;
mod export;
pub mod facts;
pub mod files;
mod glob;
mod parsed_call;
mod path;
mod policy;
mod sample_events;
mod sample_facts;
mod session;
mod settings;
pub mod shell;
mod state;
mod temporary;
mod tool_call;
mod tool_output;
pub mod tools;
mod verdict;

pub use description::Description;
pub use event::{Event, EventKind};
pub use policy::Policy;
pub use serde_json::{Value, json};
pub use session::Session;
pub use settings::SettingsError;
pub use tool_call::ToolCall;
pub use verdict::{Decision, Verdict};

/// What [`export!`] expands to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::export::{Component, Entry, Exports, SharedCall};

    // The canonical ABI passes raw pointers.
    #[allow(missing_docs, unsafe_code, clippy::all, clippy::restriction)]
    pub mod bindings {
        wit_bindgen::generate!({
            path: "wit/0.2.0",
            pub_export_macro: true,
            export_macro_name: "export_component",
        });
    }
}

use __private::bindings::hookbox::hook::types as wit;
