//! Giving a policy one spelling of the project, where the agent reaches it through a symbolic link.
//!
//! A policy compares paths as text. With two spellings, everything in the event's directory would
//! seem to be outside the project.

use std::borrow::Cow;
use std::path::Path;

use serde_json::Value;

use crate::protocol::Event;

/// The event and the project, such that the event's `cwd` starts with the project if it is in it.
pub(super) fn with_one_spelling<'a>(
    event: &'a Event,
    project: &'a Path,
    home: Option<&Path>,
) -> (Cow<'a, Event>, Cow<'a, Path>) {
    respell(event, project, home).unwrap_or((Cow::Borrowed(event), Cow::Borrowed(project)))
}

fn respell<'a>(
    event: &'a Event,
    project: &'a Path,
    home: Option<&Path>,
) -> Option<(Cow<'a, Event>, Cow<'a, Path>)> {
    let cwd = event.text("cwd")?;
    let cwd = Path::new(&*cwd);
    if cwd.starts_with(project) || cwd.is_relative() {
        return None;
    }
    let real_cwd = dunce::canonicalize(cwd).ok()?;
    let real_project = dunce::canonicalize(project).ok()?;
    let inner = real_cwd.strip_prefix(&real_project).ok()?;

    if let Some(link) = cwd.ancestors().nth(inner.components().count())
        && names_only_link(event, link, &real_project)
    {
        return Some((Cow::Borrowed(event), Cow::Owned(link.to_owned())));
    }

    // Where the link is the home itself, `..` must still lead to what a policy knows as `~`.
    let below_home = home.filter(|home| cwd.starts_with(home)).and_then(|home| {
        let rest = real_project
            .strip_prefix(dunce::canonicalize(home).ok()?)
            .ok()?;
        Some(Cow::Owned(home.iter().chain(rest).collect()))
    });
    let project = below_home.unwrap_or(Cow::Borrowed(project));
    let cwd: std::path::PathBuf = project.iter().chain(inner).collect();
    let json = Value::from(cwd.to_string_lossy()).to_string();
    Some((Cow::Owned(event.with_field("cwd", &json)), project))
}

/// Whether the call spells the project as `link`, and in no other way. A `..` rules that out, as
/// it leads to the real parent and not to the link's.
fn names_only_link(event: &Event, link: &Path, real_project: &Path) -> bool {
    let input = event.json("tool_input").unwrap_or_default();
    let names = |dir: &Path| input.contains(&*dir.to_string_lossy());
    names(link)
        && !names(real_project)
        && !input.contains("..")
        && dunce::canonicalize(link).is_ok_and(|target| target == real_project)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use serde_json::json;

    use super::*;

    #[test]
    fn a_link_to_the_project_or_to_the_home_leaves_the_directory_inside_both() {
        let temp = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(temp.path()).unwrap();
        std::fs::create_dir_all(root.join("disk/app/src")).unwrap();
        symlink(root.join("disk"), root.join("home")).unwrap();
        symlink(root.join("disk/app"), root.join("link")).unwrap();
        for (cwd, expected_cwd, expected_project) in [
            ("link/src", "disk/app/src", "disk/app"),
            ("home/app/src", "home/app/src", "home/app"),
            ("home", "home", "disk/app"),
        ] {
            let event = json!({"hook_event_name": "Stop", "cwd": root.join(cwd)});
            let event = Event::parse(event.to_string()).unwrap();
            let (project, home) = (root.join("disk/app"), root.join("home"));
            let (event, project) = with_one_spelling(&event, &project, Some(&home));
            assert_eq!(
                Path::new(&*event.text("cwd").unwrap()),
                root.join(expected_cwd)
            );
            assert_eq!(project, root.join(expected_project));
        }
    }

    #[test]
    fn a_call_that_names_the_link_alone_gets_the_link_as_its_project() {
        let temp = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(temp.path()).unwrap();
        let (real, link) = (root.join("app"), root.join("link"));
        std::fs::create_dir_all(real.join("src")).unwrap();
        symlink(&real, &link).unwrap();
        for (paths, expected) in [
            (vec![link.join("a")], &link),
            (vec![link.join("../a")], &real),
            (vec![link.join("a"), real.join("b")], &real),
        ] {
            let event = json!({
                "hook_event_name": "PreToolUse", "cwd": link.join("src"),
                "tool_name": "mcp__fs__read", "tool_input": {"paths": paths},
            });
            let event = Event::parse(event.to_string()).unwrap();
            let (event, project) = with_one_spelling(&event, &real, None);
            assert_eq!(project, *expected, "{paths:?}");
            assert_eq!(
                Path::new(&*event.text("cwd").unwrap()),
                expected.join("src")
            );
        }
    }
}
