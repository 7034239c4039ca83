//! What the guards agree on about a path: whether it is temporary, and whether it is a file.

use hookbox_sdk::Event;
use hookbox_sdk::files::Path;

/// Names of files that have no extension, in lower case.
const USUAL_FILES: &str = "makefile gnumakefile dockerfile containerfile gemfile rakefile \
    procfile justfile jenkinsfile vagrantfile brewfile podfile pipfile caddyfile taskfile \
    fastfile tiltfile earthfile license licence copying notice readme changelog authors \
    contributors codeowners version gradlew mvnw artisan configure .env .envrc .gitignore \
    .gitattributes .gitmodules .gitkeep .gitconfig .dockerignore .editorconfig .npmrc .npmignore \
    .nvmrc .yarnrc .prettierrc .prettierignore .eslintrc .eslintignore .babelrc .browserslistrc \
    .python-version .ruby-version .node-version .tool-versions .coverage .flake8 .pylintrc \
    .clang-format .htaccess .ds_store .bashrc .zshrc .profile .bash_profile .bash_history \
    .zsh_history .zcompdump .vimrc";

/// Endings that look like a file's extension, and usually belong to a directory.
const DIRECTORY_ENDINGS: &str = "d git app framework bundle xcodeproj xcworkspace xcassets \
    egg-info dist-info lproj photoslibrary com org net io";

/// The project and the home of one event.
pub(crate) struct Places {
    pub project: Path,
    pub home: Option<Path>,
}

impl Places {
    pub fn of(event: &Event) -> Self {
        Self {
            project: Path::new(event.project()),
            home: event.home().map(Path::new),
        }
    }

    /// Whether `path` was made by `mktemp` or is below a temporary directory. The project and the
    /// home are never temporary, even if they are in such a directory, and nor is what holds them.
    pub fn is_temporary(&self, path: &Path) -> bool {
        let overlaps = |place: &Path| {
            is_below_temporary_directory(place)
                && (path.is_within(place)
                    || place.is_within(path)
                    || place.matches(&path.join("**")))
        };
        is_below_temporary_directory(path)
            && !overlaps(&self.project)
            && !self.home.as_ref().is_some_and(overlaps)
    }
}

fn is_below_temporary_directory(path: &Path) -> bool {
    // On macOS, `/tmp` and `/var` are links into `/private`.
    let text = path.as_str();
    let text = text.strip_prefix("/private").unwrap_or(text);
    let directories = ["/tmp/", "/var/tmp/", "/var/folders/", "/dev/shm/"];
    if directories.iter().any(|start| text.starts_with(start)) {
        return true;
    }
    let text = text.to_ascii_lowercase();
    let on_drive = text.strip_prefix("/mnt").unwrap_or(&text).get(2..);
    text.contains("/appdata/local/temp/")
        || on_drive.is_some_and(|it| it.starts_with("/windows/temp/") || it.starts_with("/temp/"))
}

/// Whether `path` names a file: its last part has an extension, or is a usual name such as
/// `Makefile`. A policy cannot look at the disk, so the name is all that it has.
pub(crate) fn is_file(path: &Path) -> bool {
    let name = path.name().to_ascii_lowercase();
    let is_in = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    match name.rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() => {
            // A version, as in `python3.12`, is no extension.
            extension.contains(|it: char| it.is_ascii_alphabetic())
                && extension.chars().all(|it| it.is_ascii_alphanumeric())
                && !is_in(DIRECTORY_ENDINGS, extension)
        }
        _ => is_in(USUAL_FILES, &name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_project_and_what_holds_it_are_never_temporary() {
        let places = Places::of(&Event::bash("").with_project("/tmp/work/app"));
        for path in ["/tmp/other", "/var/tmp/a/b", r"C:\Windows\Temp\a"] {
            assert!(places.is_temporary(&Path::new(path)), "{path}");
        }
        for path in ["/tmp", "/tmp/*", "/tmp/work", "/tmp/work/app/a", "/tmpfs/a"] {
            assert!(!places.is_temporary(&Path::new(path)), "{path}");
        }
    }

    #[test]
    fn a_file_has_an_extension_or_a_usual_name() {
        for name in ["a.rs", "Makefile", ".gitignore", ".env.local", "a.7z"] {
            assert!(is_file(&Path::new(name)), "{name}");
        }
        for name in ["src", ".github", "python3.12", "conf.d", "a.*"] {
            assert!(!is_file(&Path::new(name)), "{name}");
        }
    }
}
