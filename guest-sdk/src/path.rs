//! Paths in one spelling.

use std::fmt;
use std::sync::Arc;

use crate::glob;

/// Stands in a [`Word`](crate::shell::Word) or a [`Path`] for each stretch that cannot be known
/// before the command runs, such as a variable from the environment or a program's output.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// An absolute path with `/` between its components, and no `.` or `..`.
///
/// `C:\x` and `C:/x` become `/c/x`, as Git Bash spells it, and are compared without regard to case.
/// Where the start of a path cannot be known, it starts with [`UNKNOWN`]. Links are not followed:
/// a policy sees no file system.
///
/// ```
/// use hookbox_sdk::files::Path;
///
/// let path = Path::new("/repo/web").join("../api/./main.rs");
/// assert_eq!((path.as_str(), path.name()), ("/repo/api/main.rs", "main.rs"));
/// assert!(path.is_within(&Path::new("/repo")));
/// assert!(path.matches(&Path::new("/repo/**/*.rs")));
/// assert_eq!(Path::new(r"C:\Users\Dev"), Path::new("/c/users/dev"));
/// ```
#[derive(Clone, Debug)]
pub struct Path {
    text: Arc<str>,
    /// It was written with a drive, or is below a path that was.
    windows: bool,
}

impl Path {
    /// A relative `text` is taken to be in a directory that is not known.
    pub fn new(text: &str) -> Self {
        let unknown = Self {
            text: UNKNOWN.to_string().into(),
            windows: false,
        };
        unknown.join(text)
    }

    /// Where `text` leads from this directory.
    #[must_use]
    pub fn join(&self, text: &str) -> Self {
        let text = text.strip_prefix(r"\\?\").unwrap_or(text);
        let (mut path, rest, windows) = match text.as_bytes() {
            [drive, b':'] | [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => (
                format!("/{}", char::from(drive.to_ascii_lowercase())),
                &text[2..],
                true,
            ),
            [b'/', ..] => (String::new(), text, self.windows),
            // A share on another machine, and the root of the current drive.
            [b'\\', b'\\', ..] if self.windows => (String::new(), text, true),
            [b'\\', ..] if self.windows => {
                let drive = self.components().next().filter(|first| first.len() == 1);
                (
                    drive.map(|it| format!("/{it}")).unwrap_or_default(),
                    text,
                    true,
                )
            }
            _ if text.starts_with(UNKNOWN) => (UNKNOWN.to_string(), text, self.windows),
            _ => (
                self.text.trim_end_matches('/').to_owned(),
                text,
                self.windows,
            ),
        };
        let rest = rest
            .strip_prefix(UNKNOWN)
            .filter(|it| it.is_empty() || it.starts_with('/') || windows && it.starts_with('\\'))
            .unwrap_or(rest);
        for component in rest.split(|it| it == '/' || windows && it == '\\') {
            match component {
                "" | "." => {}
                ".." => path.truncate(path.rfind('/').unwrap_or(path.len())),
                _ => path.extend(["/", component]),
            }
        }
        let text = if path.is_empty() { "/" } else { &path }.into();
        Self { text, windows }
    }

    /// The same directory as PowerShell and cmd see it: a backslash separates the names below it.
    pub(crate) fn with_backslashes(&self) -> Self {
        Self {
            text: self.text.clone(),
            windows: true,
        }
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The last component. Empty for the root.
    pub fn name(&self) -> &str {
        self.components().next_back().unwrap_or_default()
    }

    /// The names of the directories that lead to it, and its own.
    pub fn components(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.text
            .split('/')
            .filter(|component| !component.is_empty())
    }

    /// Whether all of it is known.
    pub fn is_known(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    /// Whether it is `directory`, or below it.
    pub fn is_within(&self, directory: &Self) -> bool {
        self.below(directory).is_some()
    }

    /// The rest of the path after `directory`: empty if it is that directory.
    pub fn below(&self, directory: &Self) -> Option<&str> {
        let directory_text = directory.text.trim_end_matches('/');
        let (start, rest) = self.text.split_at_checked(directory_text.len())?;
        let ignores_case = self.windows || directory.windows;
        (start == directory_text || ignores_case && start.eq_ignore_ascii_case(directory_text))
            .then(|| rest.strip_prefix('/').or(rest.is_empty().then_some("")))?
    }

    /// Whether a glob stands for it. As in the shell, `*`, `?` and `[...]` match neither a `/` nor
    /// a leading dot; a component `**` is any number of components.
    pub fn matches(&self, glob: &Self) -> bool {
        if self.windows || glob.windows {
            return glob::matches(
                &glob.text.to_ascii_lowercase(),
                &self.text.to_ascii_lowercase(),
            );
        }
        glob::matches(&glob.text, &self.text)
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.below(other) == Some("")
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
