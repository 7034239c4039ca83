//! Where the answers to a command's questions come from.

use super::terminal;
use crate::manage::hooks::Confirm;

pub(super) enum Answers {
    AlwaysYes,
    FromTerminal,
    /// There is no terminal, so a question is an error.
    Unavailable {
        fix: &'static str,
    },
}

impl Confirm for Answers {
    async fn confirm(&self, details: String, question: &'static str) -> anyhow::Result<bool> {
        match self {
            Self::AlwaysYes => Ok(true),
            // Waiting on another thread lets Ctrl-C end the program.
            Self::FromTerminal => {
                let ask = move || {
                    terminal::show(&details);
                    terminal::confirm(question)
                };
                tokio::task::spawn_blocking(ask).await?
            }
            Self::Unavailable { fix } => {
                anyhow::bail!("{details}\nThere is no terminal to ask on: {fix}")
            }
        }
    }
}
