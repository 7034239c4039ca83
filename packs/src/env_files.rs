//! `protect-env-files`

use hookbox_sdk::files::{Access, File};
use hookbox_sdk::{Description, Event, Policy, Verdict};

use crate::guard::{Finding, covers, guard, quoted, rules};

const TEMPLATES: [&str; 4] = [".example", ".sample", ".template", ".dist"];

guard! {
    /// Blocks reading and changing `.env` files.
    pub struct ProtectEnvFiles {
        /// More paths to protect.
        paths: Vec<String>,
    }
}

rules! {
    /// Reading, sourcing, copying or uploading a protected file.
    Read: Block => "For the names of the variables, read a template such as `.env.example`.",
    /// Creating, changing, renaming or deleting a protected file.
    Write: Block => "Change a template such as `.env.example`, and tell the user what to set.",
}

impl Policy for ProtectEnvFiles {
    const DESCRIPTION: Description = Description::new(
        "protect-env-files",
        "Blocks reading and changing .env files",
    )
    .matcher("Bash|Read|Grep|Edit|Write");

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let is_listed = |file: &File| self.paths.iter().any(|it| covers(event, it, file.path()));
        let files = guard.files().into_iter();
        let protected = files.filter(|file| is_env_file(file) || is_listed(file));
        let mut subjects = vec![".env"];
        subjects.extend(
            self.paths
                .iter()
                .filter_map(|it| it.rsplit(['/', '*']).find(|it| !it.is_empty())),
        );
        guard.verdict(protected.map(|file| finding(&file)), &subjects)
    }
}

fn is_env_file(file: &File) -> bool {
    let name = file.path().name();
    if TEMPLATES.iter().any(|template| name.ends_with(template)) {
        return false;
    }
    match name.strip_prefix(".env") {
        Some(rest) => {
            rest.is_empty()
                || rest.starts_with('.')
                || file.is_glob() && rest.starts_with(['*', '?', '[', '{'])
        }
        // `.e*` is aimed at it, and `.*` is not.
        None => name.starts_with(".e") && file.may_be(&file.path().join("../.env")),
    }
}

fn finding(file: &File) -> Finding<Rule> {
    let (rule, verb) = match file.access() {
        Access::Read => (Rule::Read, "read"),
        Access::Delete => (Rule::Write, "delete"),
        Access::Move => (Rule::Write, "rename"),
        _ => (Rule::Write, "change"),
    };
    Finding {
        rule,
        path: file.path().clone(),
        what: format!(
            "This would {verb} {}, which is for secrets.",
            quoted(file.path())
        ),
    }
}
