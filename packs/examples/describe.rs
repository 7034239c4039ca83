//! Prints the packs' descriptions, which `scripts/assets.py` records in `host/assets/packs.json`.

use hookbox_packs::HookboxPolicies;
use hookbox_sdk::__private::Component;
use hookbox_sdk::__private::bindings::exports::hookbox::hook::policies::Guest as _;
use hookbox_sdk::json;

fn main() {
    let policies = Component::<HookboxPolicies>::describe();
    let described = policies.iter().map(|policy| {
        json!({
            "name": policy.name,
            "summary": policy.summary,
            "events": policy.events,
            "matcher": policy.matcher,
            "needs": {
                "approve": policy.needs.approve,
                "rewrite": policy.needs.rewrite,
                "clock": policy.needs.clock,
                "read": policy.needs.read,
                "env": policy.needs.env,
            },
        })
    });
    println!("{}", json!(described.collect::<Vec<_>>()));
}
