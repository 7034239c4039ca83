//! The same component and event give the same verdict and the same fuel.

use serde_json::{Value, json};

use super::{Rig, guard, hostile};
use crate::support::{HOOKBOX, assert_has, bash, feed};

/// All of a run that must repeat.
fn essence(outcome: &Value) -> Value {
    let run = &outcome["runs"][0];
    assert!(run["fuel"].is_u64(), "{outcome}");
    json!([outcome["decision"], run["entries"], run["fuel"]])
}

#[test]
fn nothing_that_a_guest_can_observe_varies() {
    let rig = Rig::new();
    let (config, event) = (guard(hostile("observe", "")), bash("ls"));
    let first = essence(&rig.scratch.dispatch_with(&config, &event));
    assert_has(&first, "nan=7ff8000000000000");
    assert_has(&first, "looks=2000 fired=[1, 2] elapsed=1µs");

    for _ in 0..3 {
        assert_eq!(essence(&rig.scratch.dispatch_with(&config, &event)), first);
        assert_eq!(essence(&rig.resident(&config, &event)), first);
    }

    // Compiled afresh, and with explicit bounds checks, as under a cap on address space.
    let mut capped = rig.scratch.program("sh");
    let script = r#"ulimit -v 2000000 && exec "$0" "$@""#;
    let dispatcher = rig.scratch.dispatcher(&config);
    (capped
        .args(["-c", script, HOOKBOX])
        .args(dispatcher.get_args()))
    .env("XDG_CACHE_HOME", rig.scratch.path("cache"));
    for _ in ["compiled", "cached"] {
        assert_eq!(essence(&feed(&mut capped, event.to_string()).json()), first);
    }
    // Growth past the small reservation moves the memory.
    rig.scratch.dispatcher(&guard(hostile("grow", "")));
    let grown = feed(&mut capped, event.to_string()).json();
    assert_has(&grown["reason"], "at its limit of 256 MiB");
}

#[test]
fn a_failure_repeats_too() {
    let rig = Rig::new();
    for policy in ["panic", "grow", "recurse", "leak-handles"] {
        let [one_shot, resident] = rig.both(hostile(policy, ""));
        assert_eq!(essence(&one_shot), essence(&resident));
    }
}

#[test]
fn a_long_call_that_yields_many_times_costs_the_same() {
    let rig = Rig::new();
    let count_down = r#"(func (export "run") (result i32) (local $n i32)
        (local.set $n (i32.const 40000000))
        (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
        (local.get $n))"#;
    let [one_shot, resident] = rig.both(rig.command("count", count_down));
    assert_eq!(one_shot["runs"][0]["status"], "completed");
    assert_eq!(essence(&one_shot), essence(&resident));
}

#[test]
fn nothing_carries_over_from_an_earlier_call() {
    let rig = Rig::new();
    for _ in 0..3 {
        assert_eq!(rig.sees(hostile("count-calls", "")), "0");
    }
}

#[test]
fn a_reused_slot_holds_no_earlier_memory() {
    let rig = Rig::new();
    // Fails if a page is not blank, and marks it. The pool keeps only some of these resident.
    let mark_every_page = r#"(memory 64) (func (export "run") (result i32) (local $at i32)
        (loop
            (if (i32.load (local.get $at)) (then unreachable))
            (i32.store (local.get $at) (i32.const 1))
            (local.set $at (i32.add (local.get $at) (i32.const 4096)))
            (br_if 0 (i32.lt_u (local.get $at) (i32.const 4194304))))
        (i32.const 0))"#;
    let config = guard(rig.command("mark", mark_every_page));
    for _ in 0..3 {
        let outcome = rig.resident(&config, &bash("ls"));
        assert_eq!(outcome["runs"][0]["status"], "completed", "{outcome}");
    }
}
