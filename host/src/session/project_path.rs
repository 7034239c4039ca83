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
    match respell(event, project, home) {
        Some((event, project)) => (Cow::Owned(event), project),
        None => (Cow::Borrowed(event), Cow::Borrowed(project)),
    }
}

fn respell<'a>(
    event: &Event,
    project: &'a Path,
    home: Option<&Path>,
) -> Option<(Event, Cow<'a, Path>)> {
    let cwd = event.text("cwd")?;
    let cwd = Path::new(&*cwd);
    if cwd.starts_with(project) || cwd.is_relative() {
        return None;
    }
    let real_cwd = dunce::canonicalize(cwd).ok()?;
    let real_project = dunce::canonicalize(project).ok()?;
    let inner = real_cwd.strip_prefix(&real_project).ok()?;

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
    Some((event.with_field("cwd", &json), project))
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
}
