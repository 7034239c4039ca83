//! Added context: each session starts with the project's notes, which a `read` grant opens.

use std::{fs, io};

use hookbox_sdk::{Description, Event, EventKind, Policy, Verdict};

#[derive(serde::Deserialize)]
struct ProjectNotes;

impl Policy for ProjectNotes {
    const DESCRIPTION: Description =
        Description::new("project-notes", "Gives the model docs/agent-notes.md")
            .events(&[EventKind::SessionStart, EventKind::SubagentStart])
            .needs_read(&["docs"]);

    fn judge(&self, event: &Event) -> Verdict {
        match fs::read_to_string(format!("{}/docs/agent-notes.md", event.project())) {
            Ok(notes) => Verdict::pass().context(notes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Verdict::pass(),
            Err(error) => Verdict::pass().warning(format!("docs/agent-notes.md: {error}")),
        }
    }
}

hookbox_sdk::export!(ProjectNotes);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_notes_where_there_are_some() {
        let start = |project| Event::session_start("startup").with_project(project);
        let verdict = ProjectNotes.judge(&start("sample-project"));
        assert!(verdict.context.unwrap().contains("make check"));
        assert_eq!(ProjectNotes.judge(&start("src")), Verdict::pass());
    }
}
