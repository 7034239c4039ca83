//! Each way to spend too much ends in a message that names the limit.

use serde_json::{Value, json};

use super::{ENDLESS_FUEL, Rig, SUCCEED, error, hostile, with};
use crate::support::assert_has;

const TIMED_OUT: &str = "timed out after 0.1 s; raise `timeout`";

fn briefly(entry: Value) -> Value {
    with(entry, json!({"timeout": 0.1, "fuel": ENDLESS_FUEL}))
}

#[test]
fn an_endless_loop_runs_out_of_fuel() {
    let entry = with(hostile("loop", ""), json!({"fuel": 20_000_000}));
    let run = Rig::new().fails(entry, "ran out of fuel after 20000000 units; raise `fuel`");
    assert_eq!(run["fuel"], 20_000_000);
}

#[test]
fn the_default_fuel_grows_with_the_event() {
    let run = Rig::new().fails(hostile("loop", ""), "ran out of fuel");
    let event_bytes = crate::support::bash("ls").to_string().len();
    assert_eq!(run["fuel"], 500_000_000 + 1_000 * event_bytes);
}

#[test]
fn an_endless_loop_with_endless_fuel_times_out_with_unknown_fuel() {
    let run = Rig::new().fails(briefly(hostile("loop", "")), TIMED_OUT);
    assert_eq!(run["fuel"], Value::Null);
}

#[test]
fn stderr_survives_running_out() {
    let (rig, mutter) = (Rig::new(), hostile("mutter-and-loop", "last words"));
    rig.fails(mutter.clone(), "Its stderr: last words");
    let slowly = json!({"timeout": 1, "fuel": ENDLESS_FUEL});
    rig.fails(with(mutter, slowly), "longer. Its stderr: last words");
}

#[test]
fn a_loop_at_start_up_is_ended_by_fuel_or_time() {
    let rig = Rig::new();
    let module = format!("(func $spin (loop br 0)) (start $spin) {SUCCEED}");
    let entry = rig.command("spin", &module);
    rig.fails(with(entry.clone(), json!({"fuel": 1000})), "out of fuel");
    rig.fails(briefly(entry), TIMED_OUT);
}

#[test]
fn sleeping_times_out_with_or_without_the_clock() {
    let rig = Rig::new();
    for clock in [false, true] {
        let grants = json!({"grants": {"clock": clock}});
        let hour = with(hostile("sleep", 3_600_000), grants.clone());
        rig.fails(briefly(hour), TIMED_OUT);
        assert_eq!(rig.sees(with(hostile("sleep", 5), grants)), "done");
    }
}

#[test]
fn growing_runs_out_of_memory() {
    let rig = Rig::new();
    let entry = with(hostile("grow", ""), json!({"memory": 16}));
    rig.fails(
        entry,
        "out of memory at its limit of 16 MiB; raise `memory`",
    );
    rig.fails(hostile("allocate", 300), "limit of 256 MiB");
    let raised = with(hostile("allocate", 300), json!({"memory": 400}));
    assert_eq!(rig.sees(raised), (300 << 20).to_string());
}

#[test]
fn the_memory_limit_counts_every_memory() {
    let rig = Rig::new();
    let entry = rig.command("two", &format!("(memory 48) (memory 48) {SUCCEED}"));
    rig.fails(with(entry.clone(), json!({"memory": 5})), "out of memory");
    for outcome in rig.both(with(entry, json!({"memory": 6}))) {
        assert_eq!(outcome["runs"][0]["status"], "completed", "{outcome}");
    }
}

#[test]
fn tables_are_limited() {
    let rig = Rig::new();
    let module = r#"(table 1 funcref)
        (func (export "run") (result i32) (table.grow (ref.null func) (i32.const 50000000)))"#;
    rig.fails(rig.command("table", module), "limit of 100000 elements");
}

#[test]
fn filling_memory_costs_fuel_and_time() {
    let rig = Rig::new();
    let fuel = json!({"fuel": 50_000_000});
    rig.fails(with(hostile("fill", 8), fuel), "out of fuel");
    rig.fails(briefly(hostile("fill", 200)), TIMED_OUT);
}

#[test]
fn deep_recursion_traps() {
    let rig = Rig::new();
    rig.fails(hostile("recurse", ""), "it trapped");
    rig.fails(hostile("recurse-with-large-frames", ""), "it trapped");
}

#[test]
fn deep_recursion_spares_a_caller_with_a_small_stack() {
    let rig = Rig::new();
    let entry = rig.command("deep", r#"(func $f (export "run") (result i32) call $f)"#);
    let session = rig.session(&super::guard(entry));
    let event = crate::support::bash("ls");
    // Loading takes more stack in an unoptimised build than a call does.
    let dispatch = || rig.runtime.block_on(super::ask(&session, &event));
    dispatch();
    let outcome = std::thread::scope(|scope| {
        let small = std::thread::Builder::new().stack_size(256 * 1024);
        small.spawn_scoped(scope, dispatch).unwrap().join().unwrap()
    });
    assert_has(error(&outcome["runs"][0]), "call stack exhausted");
}

#[test]
fn a_panic_is_a_trap_with_its_message_and_names_no_limit() {
    let run = Rig::new().fails(hostile("panic", "the sky fell"), "the sky fell");
    let error = error(&run);
    assert!(error.starts_with("it trapped"), "{error}");
    for word in ["`fuel`", "`memory`", "`timeout`", "RUST_BACKTRACE"] {
        assert!(!error.contains(word), "{error}");
    }
}

#[test]
fn exiting_or_reporting_an_error_is_no_verdict() {
    let rig = Rig::new();
    rig.fails(hostile("exit", ""), "exited with code 0 instead of");
    rig.fails(hostile("fail", "no such host"), "an error: no such host");
}

#[test]
fn a_flood_of_output_is_ended_and_not_quoted_whole() {
    let rig = Rig::new();
    rig.fails(hostile("flood-stdout", ""), "limit of 16 MiB to stdout");
    let run = rig.fails(hostile("flood-stderr", ""), "limit of 16 MiB to stderr");
    assert!(error(&run).len() < 3_000);
}

#[test]
fn a_huge_answer_is_refused() {
    let rig = Rig::new();
    rig.fails(hostile("answer", 50), "over the limit of 16 MiB");
    assert_eq!(rig.sees(hostile("answer", 1)).len(), 1 << 20);
}

#[test]
fn handles_are_limited() {
    let rig = Rig::new();
    rig.fails(hostile("leak-handles", ""), "limit of 256 handles");
    rig.scratch.write("project/a", "");
    let files = with(
        hostile("hold-files", "a"),
        json!({"grants": {"read": ["."]}}),
    );
    rig.fails(files, "limit of 256 handles");
}

#[test]
fn the_hosts_work_on_random_bytes_is_limited() {
    let rig = Rig::new();
    rig.fails(hostile("draw", 60_000_000), "exceeds limit 65536");
    rig.fails(briefly(hostile("draw-forever", 65_536)), TIMED_OUT);
}

#[test]
fn a_failure_blocks_only_where_the_entry_says_so() {
    let entry = with(hostile("panic", "oh"), json!({"onFailure": "continue"}));
    for outcome in Rig::new().both(entry) {
        assert_eq!(outcome["decision"], "none");
        assert_eq!(outcome["runs"][0]["status"], "failed");
        assert_has(&outcome["warnings"], "it trapped");
    }
}
