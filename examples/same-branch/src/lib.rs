//! Facts and state: if the branch changes in the middle of a session, the next edit is refused
//! once, so that the agent does not go on from what it read on the old one.

use hookbox_sdk::{Description, Event, Policy, Verdict};

#[derive(serde::Deserialize)]
struct SameBranch;

#[derive(Default, serde::Deserialize, serde::Serialize)]
#[serde(default)]
struct State {
    /// The branch at the session's last edit.
    branch: Option<String>,
}

impl Policy for SameBranch {
    const DESCRIPTION: Description =
        Description::new("same-branch", "Tells the agent when the branch has changed")
            .matcher("Edit|Write")
            .needs_facts()
            .needs_state();

    fn judge(&self, event: &Event) -> Verdict {
        let branch = match event.git_branch(&event.path(event.project())) {
            Ok(Some(branch)) => branch,
            Ok(None) => return Verdict::pass(),
            Err(error) => return Verdict::fail(error.to_string()),
        };
        event.update_state(|state: &mut State| match state.branch.replace(branch.clone()) {
            Some(old) if old != branch => Verdict::block(format!(
                "The branch has changed from {old} to {branch}. Read the file again before you edit."
            )),
            _ => Verdict::pass(),
        })
    }

    fn reads_content(&self, _: &Event) -> bool {
        false
    }
}

hookbox_sdk::export!(SameBranch);

#[cfg(test)]
mod tests {
    use hookbox_sdk::{Session, json};

    use super::*;

    #[test]
    fn refuses_the_first_edit_on_another_branch() {
        let edit_on =
            |branch| Event::tool("Edit", json!({"file_path": "a.rs"})).with_branch(branch);
        let mut session = Session::new(SameBranch);
        session.judge(edit_on("fix")).assert_pass();
        session
            .judge(edit_on("main"))
            .assert_block("from fix to main");
        session.judge(edit_on("main")).assert_pass();
        assert_eq!(session.state(), &json!({"branch": "main"}));
    }
}
