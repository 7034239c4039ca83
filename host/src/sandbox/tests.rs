//! The calls that only hookbox itself makes. `tests/sandbox/` has the hostile guests.

use super::*;
use crate::facts::NoFacts;

#[tokio::test]
async fn the_packs_are_those_that_the_loader_knows() {
    assert_eq!(Code::Packs.digest(), Digest::of(packs::COMPONENT));
    let cache = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::new(Some(cache.path().into()), Usage::Resident);
    assert!(!sandbox.is_compiled(&Code::Packs));
    let guest = sandbox.load(&Code::Packs).await.unwrap();
    assert!(sandbox.is_compiled(&Code::Packs));

    let Contents::Policies(packs) = guest.describe().await.unwrap() else {
        panic!("it holds policies");
    };
    let mut names: Vec<_> = packs.iter().map(|pack| &pack.name).collect();
    names.sort();
    assert_eq!(names, crate::config::PACKS);
    for name in names {
        guest.check(Some(name), "{}").await.unwrap();
    }
    let objection = guest.check(Some("absent"), "{}").await.unwrap_err();
    assert!(
        objection
            .to_string()
            .contains("no policy is named `absent`")
    );
    // It is here so that the packs are compiled only once.
    assert_two_copies_share_an_instance(cache.path()).await;
}

/// A copy of the packs that is loaded by itself, as in a race between two threads.
async fn load_packs(cache: &Path) -> Arc<Guest> {
    let sandbox = Sandbox::new(Some(cache.into()), Usage::OneShot);
    sandbox.load(&Code::Packs).await.unwrap()
}

async fn assert_two_copies_share_an_instance(cache: &Path) {
    let event = r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash",
        "tool_input": {"command": "ls"}}"#;
    let (event, shared) = (Event::parse(event).unwrap(), SharedInstance::default());
    let facts: Arc<dyn FactSource> = Arc::new(NoFacts);
    for policy in ["block-force-push", "protect-env-files"] {
        let call = Call {
            event: &event,
            agent: Agent::default(),
            project: Path::new("/"),
            home: None,
            policy: Some(policy),
            settings: "{}",
            grants: &Grants::default(),
            facts: &facts,
            state: None,
            limits: Limits::default(),
            timeout: Duration::from_secs(60),
            shared: Some(&shared),
        };
        let report = load_packs(cache).await.judge(call).await;
        assert!(report.answer.is_ok(), "{report:?}");
    }
}

/// A component whose warm-up stores 7 in memory and runs `more`, and whose `describe` reads it.
fn warming(more: &str) -> Vec<u8> {
    let text = format!(
        r#"(component
            (import "wasi:clocks/monotonic-clock@0.2.0"
                (instance $clock (export "now" (func (result u64)))))
            (core func $now (canon lower (func $clock "now")))
            (core module $m
                (import "wasi" "now" (func $now (result i64)))
                (memory 1)
                (func (export "warm") (i32.store (i32.const 0) (i32.const 7)) {more})
                (func (export "read") (result i32) (i32.load (i32.const 0))))
            (core instance $i (instantiate $m (with "wasi" (instance (export "now" (func $now))))))
            (func $warm (canon lift (core func $i "warm")))
            (func $read (result u32) (canon lift (core func $i "read")))
            (instance $policies
                (export "warm-up" (func $warm)) (export "describe" (func $read))
                (export "check" (func $read)) (export "judge" (func $read)))
            (export "hookbox:hook/policies@0.1.0" (instance $policies)))"#
    );
    wat::parse_str(text).unwrap()
}

#[tokio::test]
async fn a_snapshot_starts_where_the_warm_up_ended() {
    async fn stored(component: Vec<u8>) -> u32 {
        let sandbox = Sandbox::new(None, Usage::OneShot);
        let guest = sandbox.load(&Code::from_bytes(component)).await.unwrap();
        let component = guest.callee.pre.component();
        let interface = component.get_export_index(None, contract::Version::V0_1.interface());
        let describe = component
            .get_export_index(interface.as_ref(), "describe")
            .unwrap();
        let (value,): (u32,) = guest
            .callee
            .call_without_grants(describe, ())
            .await
            .unwrap();
        value
    }
    let warm = snapshot(&warming("")).await.unwrap();
    assert_eq!(warm, snapshot(&warming("")).await.unwrap());
    assert_eq!((stored(warming("")).await, stored(warm).await), (0, 7));
}

#[tokio::test]
async fn a_warm_up_has_limits_and_no_wasi() {
    for (more, message) in [
        ("(drop (call $now))", "it used WASI"),
        ("(loop br 0)", "out of fuel"),
        ("(drop (memory.grow (i32.const 5000)))", "out of memory"),
    ] {
        let error = snapshot(&warming(more)).await.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[tokio::test]
async fn a_file_that_changed_after_it_was_hashed_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let code = Code::File {
        path: file.path().into(),
        digest: Digest::of("other bytes"),
    };
    let loaded = Sandbox::new(None, Usage::OneShot).load(&code).await;
    assert!(loaded.is_err_and(|error| error.to_string().contains("has changed")));
}
