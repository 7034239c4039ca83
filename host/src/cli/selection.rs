//! The hooks as the trust commands see them, and which of them a KEY means.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::path;
use std::sync::Arc;

use anyhow::{anyhow, bail};

use super::options::GlobalArgs;
use super::terminal;
use crate::config::{self, Config, OwnLayer, Owner};
use crate::trust::{Change, Item, Review};
use crate::{Agent, Host, text};

#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct AgentArg {
    /// The agent whose hooks count beside hookbox's own
    #[arg(long, value_enum, default_value_t)]
    agent: Agent,
}

pub(super) struct Loaded {
    pub host: Host,
    /// Without its hooks, which are in `review`.
    pub config: Config,
    pub review: Review,
}

impl AgentArg {
    pub fn load(self, global: &GlobalArgs) -> anyhow::Result<Loaded> {
        let host = global.builder().agent(self.agent).one_shot().build();
        let loaded = Loaded::new(host, global).or_else(|error| {
            // The agent's broken file must not keep anybody from pausing a guard.
            let own = Loaded::own_layers(global)?;
            let left_out = format_args!("the agent's own hooks are left out: {error}");
            terminal::complain("warning", left_out);
            anyhow::Ok(own)
        })?;
        loaded.require_sound_store()?;
        Ok(loaded)
    }
}

impl Loaded {
    pub fn new(host: Host, global: &GlobalArgs) -> anyhow::Result<Self> {
        let mut config = config::load(host.search(), &path::absolute(global.start_dir())?)?;
        let review = Review::new(&mut config, host.search());
        Ok(Self {
            host,
            config,
            review,
        })
    }

    pub fn own_layers(global: &GlobalArgs) -> anyhow::Result<Self> {
        Self::new(global.builder().inside_agent().one_shot().build(), global)
    }

    pub fn require_sound_store(&self) -> anyhow::Result<()> {
        Ok(self.review.damage.clone().map_or(Ok(()), Err)?)
    }

    pub fn require_sound_files(&self, layer: &OwnLayer) -> anyhow::Result<()> {
        let mut errors = self.config.errors();
        let error = errors.find(|error| error.file().starts_with(&layer.dir));
        Ok(error.cloned().map_or(Ok(()), Err)?)
    }

    pub fn item(&self, place: usize) -> &Item {
        &self.review.items[place]
    }

    pub fn commit(&self, changes: &[(usize, Change)]) -> anyhow::Result<()> {
        if !changes.is_empty() {
            self.review.commit(changes, &self.review.lock()?)?;
        }
        Ok(())
    }

    /// The places of the hooks that `key` means: a whole key, a name, or any part that is unique.
    pub fn select(&self, key: &str) -> anyhow::Result<Vec<usize>> {
        let tests: [&dyn Fn(&Item) -> bool; 3] = [
            &|item| item.hook.key == key,
            &|item| item.hook.name() == key,
            &|item| item.hook.key.contains(key) || item.hook.name().contains(key),
        ];
        let places = 0..self.review.items.len();
        let matching = |test: &&dyn Fn(&Item) -> bool| {
            let found: Vec<_> = places.clone().filter(|it| test(self.item(*it))).collect();
            (!found.is_empty() && !key.is_empty()).then_some(found)
        };
        let found = tests.iter().find_map(matching);
        let found = found.ok_or_else(|| self.no_such(key))?;
        let items: Vec<_> = found.iter().map(|place| self.item(*place)).collect();
        if items.iter().any(|it| it.hook.key != items[0].hook.key) && !is_one_policy(&items) {
            let mut message = format!("`{key}` fits several hooks: name one of");
            for Item { hook, .. } in items {
                write!(message, "\n  {}  ({})", hook.key, hook.origin)?;
            }
            bail!(message);
        }
        Ok(found)
    }

    fn no_such(&self, key: &str) -> anyhow::Error {
        let names: Vec<_> = self.review.items.iter().map(|it| it.hook.name()).collect();
        let mut message = format!("no hook is called `{key}`");
        if let Some(nearest) = text::nearest(key, names.iter().map(String::as_str)) {
            message += &format!(" (the nearest is `{nearest}`)");
        }
        message += ": `hookbox list` shows them all";
        for error in self.config.errors() {
            message += &format!("\nIt may be in a file that is broken: {error}");
        }
        anyhow!(message)
    }
}

/// The layer of hookbox's own that an item is in.
pub(super) fn layer_of(item: &Item) -> Option<&Arc<OwnLayer>> {
    match &item.hook.owner {
        Owner::Hookbox(layer) => Some(layer),
        _ => None,
    }
}

/// One policy of one layer has an entry for each of its events, and maybe copies of former ones.
fn is_one_policy(items: &[&Item]) -> bool {
    let mut events = HashSet::new();
    let mut written = items.iter().filter(|item| item.is_written());
    let alike = |a: &&Item, b: &&Item| {
        a.hook.wasm().is_some()
            && b.hook.wasm().is_some()
            && a.hook.name() == b.hook.name()
            && layer_of(a) == layer_of(b)
    };
    items.iter().all(|item| alike(item, &items[0]))
        && written.all(|item| events.insert(item.hook.event))
}
