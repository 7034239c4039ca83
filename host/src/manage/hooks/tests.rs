//! The operations, with a scripted person and an in-memory registry.

use std::cell::RefCell;

use super::add::{Action, EntryOptions, Request, add};
use super::*;
use crate::config::Source;
use crate::digest::Digest;
use crate::registry::{Reference, RegistryError, Transport};
use crate::trust::TrustState::{Approved, Changed, New};
use crate::trust::tests::{PROJECT, Scratch, command, entry};

/// Gives its answers in order, and keeps what it was shown.
#[derive(Default)]
struct Person {
    answers: Vec<bool>,
    shown: RefCell<Vec<String>>,
}

impl Person {
    fn answering(answers: &[bool]) -> Self {
        Self {
            answers: answers.into(),
            shown: RefCell::default(),
        }
    }
}

impl Confirm for Person {
    async fn confirm(&self, details: String, _: &'static str) -> anyhow::Result<bool> {
        let mut shown = self.shown.borrow_mut();
        shown.push(details);
        Ok(self.answers[shown.len() - 1])
    }
}

/// Has [`wasi_command`] under every name.
#[derive(Default)]
struct Registry {
    pulled: RefCell<Vec<String>>,
}

impl Transport for Registry {
    async fn pull(
        &self,
        reference: &Reference,
        _: Option<Digest>,
    ) -> Result<Vec<u8>, RegistryError> {
        self.pulled.borrow_mut().push(reference.to_string());
        Ok(wasi_command(0))
    }

    async fn push(&self, _: &Reference, _: Vec<u8>) -> Result<(), RegistryError> {
        unreachable!("managing hooks uploads nothing")
    }
}

/// The smallest component that loads. Each `version` has other bytes.
fn wasi_command(version: u8) -> Vec<u8> {
    let text = format!(
        r#"(component
            (core module $m (func (export "run") (result i32) (drop (i32.const {version})) (i32.const 0)))
            (core instance $i (instantiate $m))
            (func $run (result (result)) (canon lift (core func $i "run")))
            (instance $cli (export "run" (func $run)))
            (export "wasi:cli/run@0.2.0" (instance $cli)))"#
    );
    wat::parse_str(text).unwrap()
}

fn load(scratch: &Scratch) -> LoadedHooks {
    LoadedHooks::load(&scratch.host(), &scratch.path("project")).unwrap()
}

fn remote_entry() -> String {
    let digest = Digest::of(wasi_command(0));
    entry(&format!(
        "type = 'wasm', component = 'oci://registry.example/guard', sha256 = '{digest}'"
    ))
}

async fn trust_shown(scratch: &Scratch, shown: &PendingHook) -> Result<(), TrustErrorKind> {
    fn assert_send<T: Send>(future: T) -> T {
        future
    }
    let host = scratch.host();
    let trust = host.trust(scratch.path("project"), shown.key(), shown.fingerprint());
    assert_send(trust).await.map_err(|error| error.kind())
}

fn first_pending(scratch: &Scratch) -> PendingHook {
    scratch
        .host()
        .pending(scratch.path("project"))
        .unwrap()
        .remove(0)
}

#[tokio::test]
async fn the_library_approves_only_the_entry_and_the_bytes_that_were_shown() {
    const FILE: &str = "project/.hookbox/guard.wasm";
    let guard = |keys: &str| entry(&format!("type = 'wasm', component = 'guard.wasm' {keys}"));
    let scratch = Scratch::new();
    scratch.write(FILE, wasi_command(0));
    scratch.write(PROJECT, guard(""));
    let shown = first_pending(&scratch);

    for (keys, version) in [("", 1), (", grants.approve = true", 0)] {
        scratch.write(FILE, wasi_command(version));
        scratch.write(PROJECT, guard(keys));
        assert_eq!(
            trust_shown(&scratch, &shown).await,
            Err(TrustErrorKind::Changed)
        );
        assert_eq!(scratch.states(), [New]);
    }
    scratch.write(PROJECT, guard(""));
    assert_eq!(trust_shown(&scratch, &shown).await, Ok(()));
    assert_eq!(scratch.states(), [Approved]);

    // Agreeing to run a hook is not agreeing to stop it.
    scratch.write(PROJECT, "");
    assert_eq!(
        trust_shown(&scratch, &shown).await,
        Err(TrustErrorKind::Changed)
    );
    let removal = first_pending(&scratch);
    assert_eq!(removal.status(), PendingStatus::Removed);
    assert_eq!(trust_shown(&scratch, &removal).await, Ok(()));
    assert_eq!(scratch.states(), []);
}

#[tokio::test]
async fn the_library_approves_a_remote_component_only_after_a_fetch() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, remote_entry());
    let shown = first_pending(&scratch);
    assert_eq!(
        trust_shown(&scratch, &shown).await,
        Err(TrustErrorKind::Component)
    );

    let registry = Registry::default();
    fetch::fetch(&scratch.host(), &load(&scratch), false, &registry)
        .await
        .unwrap();
    assert_eq!(registry.pulled.borrow().len(), 0);
    fetch::fetch(&scratch.host(), &load(&scratch), true, &registry)
        .await
        .unwrap();
    assert_eq!(scratch.states(), [New]);
    assert_eq!(trust_shown(&scratch, &shown).await, Ok(()));
}

#[test]
fn a_refusal_to_disable_has_its_kind() {
    let scratch = Scratch::new();
    scratch.write("etc/hookbox/config.toml", command("managed"));
    scratch.write(PROJECT, command("lint one") + &command("lint two"));
    for (key, kind) in [
        ("absent", TrustErrorKind::NoSuchHook),
        ("", TrustErrorKind::NoSuchHook),
        ("lint", TrustErrorKind::Ambiguous),
        ("managed", TrustErrorKind::NotAllowed),
    ] {
        let result = scratch.host().disable(scratch.path("project"), key, None);
        assert_eq!(result.unwrap_err().kind(), kind, "{key}");
    }
}

#[tokio::test]
async fn trust_records_each_answer_and_downloads_nothing_that_was_declined() {
    let scratch = Scratch::new();
    scratch.write(PROJECT, command("one") + &remote_entry());
    let (person, registry) = (Person::answering(&[true, false]), Registry::default());
    let report = trust::trust(&scratch.host(), &load(&scratch), &[], &person, &registry)
        .await
        .unwrap();
    assert_eq!((report.trusted.len(), report.still_pending), (1, 1));
    assert_eq!(scratch.states(), [Approved, New]);
    assert_eq!(registry.pulled.borrow().len(), 0);

    scratch.write(PROJECT, command("two") + &remote_entry());
    let person = Person::answering(&[false, true]);
    trust::trust(&scratch.host(), &load(&scratch), &[], &person, &registry)
        .await
        .unwrap();
    assert!(person.shown.borrow()[0].contains(r#"command: "one" -> "two""#));
    assert_eq!(scratch.states(), [Changed, Approved]);
    assert_eq!(*registry.pulled.borrow(), ["oci://registry.example/guard"]);
}

#[tokio::test]
async fn add_is_repeatable_and_remove_undoes_it() {
    let scratch = Scratch::new();
    let mut request = Request {
        sources: vec!["oci://registry.example/guard:1".into()],
        layer: Source::Project,
        options: EntryOptions {
            events: vec![crate::protocol::EventKind::Stop],
            ..EntryOptions::default()
        },
    };
    let (host, dir) = (scratch.host(), scratch.path("project"));
    let action = async |request: &Request| {
        let report = add(
            &host,
            &dir,
            request,
            &Person::default(),
            &Registry::default(),
        )
        .await;
        report.unwrap().entries[0].action
    };
    assert_eq!(action(&request).await, Action::Added);
    assert_eq!(action(&request).await, Action::Unchanged);
    request.options.grants.push("clock".parse().unwrap());
    assert_eq!(action(&request).await, Action::Updated);
    assert_eq!(scratch.states(), [Approved]);

    assert_eq!(remove::remove(&load(&scratch), "guard").unwrap().len(), 1);
    assert_eq!(scratch.states(), []);
}

/// Runs another command while the question is open, and then answers.
struct Interrupted<F> {
    meanwhile: F,
    answer: bool,
}

impl<F: Fn()> Confirm for Interrupted<F> {
    async fn confirm(&self, _: String, _: &'static str) -> anyhow::Result<bool> {
        (self.meanwhile)();
        Ok(self.answer)
    }
}

/// Runs `trust`, and removes the component `guard` while it waits for `answer`.
async fn trust_during_remove(scratch: &Scratch, answer: bool) -> trust::Report {
    let meanwhile = || drop(remove::remove(&load(scratch), "guard").unwrap());
    let (person, registry) = (Interrupted { meanwhile, answer }, Registry::default());
    trust::trust(&scratch.host(), &load(scratch), &[], &person, &registry)
        .await
        .unwrap()
}

#[tokio::test]
async fn trust_never_brings_back_what_was_removed_while_it_waited() {
    let guard = entry("type = 'wasm', component = 'guard.wasm'");
    let scratch = Scratch::new();
    scratch.write("project/.hookbox/guard.wasm", wasi_command(0));

    scratch.write(PROJECT, &guard);
    let report = trust_during_remove(&scratch, true).await;
    assert!(report.errors[0].contains("was removed while"));
    assert_eq!(scratch.states(), []);

    scratch.write(PROJECT, &guard);
    let shown = first_pending(&scratch);
    trust_shown(&scratch, &shown).await.unwrap();
    scratch.write(PROJECT, guard + &command("new"));
    trust_during_remove(&scratch, false).await;
    assert_eq!(scratch.states(), [New]);
}
