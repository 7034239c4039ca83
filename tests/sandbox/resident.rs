//! A host that lives long and takes many calls at once.

use futures_util::future::join_all;
use serde_json::json;

use super::{ENDLESS_FUEL, Rig, SUCCEED, ask, guard, hostile, with};
use crate::support::{assert_has, bash};

#[test]
fn more_calls_than_the_pool_holds_wait_their_turn() {
    let (rig, event) = (Rig::new(), bash("ls"));
    let session = rig.session(&guard(hostile("sleep", 30)));
    let calls = (0..150).map(|_| ask(&session, &event));
    for outcome in rig.runtime.block_on(join_all(calls)) {
        assert_eq!(outcome["warnings"], json!(["done"]), "{outcome}");
    }
}

#[test]
fn a_guest_that_burns_its_budget_holds_up_no_other() {
    let (rig, event) = (Rig::new(), bash("ls"));
    let endless = with(hostile("loop", ""), json!({"fuel": ENDLESS_FUEL}));
    let burning = rig.session(&guard(endless));
    let honest = rig.session(&guard(hostile("block", "no")));
    rig.runtime.block_on(async {
        let others = async {
            for _ in 0..100 {
                assert_has(&ask(&honest, &event).await["reason"], "no [policy");
                tokio::task::yield_now().await;
            }
        };
        tokio::select! {
            biased;
            outcome = ask(&burning, &event) => panic!("the others waited for {outcome}"),
            () = others => {}
        }
    });
}

#[test]
fn a_cancelled_call_stops_its_guest_and_frees_its_slot() {
    let (rig, event) = (Rig::new(), bash("ls"));
    let honest = rig.session(&guard(hostile("block", "no")));
    rig.runtime.block_on(ask(&honest, &event));
    for entry in [hostile("loop", ""), hostile("sleep", 3_600_000)] {
        let endless = rig.session(&guard(with(entry, json!({"fuel": ENDLESS_FUEL}))));
        rig.runtime.block_on(async {
            // More than the pool holds, each dropped once it has had its first turn.
            for _ in 0..50 {
                let started = futures_util::future::poll_immediate(ask(&endless, &event));
                assert_eq!(started.await, None);
                assert_has(&ask(&honest, &event).await["reason"], "no [policy");
            }
        });
    }
}

#[test]
fn a_component_too_large_for_the_pool_runs_outside_it() {
    let rig = Rig::new();
    let module = format!("{} {SUCCEED}", "(memory 1) (table 1 funcref)".repeat(8));
    let [one_shot, resident] = rig.both(rig.command("large", &module));
    assert_eq!(resident["runs"][0]["status"], "completed", "{resident}");
    assert_eq!(resident["runs"][0]["fuel"], one_shot["runs"][0]["fuel"]);
}
