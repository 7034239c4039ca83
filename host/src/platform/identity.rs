//! Whose process this is, and on which machine.
//!
//! The system is asked, and never the environment, where any parent could set `USER`.

use std::sync::LazyLock;

/// The account's name, or its number if it has no name, as is common in a container.
pub(crate) fn user_name() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(super::account_name);
    &NAME
}

/// It is not cached, because a laptop's name can change while `serve` runs.
pub(crate) fn host_name() -> Option<String> {
    whoami::hostname().ok()
}
