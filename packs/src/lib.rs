//! hookbox's built-in policies, as one component. `docs/packs.md` is their manual.

mod action;
mod branches;
mod catalog;
mod commands;
mod credentials;
mod databases;
mod destructive;
mod env_files;
mod force_push;
mod format_after_edit;
mod glob;
mod guard;
#[cfg(target_arch = "wasm32")]
mod heap;
mod hooks;
mod infrastructure;
mod lists;
mod log_commands;
mod loops;
mod named_tools;
mod pipe_to_shell;
mod places;
mod require_tests;
mod rules;
mod secrets;
#[cfg(target_arch = "wasm32")]
mod shared_call;
mod testing;
mod view;
mod work;

pub use action::Action;
pub use branches::ProtectBranches;
pub use catalog::{Catalog, RuleInfo, SettingInfo};
pub use credentials::ProtectCredentials;
pub use databases::ProtectDatabases;
pub use destructive::BlockDestructive;
pub use env_files::ProtectEnvFiles;
pub use force_push::BlockForcePush;
pub use format_after_edit::FormatAfterEdit;
pub use hooks::ProtectHooks;
pub use infrastructure::ProtectInfrastructure;
pub use log_commands::LogBashCommands;
pub use loops::StopLoops;
pub use pipe_to_shell::BlockPipeToShell;
pub use require_tests::RequireTestsOnStop;
pub use rules::Rules;
pub use secrets::{BlockSecrets, RedactSecrets};
pub use testing::RequireTests;
pub use work::ProtectWork;

hookbox_sdk::export!(
    BlockForcePush,
    ProtectEnvFiles,
    BlockDestructive,
    BlockPipeToShell,
    BlockSecrets,
    ProtectHooks,
    ProtectCredentials,
    ProtectDatabases,
    ProtectInfrastructure,
    ProtectWork,
    ProtectBranches,
    RequireTests,
    StopLoops,
    RedactSecrets,
    FormatAfterEdit,
    RequireTestsOnStop,
    LogBashCommands,
    Rules,
    view::View,
);
