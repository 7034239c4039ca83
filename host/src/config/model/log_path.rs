//! Working out the log's file from `[log] path`.

use std::path::{Path, PathBuf};

use crate::platform;

const USER: &str = "{user}";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LogPath {
    /// An absolute path.
    pub file: PathBuf,
    /// The directory above `{user}`, in which every user has to create something.
    pub shared_dir: Option<PathBuf>,
}

impl LogPath {
    /// `written` is absolute, under `~/`, or relative to `dir`.
    pub fn resolve(written: &Path, dir: &Path, home: Option<&Path>) -> Result<Self, &'static str> {
        if written.file_name().is_none() {
            return Err("`path` must name a file");
        }
        let (start, rest) = match written.strip_prefix("~") {
            Ok(rest) => (
                home.ok_or("`path` starts with `~`, but there is no home directory")?,
                rest,
            ),
            Err(_) => (dir, written),
        };
        let (mut file, mut shared_dir) = (start.to_owned(), None);
        for part in rest {
            let part = part.to_string_lossy();
            if has_placeholder(&part.replace(USER, "_")) {
                return Err("the only placeholder that `path` can have is `{user}`");
            }
            if part.contains(USER) {
                shared_dir.get_or_insert_with(|| file.clone());
                file.push(part.replace(USER, &as_file_name(platform::user_name())));
            } else {
                file.push(&*part);
            }
        }
        Ok(Self { file, shared_dir })
    }
}

/// Whether there is a word in braces. Taken as it stands, it would give all users the same file.
fn has_placeholder(text: &str) -> bool {
    let braced = text.split('{').skip(1);
    braced
        .filter_map(|rest| rest.split_once('}'))
        .any(|(word, _)| word.chars().all(|c| c.is_ascii_alphabetic() || c == '_'))
}

/// Percent-encodes whatever could lead out of the directory, so that no two names become one.
fn as_file_name(user: &str) -> String {
    let mut name = String::new();
    for (index, c) in user.char_indices() {
        let is_inner_dot = c == '.' && index > 0 && index + 1 < user.len();
        if c.is_alphanumeric() || matches!(c, '-' | '_' | '@') || is_inner_dot {
            name.push(c);
        } else {
            for byte in c.to_string().bytes() {
                name += &format!("%{byte:02X}");
            }
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(written: &str) -> Result<LogPath, &'static str> {
        LogPath::resolve(written.as_ref(), "/{user}".as_ref(), Some("/home".as_ref()))
    }

    #[test]
    fn a_path_is_relative_to_the_layer_or_the_home() {
        for (written, file) in [
            ("a.log", "/{user}/a.log"),
            ("~/a.log", "/home/a.log"),
            ("/a.log", "/a.log"),
        ] {
            let expected = LogPath {
                file: file.into(),
                shared_dir: None,
            };
            assert_eq!(resolve(written), Ok(expected));
        }
        assert!(resolve("..").is_err() && resolve("/log/{username}").is_err());
    }

    #[test]
    fn the_directory_above_the_user_is_the_shared_one() {
        let path = resolve("/log/{user}/{user}.jsonl").unwrap();
        let user = as_file_name(platform::user_name());
        assert_eq!(path.file, Path::new(&format!("/log/{user}/{user}.jsonl")));
        assert_eq!(path.shared_dir.unwrap(), Path::new("/log"));
    }

    #[test]
    fn no_name_leads_out_of_the_directory() {
        for (user, name) in [
            ("zoë.lee@corp", "zoë.lee@corp"),
            ("..", "%2E%2E"),
            ("../etc", "%2E.%2Fetc"),
            (r"CORP\ana", "CORP%5Cana"),
            ("C:%2F", "C%3A%252F"),
        ] {
            assert_eq!(as_file_name(user), name);
        }
    }
}
