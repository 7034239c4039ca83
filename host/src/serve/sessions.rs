//! The methods `v1/session.*`.
//!
//! A method that waits for hooks checks its parameters at once, and returns a future for the rest.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::hooks::HookMethods;
use super::rpc::{Code, Error, Request, Responder};
use crate::protocol::{Agent, Event, Outcome, Run};
use crate::session::{BackgroundOutput, Progress, Session};
use crate::text::excerpt;

/// The open sessions, by their names.
#[derive(Default)]
pub(super) struct Sessions(HashMap<String, Arc<OpenSession>>);

struct OpenSession {
    name: String,
    session: Session,
    agent: Agent,
    dir: PathBuf,
    /// Each running dispatch holds a receiver, so `closed()` waits until all have finished.
    dispatches: watch::Sender<()>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OpenParams {
    dir: Option<PathBuf>,
    session: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DispatchParams<'a> {
    session: String,
    #[serde(borrow)]
    event: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BackgroundParams {
    session: String,
    #[serde(default)]
    wait: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EndParams {
    session: String,
}

#[derive(Serialize)]
struct HookCompleted<'a> {
    session: &'a str,
    request: &'a Option<Value>,
    run: &'a Run,
}

impl Sessions {
    pub fn open(&mut self, request: &Request, hooks: &HookMethods) -> Result<Value, Error> {
        let OpenParams { dir, session } = request.params()?;
        let name = session.unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        if self.0.contains_key(&name) {
            return Err(Code::InvalidParams.error("a session with that name is already open"));
        }
        let hooks = hooks.load(dir)?;
        let session = hooks.open_session();
        let open = OpenSession {
            name: name.clone(),
            session: session.map_err(|error| Code::Configuration.error(error))?,
            agent: hooks.host.search().agent,
            dir: hooks.dir.to_path_buf(),
            dispatches: watch::Sender::new(()),
        };
        self.0.insert(name.clone(), Arc::new(open));
        Ok(json!({"session": name}))
    }

    pub fn dispatch(
        &self,
        request: &Request,
        responder: Arc<Responder>,
    ) -> Result<impl Future<Output = Outcome> + use<>, Error> {
        let DispatchParams { session, event } = request.params()?;
        let open = self.get(&session)?;
        let event = Event::parse_from(open.agent, event.get(), &open.dir)
            .map_err(|error| Code::InvalidParams.error(error))?;
        let receiver = open.dispatches.subscribe();
        Ok(async move {
            let _held_until_done = receiver;
            let progress = |progress: Progress<'_>| notify(&responder, &open.name, progress);
            open.session.dispatch_with_progress(&event, progress).await
        })
    }

    pub fn background(
        &self,
        request: &Request,
    ) -> Result<impl Future<Output = BackgroundOutput> + use<>, Error> {
        let BackgroundParams { session, wait } = request.params()?;
        let open = self.get(&session)?;
        Ok(async move {
            if wait {
                open.dispatches.closed().await;
                open.session.wait_for_background().await;
            }
            open.session.take_background()
        })
    }

    pub fn end(&mut self, request: &Request) -> Result<impl Future<Output = Value> + use<>, Error> {
        let EndParams { session } = request.params()?;
        let open = self.get(&session)?;
        self.0.remove(&session);
        Ok(async move {
            open.dispatches.closed().await;
            open.session.end().await;
            json!({})
        })
    }

    pub async fn end_all(&mut self) {
        for (_, open) in self.0.drain() {
            open.session.end().await;
        }
    }

    fn get(&self, name: &str) -> Result<Arc<OpenSession>, Error> {
        self.0.get(name).cloned().ok_or_else(|| {
            let name = excerpt(name, 60);
            Code::UnknownSession.error(format!("no session {name:?} is open"))
        })
    }
}

fn notify(responder: &Responder, session: &str, progress: Progress<'_>) {
    let request = &responder.id;
    match progress {
        Progress::Started {
            hook,
            status_message,
        } => {
            let params = json!({
                "session": session,
                "request": request,
                "key": hook.key(),
                "name": hook.name(),
                "status_message": status_message,
            });
            responder.notify("v1/hook.started", params);
        }
        Progress::Completed(run) => {
            let params = HookCompleted {
                session,
                request,
                run,
            };
            responder.notify("v1/hook.completed", params);
        }
    }
}
