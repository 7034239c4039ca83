//! What the guards agree on about a path: whether it is a file, or a whole directory.

use hookbox_sdk::files::{File, Path};

use crate::lists;

/// Names of files that have no extension, in lower case.
const USUAL_FILES: &str = "makefile gnumakefile dockerfile containerfile gemfile rakefile \
    procfile justfile jenkinsfile vagrantfile brewfile podfile pipfile caddyfile taskfile \
    fastfile tiltfile earthfile snakefile guardfile license licence copying notice readme \
    changelog authors contributors codeowners version gradlew mvnw artisan configure .env \
    .gitattributes .gitmodules .gitkeep .gitconfig .editorconfig .coverage .flake8 .clang-format \
    .clang-tidy .htaccess .ds_store .mailmap .rspec .zcompdump";

/// The same, for names that belong to a directory when they are in lower case.
const UPPER_CASE_FILES: &str = "BUILD WORKSPACE MANIFEST INSTALL TODO NEWS CHANGES OWNERS CNAME";

/// How the names of other files that start with a dot end, such as `.npmrc` and `.gitignore`.
const DOTFILE_ENDINGS: [&str; 6] = [
    "rc",
    "ignore",
    "-version",
    "-versions",
    "profile",
    "_history",
];

/// Endings that look like a file's extension, and usually belong to a directory.
const DIRECTORY_ENDINGS: &str = "d git app framework bundle xcodeproj xcworkspace xcassets \
    egg-info dist-info lproj photoslibrary com org net io";

/// The file's path without any patterns at its end that stand for all of a directory's contents.
pub(crate) fn whole_directory(file: &File) -> Path {
    let is_everything = |name: &&str| {
        matches!(*name, ".*" | ".[!.]*" | ".[^.]*" | ".??*" | "..?*" | "*.*")
            || name.starts_with("!(")
            || name.contains('*') && name.bytes().all(|byte| matches!(byte, b'*' | b'?'))
    };
    let path = file.path();
    if !file.is_glob() {
        return path.clone();
    }
    let patterns = path.components().rev().take_while(is_everything).count();
    path.join(&"../".repeat(patterns))
}

/// Whether `names`, such as `.cargo/bin`, is a run of whole components of `path`.
pub(crate) fn contains_names(path: &str, names: &str) -> bool {
    // `contains` is much cheaper to start than `match_indices`.
    path.contains(names)
        && path.match_indices(names).any(|(start, _)| {
            let after = &path[start + names.len()..];
            path[..start].ends_with('/') && (after.is_empty() || after.starts_with('/'))
        })
}

/// Whether `path` names a file: its last part has an extension, or is a usual name such as
/// `Makefile`. A policy cannot look at the disk, so the name is all that it has.
pub(crate) fn is_file(path: &Path) -> bool {
    let name = path.name().to_ascii_lowercase();
    match name.rsplit_once('.') {
        Some((stem, extension)) if !stem.is_empty() => {
            // A version, as in `python3.12`, is no extension.
            extension.contains(|it: char| it.is_ascii_alphabetic())
                && extension.chars().all(|it| it.is_ascii_alphanumeric())
                && !lists::has(DIRECTORY_ENDINGS, extension)
        }
        Some((_, rest)) if DOTFILE_ENDINGS.iter().any(|it| rest.ends_with(it)) => true,
        _ => lists::has(USUAL_FILES, &name) || lists::has(UPPER_CASE_FILES, path.name()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_an_extension_or_a_usual_name() {
        for name in [
            "a.rs",
            "Makefile",
            ".gitignore",
            ".env.local",
            "a.7z",
            ".swcrc",
            "BUILD",
        ] {
            assert!(is_file(&Path::new(name)), "{name}");
        }
        for name in [
            "src",
            ".github",
            "python3.12",
            "conf.d",
            "a.*",
            "build",
            ".history",
        ] {
            assert!(!is_file(&Path::new(name)), "{name}");
        }
    }
}
