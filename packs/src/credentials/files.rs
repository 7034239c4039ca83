//! Which files hold credentials.

use hookbox_sdk::files::{File, Path};
use hookbox_sdk::shell::UNKNOWN;

use crate::commands::glob_matches;

/// Credential files, from the home. All is in lower case, as names are compared in any case.
const IN_HOME: &[&str] = &[
    ".aws/credentials",
    ".azure/accesstokens.json",
    ".azure/msal_token_cache.bin",
    ".azure/msal_token_cache.json",
    ".azure/service_principal_entries.bin",
    ".azure/service_principal_entries.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/gcloud/access_tokens.db",
    ".config/gcloud/application_default_credentials.json",
    ".config/gcloud/credentials.db",
    ".config/gh/hosts.yml",
    ".docker/config.json",
    ".git-credentials",
    ".kube/config",
    ".netrc",
    ".npmrc",
    ".pypirc",
    "_netrc",
    "appdata/roaming/gcloud/access_tokens.db",
    "appdata/roaming/gcloud/application_default_credentials.json",
    "appdata/roaming/gcloud/credentials.db",
    "appdata/roaming/github cli/hosts.yml",
];

/// Globs for the directories in the home that count as a whole, and for all that some of them hold.
const DIRECTORIES: &[&str] = &[
    ".aws",
    ".azure",
    ".config/gcloud",
    ".config/gcloud/legacy_credentials*",
    ".config/gh",
    ".kube",
    ".ssh",
];

/// Globs for what is not secret in `~/.ssh`.
const PUBLIC_IN_SSH: &[&str] = &[
    "*.pub",
    "allowed_signers",
    "authorized_keys*",
    "config",
    "config.d*",
    "known_hosts*",
];

/// Names that count in any directory.
const ANYWHERE: &[&str] = &[".envrc", ".dev.vars"];

pub(super) fn holds_credentials(file: &File, home: Option<&Path>) -> bool {
    has_secret_name(file)
        || below_home(file.path(), home)
            .is_some_and(|it| is_secret_in_home(&it.to_ascii_lowercase(), file.is_glob()))
}

fn has_secret_name(file: &File) -> bool {
    let name = file.path().name();
    ANYWHERE.iter().any(|secret| {
        // `.env*` is aimed at `.envrc`, and `.*` is not.
        let is_aimed = file.is_glob() && name.get(..2) == secret.get(..2);
        name.eq_ignore_ascii_case(secret) || is_aimed && glob_matches(name, secret)
    })
}

fn is_secret_in_home(relative: &str, is_glob: bool) -> bool {
    if let Some(in_ssh) = relative.strip_prefix(".ssh/") {
        let name = in_ssh.trim_start_matches("**/");
        return !PUBLIC_IN_SSH.iter().any(|glob| glob_matches(glob, name));
    }
    // A search of the whole home is not aimed at credentials.
    let is_aimed = is_glob && !relative.starts_with("**");
    let is_selected = |secret: &&str| {
        let root = Path::new("/");
        root.join(secret).matches(&root.join(relative))
    };
    IN_HOME.contains(&relative)
        || DIRECTORIES.iter().any(|glob| glob_matches(glob, relative))
        || is_aimed && IN_HOME.iter().any(is_selected)
}

/// The rest of a path that is in the user's home, another user's, or that on another machine.
fn below_home(path: &Path, home: Option<&Path>) -> Option<String> {
    if let Some(relative) = home.and_then(|home| path.below(home)) {
        return Some(relative.to_owned());
    }
    let components: Vec<_> = path.components().collect();
    let relative = match components.as_slice() {
        ["root", rest @ ..]
        | ["home" | "Users", _, rest @ ..]
        | [_, "Users", _, rest @ ..]
        | ["mnt", _, "Users", _, rest @ ..] => rest,
        [start, "~" | "root", rest @ ..] | [start, "home", _, rest @ ..]
            if start.starts_with(UNKNOWN) =>
        {
            rest
        }
        [start, rest @ ..] if start.starts_with(UNKNOWN) && rest.first() == Some(&".ssh") => rest,
        _ => return None,
    };
    Some(relative.join("/"))
}
