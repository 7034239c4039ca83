//! Where hookbox and the agents keep their files.

use std::env;
use std::path::PathBuf;

use etcetera::BaseStrategy as _;

use crate::platform;

/// A directory is `None` where the user has no home and no variable names it.
#[derive(Clone, Debug)]
pub(crate) struct Dirs {
    pub home: Option<PathBuf>,
    /// `/etc`, which holds `hookbox/` and the agents' managed settings.
    pub system: PathBuf,
    /// hookbox's user layer.
    pub config: Option<PathBuf>,
    /// The trust store and the audit log.
    pub state: Option<PathBuf>,
    /// Compiled components.
    pub cache: Option<PathBuf>,
    /// Whether a variable may move an agent's directory out of `home`. Off in unit tests.
    pub follows_variables: bool,
}

impl Dirs {
    /// Fails if `path` is in a home directory that root has taken over from another user.
    #[cfg(feature = "cli")]
    pub fn check_may_write(&self, path: &std::path::Path) -> std::io::Result<()> {
        match &self.home {
            Some(home) if path.starts_with(home) => platform::check_not_another_users(home),
            _ => Ok(()),
        }
    }

    /// Whether this is root, with another user's `HOME`.
    #[cfg(feature = "cli")]
    pub fn is_another_users_home(&self) -> bool {
        self.home
            .as_ref()
            .is_some_and(|home| self.check_may_write(home).is_err())
    }

    pub fn from_env() -> Self {
        let base = Base::of_user();
        // A relative directory would put the trust store in the agent's working directory,
        // where a project could write to it.
        let absolute = |path: Option<PathBuf>| path.filter(|path| path.is_absolute());
        let ours = |variable: &str, default: Option<PathBuf>| {
            let dir = absolute(env::var_os(variable).map(PathBuf::from)).or(absolute(default))?;
            Some(dir.join("hookbox"))
        };
        let home = absolute(base.as_ref().map(|base| base.home.clone()));
        Self {
            system: platform::system_dir(),
            config: ours(
                "XDG_CONFIG_HOME",
                base.as_ref().map(|base| base.config.clone()),
            ),
            state: ours(
                "XDG_STATE_HOME",
                base.as_ref().map(|base| base.state.clone()),
            ),
            cache: ours(
                "XDG_CACHE_HOME",
                base.as_ref().map(|base| base.cache.clone()),
            ),
            follows_variables: true,
            home,
        }
    }

    /// An agent's directory for the user: the one that `variable` names, or else `name` in the home.
    pub fn agent_home(&self, variable: &str, name: &str) -> Option<PathBuf> {
        match env::var_os(variable) {
            Some(dir) if self.follows_variables && !dir.is_empty() => Some(dir.into()),
            _ => Some(self.home.as_ref()?.join(name)),
        }
    }
}

/// A user's home, and where programs keep their files in it.
struct Base {
    home: PathBuf,
    config: PathBuf,
    state: PathBuf,
    cache: PathBuf,
}

impl Base {
    fn of_user() -> Option<Self> {
        let Ok(base) = etcetera::choose_base_strategy() else {
            // `HOME` is not set, and the C library does not know the account.
            return platform::account_home().map(|home| Self {
                config: home.join(".config"),
                state: home.join(".local/state"),
                cache: home.join(".cache"),
                home,
            });
        };
        Some(Self {
            home: base.home_dir().to_owned(),
            config: base.config_dir(),
            state: base.state_dir().unwrap_or_else(|| base.data_dir()),
            cache: base.cache_dir(),
        })
    }
}
