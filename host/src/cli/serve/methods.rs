//! The methods of version 1, as `docs/serve.md` describes them. A released method is never changed:
//! it may gain optional parameters and result fields.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt as _;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::rpc::{self, Code, Error, Request, Responder};
use super::transport::{Line, Reply};
use crate::cli::list;
use crate::text::excerpt;
use crate::{Event, Hooks, Host, Progress, Run, Session, text};

const METHODS: [&str; 7] = [
    "version",
    "v1/hooks.list",
    "v1/session.open",
    "v1/session.dispatch",
    "v1/session.background",
    "v1/session.end",
    "v1/cancel",
];

/// Requests begin in the order in which they came, so a client need not wait between them.
pub(super) struct Server {
    host: Host,
    start_dir: PathBuf,
    sessions: HashMap<String, Arc<Open>>,
    running: Running,
}

struct Open {
    name: String,
    session: Session,
    dir: PathBuf,
    /// Each dispatch holds a receiver.
    dispatches: watch::Sender<()>,
}

/// The requests that can be cancelled, by their ids.
#[derive(Clone, Default)]
struct Running(Arc<Mutex<HashMap<Value, CancellationToken>>>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListParams {
    dir: Option<PathBuf>,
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CancelParams {
    id: Value,
}

#[derive(Serialize)]
struct Notice<'a, T> {
    session: &'a str,
    request: &'a Option<Value>,
    #[serde(flatten)]
    detail: T,
}

#[derive(Serialize)]
struct Completed<'a> {
    run: &'a Run,
}

impl Server {
    pub fn new(host: Host, start_dir: PathBuf) -> Self {
        Self {
            host,
            start_dir,
            sessions: HashMap::new(),
            running: Running::default(),
        }
    }

    pub fn handle(&mut self, line: Line, reply: Reply) {
        let (request, responder) = rpc::read(line, reply);
        let request = match request {
            Ok(request) => request,
            Err(error) => return responder.refuse(error),
        };
        if (responder.id.as_ref()).is_some_and(|id| self.running.lock().contains_key(id)) {
            return responder.refuse(Code::InvalidRequest.because("that id is in use"));
        }
        match request.method.as_str() {
            "version" => {
                let version = env!("CARGO_PKG_VERSION");
                responder.answer(Ok(json!({"hookbox": version, "methods": METHODS})));
            }
            "v1/hooks.list" => responder.answer(self.list(&request)),
            "v1/session.open" => responder.answer(self.open(&request)),
            "v1/session.dispatch" => self.dispatch(&request, responder),
            "v1/session.background" => self.background(&request, responder),
            "v1/session.end" => self.end(&request, responder),
            "v1/cancel" => responder.answer(self.cancel(&request)),
            other => responder.refuse(Code::UnknownMethod.because(format!(
                "there is no method {:?}: the nearest is {:?}",
                excerpt(other, 60),
                text::nearest(other, METHODS).unwrap_or_default()
            ))),
        }
    }

    pub async fn end_sessions(&mut self) {
        for (_, open) in self.sessions.drain() {
            open.session.end().await;
        }
    }

    fn list(&self, request: &Request) -> Result<Value, Error> {
        let ListParams { dir } = request.params()?;
        let hooks = self.load(dir)?;
        serde_json::to_value(list::listing(&hooks)).map_err(|error| Code::Internal.because(error))
    }

    fn open(&mut self, request: &Request) -> Result<Value, Error> {
        let OpenParams { dir, session } = request.params()?;
        let name = session.unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        if self.sessions.contains_key(&name) {
            return Err(Code::InvalidParams.because("a session of that name is open"));
        }
        let hooks = self.load(dir)?;
        let open = Open {
            name: name.clone(),
            session: (hooks.open_session()).map_err(|error| Code::Configuration.because(error))?,
            dir: hooks.dir.to_path_buf(),
            dispatches: watch::Sender::new(()),
        };
        self.sessions.insert(name.clone(), Arc::new(open));
        Ok(json!({"session": name}))
    }

    fn dispatch(&self, request: &Request, responder: Responder) {
        let prepared = request
            .params()
            .and_then(|DispatchParams { session, event }| {
                let open = self.session(&session)?;
                let event = Event::parse_from(self.host.search().agent, event.get(), &open.dir);
                Ok((
                    open,
                    event.map_err(|error| Code::InvalidParams.because(error))?,
                ))
            });
        let (open, event) = match prepared {
            Ok(prepared) => prepared,
            Err(error) => return responder.refuse(error),
        };
        let under_way = open.dispatches.subscribe();
        self.running.spawn(responder, |responder| async move {
            let _under_way = under_way;
            let progress = |progress: Progress<'_>| report(&responder, &open.name, progress);
            open.session.dispatch_with_progress(&event, progress).await
        });
    }

    fn background(&self, request: &Request, responder: Responder) {
        let params = request.params::<BackgroundParams>();
        match params.and_then(|params| Ok((self.session(&params.session)?, params.wait))) {
            Ok((open, wait)) => self.running.spawn(responder, |_| async move {
                if wait {
                    open.dispatches.closed().await;
                    open.session.wait_for_background().await;
                }
                open.session.take_background()
            }),
            Err(error) => responder.refuse(error),
        }
    }

    fn end(&mut self, request: &Request, responder: Responder) {
        match (request.params()).and_then(|EndParams { session }| self.session(&session)) {
            Ok(open) => {
                self.sessions.remove(&open.name);
                self.running.spawn(responder, |_| async move {
                    open.dispatches.closed().await;
                    open.session.end().await;
                    json!({})
                });
            }
            Err(error) => responder.refuse(error),
        }
    }

    fn cancel(&self, request: &Request) -> Result<Value, Error> {
        let CancelParams { id } = request.params()?;
        let found = self.running.lock().get(&id).map(CancellationToken::cancel);
        Ok(json!({"cancelled": found.is_some()}))
    }

    fn load(&self, dir: Option<PathBuf>) -> Result<Hooks, Error> {
        let dir = dir.as_ref().unwrap_or(&self.start_dir);
        (self.host.load(dir)).map_err(|error| Code::Configuration.because(error))
    }

    fn session(&self, name: &str) -> Result<Arc<Open>, Error> {
        self.sessions.get(name).cloned().ok_or_else(|| {
            let name = excerpt(name, 60);
            Code::UnknownSession.because(format!("no session {name:?} is open"))
        })
    }
}

impl Running {
    /// Answers with the result of `work`, unless the request is cancelled first.
    fn spawn<F>(&self, responder: Responder, work: impl FnOnce(Arc<Responder>) -> F)
    where
        F: Future<Output: Serialize + Send> + Send + 'static,
    {
        let token = CancellationToken::new();
        if let Some(id) = &responder.id {
            self.lock().insert(id.clone(), token.clone());
        }
        let (running, responder) = (self.clone(), Arc::new(responder));
        let work = AssertUnwindSafe(work(responder.clone())).catch_unwind();
        tokio::spawn(async move {
            let result = match token.run_until_cancelled(work).await {
                Some(Ok(result)) => Ok(result),
                Some(Err(_)) => Err(Code::Internal.because("hookbox panicked: see its stderr")),
                None => Err(Code::Cancelled.because("the request was cancelled")),
            };
            if let Some(id) = &responder.id {
                running.lock().remove(id);
            }
            responder.answer(result);
        });
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<Value, CancellationToken>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn report(responder: &Responder, session: &str, progress: Progress<'_>) {
    let request = &responder.id;
    match progress {
        Progress::Started {
            hook,
            status_message,
        } => {
            let detail =
                json!({"key": hook.key(), "name": hook.name(), "status_message": status_message});
            responder.notify(
                "v1/hook.started",
                Notice {
                    session,
                    request,
                    detail,
                },
            );
        }
        Progress::Completed(run) => {
            let detail = Completed { run };
            responder.notify(
                "v1/hook.completed",
                Notice {
                    session,
                    request,
                    detail,
                },
            );
        }
    }
}
