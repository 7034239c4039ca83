//! Policies for version 0.2.0 of the contract. They are written without the SDK, so that they can
//! say what the SDK would not. Each reports what it saw as its `warning`.

use std::time::Duration;
use std::{fs, thread};

use exports::hookbox::hook::policies::Guest;
use hookbox::hook::facts;
use hookbox::hook::types::{Decision, Description, Grants, Input, Output, Replacement};
use serde_json::{Value, json};

wit_bindgen::generate!({ path: "../../../wit/0.2.0", world: "hook" });

pub struct Curious;

#[cfg(target_arch = "wasm32")]
export!(Curious);

impl Guest for Curious {
    fn describe() -> Vec<Description> {
        vec![Description {
            name: "count".into(),
            summary: "Counts the session's calls".into(),
            events: vec!["PreToolUse".into()],
            matcher: None,
            needs: Grants {
                approve: false,
                rewrite: false,
                clock: false,
                read: Vec::new(),
                env: Vec::new(),
                facts: false,
                state: true,
            },
        }]
    }

    fn warm_up() {}

    fn check(_: Option<String>, _: String) -> Result<(), String> {
        Ok(())
    }

    fn judge(policy: Option<String>, settings: String, input: Input) -> Result<Output, String> {
        let settings: Value = serde_json::from_str(&settings).map_err(|it| it.to_string())?;
        let argument = settings["with"].as_str().unwrap_or_default();
        let argument = argument.replace("$PROJECT", &input.project);
        if let Some(text) = settings["print"].as_str() {
            println!("out {text}");
            eprintln!("err {text}");
        }
        let mut output = Output {
            decision: Decision::Pass,
            rule: None,
            context: None,
            warning: None,
            note: None,
            state: None,
            ignores_content: false,
        };
        match policy.as_deref().unwrap_or("count") {
            "count" | "count-too" => count(&input, &argument, &mut output)?,
            "store" => output.state = Some(argument),
            "replace" => {
                output.decision = Decision::ReplaceOutput(Replacement {
                    response: json!({"stdout": argument, "stderr": ""}).to_string(),
                    text: argument,
                });
            }
            question => output.warning = Some(ask(question, &argument)),
        }
        Ok(output)
    }
}

/// Adds one to the state, and then does as `then` says.
fn count(input: &Input, then: &str, output: &mut Output) -> Result<(), String> {
    let state = input.state.as_deref().ok_or("it was given no state")?;
    let count = state.parse().unwrap_or(0_u64) + 1;
    output.state = Some(count.to_string());
    output.warning = Some(count.to_string());
    match then {
        "allow" => output.decision = Decision::Allow,
        "block" => output.decision = Decision::Block("no".into()),
        "fail" => return Err("on purpose".into()),
        "sleep" => thread::sleep(Duration::from_secs(600)),
        _ => {}
    }
    Ok(())
}

fn ask(question: &str, argument: &str) -> String {
    let answer = match question {
        "branch" => facts::git_checkout(argument)
            .map(|checkout| format!("{:?}", checkout.map(|checkout| checkout.branch))),
        "kind" => facts::kind_of(argument).map(|kind| format!("{kind:?}")),
        "real-path" => facts::real_path(argument),
        "exit-code" => facts::exit_code().map(|code| code.to_string()),
        "logged" => Ok(facts::logged("name", argument) + &facts::logged("name", "later")),
        "everything" => (0..).try_fold(String::new(), |_, n| facts::real_path(&format!("/{n}"))),
        "size" => Ok(match fs::metadata(argument) {
            Ok(metadata) => metadata.len().to_string(),
            Err(error) => error.to_string(),
        }),
        _ => panic!("there is no policy {question}"),
    };
    answer.unwrap_or_else(|error| error.name().into())
}
