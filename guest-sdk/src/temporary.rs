//! Which paths are temporary.

use crate::Event;
use crate::path::Path;

/// Stands for the name that `mktemp` picks, in whichever directory.
pub(crate) const MKTEMP_NAME: &str = "mktemp.\u{FFFD}";
/// Stands for `$TMPDIR`, which is a different directory on each system.
pub(crate) const TMPDIR: &str = "/tmp/\u{FFFD}";

impl Event {
    /// Whether `path` was made by `mktemp`, or is below `/tmp`, `/var/tmp`, `$TMPDIR` or Windows'
    /// `TEMP`. A project or a home that lies there is not temporary.
    ///
    /// ```
    /// use hookbox_sdk::Event;
    ///
    /// let event = Event::bash("cd \"$(mktemp -d)\" && git init");
    /// let script = event.shell().unwrap();
    /// assert!(event.is_temporary(script.commands().last().unwrap().cwd()));
    /// assert!(!event.is_temporary(&event.path("/tmp")));
    /// ```
    pub fn is_temporary(&self, path: &Path) -> bool {
        if path.components().any(|name| name == MKTEMP_NAME) {
            return true;
        }
        let Some(depth) = temporary_directory_depth(path) else {
            return false;
        };
        let overlaps = |place: &Path| {
            path.is_within(place) || place.is_within(path) || place.matches(&path.join("**"))
        };
        // Windows' `TEMP` is in the home, so only a place inside the temporary directory counts.
        let project = Some(Path::new(self.project())).filter(|it| it.components().count() >= depth);
        let home = self.home().map(Path::new);
        let home = home.filter(|home| home.components().count() > depth);
        !project.iter().chain(&home).any(overlaps)
    }
}

/// How many of the path's components name the temporary directory that it is below.
fn temporary_directory_depth(path: &Path) -> Option<usize> {
    let names: Vec<&str> = path.components().take(8).collect();
    let depth = match names.as_slice() {
        ["tmp", ..] => 1,
        ["var", "tmp" | "folders", ..] | ["dev", "shm", ..] | ["private", "tmp", ..] => 2,
        ["private", "var", "tmp" | "folders", ..] => 3,
        _ => end_of(&names, &["AppData", "Local", "Temp"])
            .or_else(|| end_of(&names, &["Windows", "Temp"]))?,
    };
    (names.len() > depth).then_some(depth)
}

/// Where the first run of `wanted` ends in `names`, without regard to case.
fn end_of(names: &[&str], wanted: &[&str]) -> Option<usize> {
    let is_wanted = |run: &[&str]| {
        run.iter()
            .zip(wanted)
            .all(|(a, b)| a.eq_ignore_ascii_case(b))
    };
    let start = names.windows(wanted.len()).position(is_wanted)?;
    Some(start + wanted.len())
}
