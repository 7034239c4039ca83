//! `protect-env-files`

use std::cell::LazyCell;

use hookbox_sdk::files::{Access, File};
use hookbox_sdk::shell::{Command, Script};
use hookbox_sdk::{Description, Event, Policy, Verdict, tools};

use crate::guard::{Finding, guard, quoted, reaches, rules};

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
    .matcher(tools::FILES);

    fn judge(&self, event: &Event) -> Verdict {
        let guard = self.guard(event);
        let is_protected = |file: &File| {
            is_env_file(file) && !event.is_temporary(file.path())
                || self.paths.iter().any(|it| reaches(event, it, file))
        };
        let mut files = match &guard.script {
            Some(script) => files_except_counted(script),
            None => event.files(),
        };
        files.extend(guard.named_files.iter().flatten().cloned());
        files.retain(is_protected);
        let is_only_searched =
            |file: &File| file.access() == Access::Read && !file.shows_contents();
        let hands_on_names = |script| opens_what_a_search_lists(script, is_protected);
        if files.iter().any(is_only_searched) && !guard.script.as_ref().is_some_and(hands_on_names)
        {
            files.retain(|file| !is_only_searched(file));
        }
        let mut subjects = vec![".env"];
        subjects.extend(
            self.paths
                .iter()
                .filter_map(|it| it.rsplit(['/', '*']).find(|it| !it.is_empty())),
        );
        guard.verdict(files.iter().map(finding), &subjects)
    }

    fn reads_content(&self, event: &Event) -> bool {
        crate::guard::reads_content(event, &self.tools)
    }
}

/// The script's files, without those that are only piped to a search that prints no line, as in
/// `cat .env | grep -c KEY`.
fn files_except_counted(script: &Script) -> Vec<File> {
    let is_cat = |command: &Command| matches!(command.program(), "cat" | "get-content");
    let contents = LazyCell::new(|| script.trace(is_cat));
    let is_quiet_search = |command: &Command| match command.program() {
        "grep" | "egrep" | "fgrep" | "rg" => command.options("-e").has("-q -c --quiet --count"),
        "select-string" => command.options("").has("-Quiet"),
        _ => false,
    };
    let commands = script.commands();
    let mut files = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        let is_counted = is_cat(command)
            && commands
                .get(index + 1)
                .is_some_and(|next| is_quiet_search(next) && contents.reaches(next.stdin()));
        let own = script.files_of(command).into_iter();
        files.extend(own.filter(|file| !is_counted || file.access() != Access::Read));
    }
    files
}

/// As in `grep -l KEY .env* | xargs cat`, where only the search names the protected files.
fn opens_what_a_search_lists(script: &Script, is_protected: impl Fn(&File) -> bool) -> bool {
    let names = script.trace(|command| {
        command.options("-e").has("-l --files-with-matches")
            && script.files_of(command).iter().any(&is_protected)
    });
    let opens_a_name = |command: &Command| {
        command.args().iter().any(|arg| names.reaches(arg))
            && script
                .files_of(command)
                .iter()
                .any(|file| !file.path().is_known())
    };
    script.commands().iter().any(opens_a_name)
}

fn is_env_file(file: &File) -> bool {
    // macOS and Windows ignore case.
    let name = file.path().name().to_ascii_lowercase();
    // In the filter of a search or a `find`, a leading `*` also matches before a dot.
    let is_filter = file.is_glob() && file.path().components().any(|it| it == "**");
    let name = if is_filter {
        name.trim_start_matches('*')
    } else {
        &name
    };
    if TEMPLATES
        .iter()
        .any(|template| name.trim_end_matches('*').ends_with(template))
    {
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
    let (rule, verb, harm) = match file.access() {
        Access::Read => (Rule::Read, "read", "that must not leak"),
        Access::Delete => (Rule::Write, "delete", "that git cannot restore"),
        Access::Move => (Rule::Write, "rename", "that git cannot restore"),
        _ => (Rule::Write, "change", "that git cannot restore"),
    };
    Finding {
        rule,
        path: file.path().clone(),
        what: format!(
            "This would {verb} {}, which holds secrets {harm}.",
            quoted(file.path())
        ),
    }
}
