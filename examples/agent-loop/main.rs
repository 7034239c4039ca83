//! A small agent that embeds hookbox, and acts on every kind of outcome. Its model is a fixed list
//! of calls, and its tool only pretends to run them.
//!
//! Run it with `cargo run --release --example agent-loop`.

use std::error::Error;
use std::sync::Mutex;

use hookbox::{Decision, Event, Host, HostBuilder, Layer, Progress, Session};
use serde_json::{Value, json};

type Fallible<T> = Result<T, Box<dyn Error>>;

/// Who made a call. A script sees results that the model does not, so block and stop differ.
#[derive(Clone, Copy, PartialEq)]
enum Caller {
    Model,
    Script,
}

const CALLS: [(Caller, &str); 7] = [
    (Caller::Model, "npm install"),
    (Caller::Model, "reboot"),
    (Caller::Model, "cat .env"),
    (Caller::Model, "sudo make install"),
    (Caller::Script, "reboot"),
    (Caller::Script, "printenv"),
    (Caller::Script, "cat build.log"),
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Fallible<()> {
    for line in converse(Host::builder()).await? {
        println!("{line}");
    }
    Ok(())
}

/// Runs a session of one turn, and gives its transcript.
pub async fn converse(host: HostBuilder) -> Fallible<Vec<String>> {
    let config = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../examples/agent-loop/hooks.toml"
    );
    // A real agent leaves discovery on, and so finds its user's hooks.
    let host = host.discover(false).layer(Layer::file(config)).build();
    let agent = Agent {
        session: host.load(".")?.open_session()?,
        transcript: Mutex::default(),
    };
    if agent
        .fire("SessionStart", json!({"source": "startup"}))
        .await?
        == Decision::None
    {
        agent.turn("Ship it").await?;
    }
    // The next turn would deliver what is left. This session has none, so it waits.
    agent.session.wait_for_background().await;
    agent.deliver_background();
    agent.fire("SessionEnd", json!({"reason": "other"})).await?;
    agent.session.end().await;
    Ok(agent.transcript.into_inner()?)
}

struct Agent {
    session: Session,
    transcript: Mutex<Vec<String>>,
}

impl Agent {
    async fn turn(&self, prompt: &str) -> Fallible<()> {
        let decision = self
            .fire("UserPromptSubmit", json!({"prompt": prompt}))
            .await?;
        if decision != Decision::None {
            self.note("prompt refused", decision.reason().unwrap_or_default());
            return Ok(());
        }
        for (caller, command) in CALLS {
            self.deliver_background();
            self.note("\ncall", command);
            match (
                caller,
                self.call(caller, json!({"command": command})).await?,
            ) {
                (_, Ok(output)) => self.note("model reads", &output),
                (Caller::Model, Err(reason)) => self.note("model reads: refused", &reason),
                (Caller::Script, Err(reason)) => self.note("script gets an error", &reason),
            }
        }
        // Hooks can send the agent back for ever, so the agent sets the limit.
        for attempt in 0..8 {
            match self
                .fire("Stop", json!({"stop_hook_active": attempt > 0}))
                .await?
            {
                Decision::Block { reason } => self.note("turn goes on", &reason),
                _ => break,
            }
        }
        Ok(())
    }

    /// What the model reads of a call, or why it failed.
    async fn call(&self, caller: Caller, input: Value) -> Fallible<Result<String, String>> {
        let fields = |input: &Value| json!({"tool_name": "Bash", "tool_input": input});
        let decision = self.fire("PreToolUse", fields(&input)).await?;
        let input = decision.updated_input().cloned().unwrap_or(input);
        let command = input["command"].as_str().unwrap_or_default();
        // A rewrite approves nothing: this agent's own rule applies to the new input.
        let needs_approval = command.starts_with("sudo ")
            && matches!(decision, Decision::None | Decision::Rewrite { .. });
        let decision = if needs_approval {
            self.fire("PermissionRequest", fields(&input)).await?
        } else {
            decision
        };
        let permission = match decision {
            Decision::None if needs_approval => self.ask("It needs root"),
            Decision::None | Decision::Rewrite { .. } => Ok(()),
            Decision::Allow { .. } => {
                self.note("approved by a hook", command);
                Ok(())
            }
            Decision::Ask { reason, .. } => self.ask(&reason),
            // A block, and whatever a later version adds.
            refusal => Err(refusal.reason().unwrap_or_default().to_owned()),
        };
        if let Err(reason) = permission {
            return Ok(Err(reason));
        }

        self.note("tool runs", command);
        let output = format!("output of {command}");
        let mut after = fields(&input);
        after["tool_response"] = output.clone().into();
        let for_model = match self.fire("PostToolUse", after).await? {
            Decision::Block { reason } => return Ok(Err(reason)),
            Decision::Stop { reason } => reason.unwrap_or_default(),
            _ => output.clone(),
        };
        if caller == Caller::Script {
            self.note("script gets", &output);
        }
        Ok(Ok(for_model))
    }

    /// Dispatches an event, and passes its texts on.
    async fn fire(&self, name: &str, mut fields: Value) -> Fallible<Decision> {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = "example".into();
        fields["cwd"] = "/repo".into();
        let event = Event::parse(fields.to_string())?;
        let show_status = |progress: Progress<'_>| {
            if let Progress::Started {
                status_message: Some(text),
                ..
            } = progress
            {
                self.note("status", text);
            }
        };
        let outcome = self
            .session
            .dispatch_with_progress(&event, show_status)
            .await;
        self.deliver(&outcome.context, &outcome.warnings);
        Ok(outcome.decision)
    }

    /// Call this before each request to the model.
    fn deliver_background(&self) {
        let output = self.session.take_background();
        self.deliver(&output.context, &output.warnings);
    }

    fn deliver(&self, context: &[String], warnings: &[String]) {
        context
            .iter()
            .for_each(|text| self.note("model reads", text));
        warnings
            .iter()
            .for_each(|text| self.note("person reads", text));
    }

    /// Nobody is here to answer, and that means no.
    fn ask(&self, question: &str) -> Result<(), String> {
        self.note("person is asked", question);
        Err("The user declined.".into())
    }

    fn note(&self, what: &str, text: &str) {
        if let Ok(mut transcript) = self.transcript.lock() {
            // A hook's text can hold escape sequences.
            transcript.push(format!("{what}: {}", text.replace(char::is_control, " ")));
        }
    }
}
