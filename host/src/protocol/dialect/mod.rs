//! Reading the answer of a command or MCP hook in hookbox's own layers.

mod claude_code;
mod refusal;

use serde::{Deserialize, Serialize};

use super::process::{self, Exit, Finished};
use super::{Decision, EventKind, Verdict};

/// Whose rules a command hook follows, whichever agent it runs under.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Dialect {
    /// `allow` only carries a rewrite, and an unknown key fails the run.
    #[default]
    Codex,
    /// `allow` skips the permission prompt, and unknown keys are ignored.
    ClaudeCode,
}

impl Dialect {
    /// Reads an answer by this dialect's rules, except that a refusal counts in any form.
    pub fn judge(self, kind: EventKind, finished: &Finished) -> Verdict {
        match self {
            Self::Codex => {
                let verdict = or_refusal(process::judge(kind, finished), kind, finished);
                with_dialect_advice(verdict, kind, finished)
            }
            Self::ClaudeCode => {
                let verdict = claude_code::judge(kind, finished);
                if verdict.decision.is_ok() && !kind.rules().takes_block {
                    return verdict;
                }
                refusal::keeping_output(or_refusal(verdict, kind, finished))
            }
        }
    }
}

/// Reads the text of an MCP tool's result by Codex's rules, except that a refusal counts in any form.
pub(crate) fn judge_tool_text(kind: EventKind, text: &str) -> Verdict {
    let mut finished = Finished::without_output(Exit::Code(0));
    finished.stdout.bytes = text.into();
    or_refusal(process::judge(kind, &finished), kind, &finished)
}

fn or_refusal(verdict: Verdict, kind: EventKind, finished: &Finished) -> Verdict {
    match &verdict.decision {
        Ok(Decision::Ask { .. } | Decision::Block { .. } | Decision::Stop { .. }) => verdict,
        _ => refusal::find(kind, finished).unwrap_or(verdict),
    }
}

/// If Claude Code would accept an answer that failed, the error names the key that admits it.
fn with_dialect_advice(mut verdict: Verdict, kind: EventKind, finished: &Finished) -> Verdict {
    if let Err(error) = &mut verdict.decision
        && claude_code::judge(kind, finished).decision.is_ok()
    {
        *error +=
            ". If it was written for Claude Code, add `dialect = \"claude-code\"` to its entry";
    }
    verdict
}
