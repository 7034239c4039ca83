//! What an embedder can ask a hook about its entry, for example to draw a list of hooks.

use std::path::Path;

use crate::config::{ComponentSource, Handler, Hook, PACKS};

impl Hook {
    /// The matcher as it is written. `None` if there is none, or if the event ignores matchers.
    /// Where `hookbox add` wrote it for a built-in pack, this is the pack's current matcher.
    ///
    /// ```
    /// use hookbox::{Host, Layer};
    ///
    /// let layer = Layer::text("hooks.toml", r#"[[hooks.PreToolUse]]
    ///     matcher = "Bash"
    ///     hooks = [{ type = "command", command = "./check.sh" }]"#);
    /// let hooks = Host::builder().discover(false).layer(layer).build().load(".")?;
    ///
    /// let hook = hooks.iter().next().unwrap();
    /// assert_eq!((hook.matcher(), hook.command()), (Some("Bash"), Some("./check.sh")));
    /// assert!(hook.file().ends_with("hooks.toml"));
    /// assert_eq!(hook.line(), Some(3));
    /// assert!(hook.grants().is_none());
    /// # Ok::<(), hookbox::ConfigError>(())
    /// ```
    pub fn matcher(&self) -> Option<&str> {
        self.matcher.text()
    }

    /// The shell command that it runs on this platform. `None` unless it is a command hook.
    pub fn command(&self) -> Option<&str> {
        match &self.handler {
            Handler::Command(handler) => Some(&handler.command),
            Handler::Mcp(_) | Handler::Wasm(_) => None,
        }
    }

    /// The built-in pack that it runs, if it is one of those that an entry can name.
    pub(crate) fn pack(&self) -> Option<&str> {
        match &self.wasm()?.source {
            ComponentSource::Pack(name) if PACKS.contains(&name.as_str()) => Some(name),
            _ => None,
        }
    }

    /// The configuration file that defines it.
    pub fn file(&self) -> &Path {
        self.origin.file()
    }

    /// Its line in that file, counted from 1. `None` for an approved copy whose entry is gone.
    pub fn line(&self) -> Option<usize> {
        self.origin.line()
    }

    /// What a sandboxed policy may do beyond judging the event, with each grant written as for
    /// `hookbox add --grant`. `None` for a command or an MCP hook, which is not sandboxed.
    ///
    /// ```
    /// use hookbox::{Host, Layer};
    ///
    /// let layer = Layer::text("hooks.toml", r#"[[hooks.Stop]]
    ///     [[hooks.Stop.hooks]]
    ///     type = "wasm"
    ///     component = "notes.wasm"
    ///     grants = { clock = true, read = ["docs"] }"#);
    /// let hooks = Host::builder().discover(false).layer(layer).build().load(".")?;
    ///
    /// let hook = hooks.iter().next().unwrap();
    /// assert_eq!(hook.grants().unwrap(), ["clock", "read=docs"]);
    /// # Ok::<(), hookbox::ConfigError>(())
    /// ```
    pub fn grants(&self) -> Option<Vec<String>> {
        Some(
            self.wasm()?
                .grants
                .iter()
                .map(|grant| grant.to_flag())
                .collect(),
        )
    }
}
