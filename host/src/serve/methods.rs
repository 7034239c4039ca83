//! Routing each request to its method.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};

use super::hooks::HookMethods;
use super::rpc::{Code, Error, Incoming, Request, Responder};
use super::running::{self, RunningRequests};
use super::sessions::Sessions;
use super::transport::Reply;
use super::waiting::WaitingRequests;
use crate::host::Host;
use crate::text::{self, excerpt};

const METHODS: &[&str] = &[
    "version",
    "v1/hooks.list",
    "v1/hooks.pending",
    "v1/hooks.trust",
    "v1/hooks.disable",
    "v1/hooks.enable",
    "v1/session.open",
    "v1/session.dispatch",
    "v1/session.background",
    "v1/session.end",
    CANCEL,
];

pub(super) const CANCEL: &str = "v1/cancel";

/// The methods that a cancel can take back before they have begun.
const WITHDRAWABLE: &[&str] = &["v1/session.dispatch", "v1/session.background"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CancelParams {
    id: Value,
}

pub(super) struct Server {
    hooks: HookMethods,
    sessions: Sessions,
    pub running: RunningRequests,
    pub waiting: WaitingRequests,
}

impl Server {
    pub fn new(host: Host, start_dir: PathBuf) -> Self {
        Self {
            hooks: HookMethods { host, start_dir },
            sessions: Sessions::default(),
            running: RunningRequests::default(),
            waiting: WaitingRequests::default(),
        }
    }

    /// Begins a request. Methods that wait for hooks continue in a task of their own. All others
    /// finish first, so that the next request sees their effect.
    pub async fn handle(&mut self, incoming: Incoming, reply: Reply) {
        let responder = Responder::new(incoming.id, reply);
        let request = match incoming.request {
            Ok(request) => request,
            Err(error) => return responder.fail(error),
        };
        let (hooks, sessions, running) = (&self.hooks, &mut self.sessions, &self.running);
        if responder.id.as_ref().is_some_and(|id| running.contains(id)) {
            let message = "that id is in use by a request that is still running";
            return responder.fail(Code::InvalidRequest.error(message));
        }
        match request.method.as_str() {
            "version" => {
                let version = env!("CARGO_PKG_VERSION");
                responder.answer(Ok(json!({"hookbox": version, "methods": METHODS})));
            }
            "v1/hooks.list" => responder.answer(hooks.list(&request)),
            "v1/hooks.pending" => responder.answer(hooks.pending(&request)),
            "v1/hooks.trust" => responder.answer(hooks.trust(&request).await),
            "v1/hooks.disable" => responder.answer(hooks.disable(&request)),
            "v1/hooks.enable" => responder.answer(hooks.enable(&request)),
            "v1/session.open" => responder.answer(sessions.open(&request, hooks)),
            "v1/session.dispatch" => running.spawn(responder, |responder| {
                sessions.dispatch(&request, responder)
            }),
            "v1/session.background" => running.spawn(responder, |_| sessions.background(&request)),
            "v1/session.end" => running.spawn(responder, |_| sessions.end(&request)),
            CANCEL => responder.answer(self.cancel(&request, &responder)),
            other => responder.fail(unknown_method(other)),
        }
    }

    fn cancel(&mut self, request: &Request, responder: &Responder) -> Result<Value, Error> {
        let CancelParams { id } = request.params()?;
        if self.running.cancel(&id) {
            return Ok(json!({"cancelled": true}));
        }
        let withdrawn = self.waiting.withdraw(&id, WITHDRAWABLE).is_some();
        if withdrawn {
            responder.for_other(id).fail(running::cancelled());
        }
        Ok(json!({"cancelled": withdrawn}))
    }

    pub async fn end_sessions(&mut self) {
        self.sessions.end_all().await;
    }
}

fn unknown_method(name: &str) -> Error {
    let advice = match text::did_you_mean(name, METHODS.iter().copied()) {
        Some(method) => format!("did you mean {method:?}?"),
        None => "the method \"version\" lists them all".into(),
    };
    let name = excerpt(name, 60);
    Code::UnknownMethod.error(format!("there is no method {name:?}: {advice}"))
}
