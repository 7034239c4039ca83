//! The pack `block-force-push`, run natively.
//!
//! Without arguments it is a command hook. Given an event's file, it reads counts from stdin,
//! judges the event that many times for each, and prints the times in nanoseconds on one line.

use std::error::Error;
use std::hint::black_box;
use std::io::{self, Read as _};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs};

use hookbox_packs::HookboxPolicies;
use hookbox_sdk::__private::Component;
use hookbox_sdk::__private::bindings::exports::hookbox::hook::policies::Guest as _;
use hookbox_sdk::__private::bindings::hookbox::hook::types as wit;
use serde_json::Value;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    if let Some(file) = env::args_os().nth(1) {
        let input = input(&fs::read_to_string(file)?)?;
        for count in io::stdin().lines() {
            let times: Vec<_> = (0..count?.parse()?)
                .map(|_: u32| time(input.clone()))
                .collect();
            println!("{}", times.join(" "));
        }
        return Ok(ExitCode::SUCCESS);
    }
    let mut payload = String::new();
    io::stdin().read_to_string(&mut payload)?;
    if let wit::Decision::Block(reason) = judge(input(&payload)?)?.decision {
        eprintln!("{reason}");
        return Ok(ExitCode::from(2));
    }
    Ok(ExitCode::SUCCESS)
}

fn judge(input: wit::Input) -> Result<wit::Output, String> {
    Component::<HookboxPolicies>::judge(Some("block-force-push".into()), "{}".into(), input)
}

fn time(input: wit::Input) -> String {
    let started = Instant::now();
    drop(black_box(judge(black_box(input))));
    started.elapsed().as_nanos().to_string()
}

fn input(payload: &str) -> serde_json::Result<wit::Input> {
    let event: Value = serde_json::from_str(payload)?;
    let text = |field: &str| event[field].as_str().unwrap_or_default().to_owned();
    Ok(wit::Input {
        agent: "codex".into(),
        project: text("cwd"),
        home: env::var("HOME").ok(),
        session_id: text("session_id"),
        cwd: text("cwd"),
        transcript_path: None,
        turn_id: None,
        model: None,
        permission_mode: None,
        subagent: None,
        event: wit::Event::PreToolUse(wit::ToolCall {
            name: text("tool_name"),
            id: None,
            input: event["tool_input"].to_string(),
        }),
        extra: "{}".into(),
        state: None,
    })
}
