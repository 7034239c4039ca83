//! Signed layers: a lead signs, and a teammate's clone follows.

mod clones;
mod keys;
mod limits;
mod rules;
mod signers;
mod tampering;
mod updates;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::layers::{PROJECT, blocker, component};
use crate::support::{Finished, Scratch, feed};

const SIGNATURE: &str = "project/.hookbox/signature";
const ARMOR: &str = "-----BEGIN SSH SIGNATURE-----";
const OBSERVE: &str = "mode = 'observe'";

/// Two people, each with a home and a checkout. The lead has the key `lead`.
struct Team {
    lead: Scratch,
    mate: Scratch,
}

/// The files of a `.hookbox/`, as a commit holds them.
type Commit = Vec<(PathBuf, Vec<u8>)>;

impl Team {
    /// The lead has the components `a`, `b` and `c`, each of which blocks every call.
    fn new() -> Self {
        let [lead, mate] = [Scratch::new(), Scratch::new()];
        for person in [&lead, &mate] {
            person.write("project/.git/HEAD", "ref: refs/heads/main\n");
        }
        for name in ["a", "b", "c"] {
            lead.write(&format!("project/.hookbox/{name}.wasm"), blocker());
        }
        lead.make_key("lead", &["-t", "ed25519"]);
        Self { lead, mate }
    }

    /// The teammate trusts the lead, and has made a call under `layer`.
    fn following(layer: &str) -> Self {
        let team = Self::new();
        team.trust_signer("lead");
        team.publish(layer);
        team.mate.call();
        team
    }

    fn key(&self, file: &str) -> String {
        self.lead.path(file).display().to_string()
    }

    fn trust_signer(&self, name: &str) -> String {
        let key = self.key(&format!("{name}.pub"));
        self.mate.run(&["trust", "--signer", &key]).ok()
    }

    fn remove_signer(&self, name: &str) -> Finished {
        let key = self.key(&format!("{name}.pub"));
        self.mate.run(&["trust", "--remove-signer", &key])
    }

    fn sign(&self, key: &str) -> Finished {
        self.lead.run(&["sign", "--key", &self.key(key)])
    }

    /// The lead signs `layer`, and the teammate pulls it.
    #[track_caller]
    fn publish(&self, layer: &str) -> Commit {
        self.publish_as("lead", layer)
    }

    #[track_caller]
    fn publish_as(&self, key: &str, layer: &str) -> Commit {
        self.lead.write(PROJECT, layer);
        self.sign(key).ok();
        self.pull()
    }

    fn pull(&self) -> Commit {
        let commit = self.lead.files("project/.hookbox");
        self.mate.check_out("project", &commit);
        commit
    }

    /// Signs the lead's statement again without hookbox, after `edit` has changed it.
    fn sign_by_hand(&self, key: &str, namespace: &str, edit: impl FnOnce(&mut Value)) {
        let mut statement = self.lead.statement();
        edit(&mut statement);
        let text = format!("{statement:#}\n");
        let mut keygen = self.lead.program("ssh-keygen");
        keygen.args(["-Y", "sign", "-n", namespace, "-f", &self.key(key)]);
        let armor = feed(&mut keygen, &text).ok();
        self.lead.write(SIGNATURE, text + &armor);
    }
}

impl Scratch {
    /// Makes the files `NAME` and `NAME.pub`.
    pub fn make_key(&self, name: &str, options: &[&str]) {
        let mut keygen = self.program("ssh-keygen");
        keygen.args(["-q", "-N", "", "-C", &format!("{name}@example.com"), "-f"]);
        feed(keygen.arg(self.path(name)).args(options), "").ok();
    }

    fn check_out(&self, folder: &str, commit: &Commit) {
        let dir = format!("{folder}/.hookbox");
        let _ = fs::remove_dir_all(self.path(&dir));
        for (file, bytes) in commit {
            let name = file.file_name().unwrap().display();
            self.write(&format!("{dir}/{name}"), bytes);
        }
    }

    fn statement(&self) -> Value {
        serde_json::from_str(self.read(SIGNATURE).split_once(ARMOR).unwrap().0).unwrap()
    }

    /// The names of the hooks that block a call, sorted.
    #[track_caller]
    fn blockers(&self) -> Vec<String> {
        blockers_in(&self.call())
    }

    #[track_caller]
    fn warnings(&self) -> Value {
        self.call()["warnings"].take()
    }
}

fn blockers_in(outcome: &Value) -> Vec<String> {
    let runs = outcome["runs"].as_array().unwrap().iter();
    let blocking = runs.filter(|run| run["verdict"] == "block" && run["observed"] != true);
    let mut names: Vec<_> = blocking
        .map(|run| run["name"].as_str().unwrap().to_owned())
        .collect();
    names.sort();
    assert_eq!(
        outcome["decision"] == "block",
        !names.is_empty(),
        "{outcome}"
    );
    names
}

/// A layer with an entry for each of these components.
fn guards(names: &[&str]) -> String {
    names.iter().map(|name| component(name, "")).collect()
}

const NOBODY: [&str; 0] = [];
