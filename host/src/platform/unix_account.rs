//! The system's record of the user's account.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt as _;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use nix::unistd::{User, geteuid};

#[derive(Debug, PartialEq)]
pub(super) struct Account {
    pub name: String,
    pub home: PathBuf,
    pub shell: PathBuf,
}

/// `None` if the process runs under a bare number, as is common in a container.
pub(super) fn account() -> Option<&'static Account> {
    static ACCOUNT: LazyLock<Option<Account>> = LazyLock::new(|| match User::from_uid(geteuid()) {
        Ok(Some(user)) => Some(Account {
            name: user.name,
            home: user.dir,
            shell: user.shell,
        }),
        _ if cfg!(target_env = "musl") => ask_getent(),
        _ => None,
    });
    ACCOUNT.as_ref()
}

/// The home that the system has on record, whatever `HOME` says.
pub(crate) fn account_home() -> Option<PathBuf> {
    Some(account()?.home.clone())
}

/// musl cannot load the modules through which a system knows the accounts of LDAP or Active
/// Directory. The system's own `getent` can.
fn ask_getent() -> Option<Account> {
    // Neither `PATH` nor any other variable may choose the answer.
    let output = Command::new("/usr/bin/getent")
        .args(["passwd", &geteuid().to_string()])
        .env_clear()
        .stderr(Stdio::null())
        .output()
        .ok()?;
    parse_entry(&output.stdout)
}

/// Reads a line in the form of `/etc/passwd`.
fn parse_entry(text: &[u8]) -> Option<Account> {
    let line = text.split(|byte| *byte == b'\n').next()?;
    let fields: Vec<_> = line.split(|byte| *byte == b':').collect();
    let [name, _password, _user, _group, .., home, shell] = fields[..] else {
        return None;
    };
    Some(Account {
        name: String::from_utf8_lossy(name).into_owned(),
        home: OsStr::from_bytes(home).into(),
        shell: OsStr::from_bytes(shell).into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_gives_its_name_home_and_shell() {
        let expected = Account {
            name: "dev@example.com".into(),
            home: "/net/dev".into(),
            shell: "/bin/zsh".into(),
        };
        let entry = b"dev@example.com:*:70001:70001:Team: \xff:/net/dev:/bin/zsh\n";
        assert_eq!(parse_entry(entry), Some(expected));
        assert_eq!(parse_entry(b""), None);
    }
}
