//! The sandbox, against real guests that misbehave.

mod cache;
mod commands;
mod containment;
mod determinism;
mod grants;
mod loading;
mod resident;
mod sharing;
mod verdicts;

use std::path::{Path, PathBuf};

use hookbox::{Event, Host, Layer, Session};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::support::{Scratch, assert_has, bash, guests, hooks};

/// More than any test burns, for those that must meet another limit first.
const ENDLESS_FUEL: u64 = 1 << 50;

/// A scratch project, with a resident host beside the one-shot program.
struct Rig {
    scratch: Scratch,
    host: Host,
    runtime: Runtime,
}

impl Rig {
    fn new() -> Self {
        Self::with_cache(|_| Scratch::shared_cache())
    }

    /// `cache` gives the resident host's `XDG_CACHE_HOME`.
    fn with_cache(cache: impl FnOnce(&Scratch) -> PathBuf) -> Self {
        let scratch = Scratch::new();
        let host = Host::builder()
            .discover(false)
            .layer(Layer::file(scratch.path("hooks.json")))
            .project(scratch.path("project"))
            .system_dir(scratch.path("etc"))
            .state_dir(scratch.path("state"))
            .cache_dir(cache(&scratch).join("hookbox"))
            .build();
        // One thread, so that a guest that kept it would stop everything.
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        Self {
            scratch,
            host,
            runtime,
        }
    }

    fn session(&self, config: &Value) -> Session {
        self.scratch.write("hooks.json", config.to_string());
        let hooks = self.host.load(self.scratch.path("project")).unwrap();
        hooks.open_session().unwrap()
    }

    /// The outcome in the resident host, whose instances come from a pool.
    fn resident(&self, config: &Value, event: &Value) -> Value {
        self.runtime.block_on(ask(&self.session(config), event))
    }

    /// The outcomes of `ls` under `entry`, in a new process and in the resident host. Checks that
    /// the host then answers another call.
    #[track_caller]
    fn both(&self, entry: Value) -> [Value; 2] {
        let (config, event) = (guard(entry), bash("ls"));
        let outcomes = [
            self.scratch.dispatch_with(&config, &event),
            self.resident(&config, &event),
        ];
        let next = self.resident(&guard(hostile("block", "next")), &event);
        assert_eq!(next["reason"], "next [policy block]", "{next}");
        outcomes
    }

    /// Asserts that `entry` fails with an error that holds `message`, and so blocks. Gives its run.
    #[track_caller]
    fn fails(&self, entry: Value, message: &str) -> Value {
        let outcomes = self.both(entry);
        for outcome in &outcomes {
            assert_eq!(outcome["decision"], "block", "{outcome}");
            assert_has(error(&outcome["runs"][0]), message);
        }
        outcomes[0]["runs"][0].clone()
    }

    /// What a hostile policy that survived says that it saw.
    #[track_caller]
    fn sees(&self, entry: Value) -> String {
        let [one_shot, resident] = self.both(entry);
        assert_eq!(one_shot["runs"][0]["status"], "completed", "{one_shot}");
        assert_eq!(one_shot["warnings"], resident["warnings"]);
        one_shot["warnings"][0].as_str().unwrap().into()
    }

    /// A plain WASI command, from the text of a core module that exports `run`.
    fn command(&self, name: &str, module: &str) -> Value {
        let text = format!(
            r#"(component
                (core module $m {module})
                (core instance $i (instantiate $m))
                (func $run (result (result)) (canon lift (core func $i "run")))
                (instance $command (export "run" (func $run)))
                (export "wasi:cli/run@0.2.0" (instance $command)))"#
        );
        self.file(name, wat::parse_str(text).unwrap())
    }

    fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> Value {
        entry(&self.scratch.write(&format!("{name}.wasm"), bytes))
    }
}

/// The body of a [`Rig::command`] that succeeds.
const SUCCEED: &str = r#"(func (export "run") (result i32) i32.const 0)"#;

async fn ask(session: &Session, event: &Value) -> Value {
    let event = Event::parse(event.to_string()).unwrap();
    serde_json::to_value(session.dispatch(&event).await).unwrap()
}

/// The timeout is one that a busy machine does not reach.
fn entry(component: &Path) -> Value {
    json!({"type": "wasm", "component": component, "timeout": 120})
}

/// A policy of `tests/guests/hostile`, with its argument.
fn hostile(policy: &str, argument: impl ToString) -> Value {
    let keys = json!({"policy": policy, "settings": {"with": argument.to_string()}});
    with(entry(&guests::path("hostile")), keys)
}

fn with(mut entry: Value, keys: Value) -> Value {
    let keys = keys.as_object().unwrap().clone();
    entry.as_object_mut().unwrap().extend(keys);
    entry
}

fn guard(entry: Value) -> Value {
    hooks("PreToolUse", json!([entry]))
}

#[track_caller]
fn error(run: &Value) -> &str {
    let mut entries = run["entries"].as_array().unwrap().iter();
    match entries.find(|entry| entry["kind"] == "error") {
        Some(entry) => entry["text"].as_str().unwrap(),
        None => panic!("no error in {run}"),
    }
}
