//! One connection, from its handshake to its end.
//!
//! A task of its own keeps it, so that a slow server goes on starting after the first hook has
//! given up on it, and is there for the next.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, ElicitationCapability,
    ErrorCode, FormElicitationCapability, Implementation, ProtocolVersion,
};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::transport::{DynamicTransportError, Transport};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{http, stdio};
use crate::config::{McpServer, McpTransport};
use crate::handlers::mcp::{McpCall, sent_too_much};
use crate::text::excerpt;

/// How long a server gets to close by itself.
pub(super) const CLOSE_TIMEOUT: Duration = Duration::from_millis(500);

/// How long the last message in either direction gets to arrive.
pub(super) const LAST_MESSAGE_WAIT: Duration = Duration::from_millis(50);

const INITIALIZE_VERSION: ProtocolVersion = ProtocolVersion::V_2025_06_18;

type Service = RunningService<RoleClient, ClientConfig>;

/// The first request to a server.
#[derive(Clone, Copy)]
pub(super) enum Handshake {
    /// As Codex does: `server/discover`, and then `initialize` if the server does not know that.
    Discover,
    Initialize,
}

#[derive(Debug)]
pub(super) struct Connection {
    state: watch::Sender<State>,
    stop: CancellationToken,
    /// Calls that are under way, or that were given up on.
    unanswered: AtomicUsize,
    /// A helper's headers may expire, and only a new connection asks it again.
    reconnects_after_errors: bool,
}

#[derive(Clone, Debug)]
enum State {
    Starting,
    Ready(Arc<Service>),
    Closing,
    Gone(String),
}

impl Connection {
    /// `alive` is dropped once nothing of the server is left.
    pub fn open(
        server: McpServer,
        dir: PathBuf,
        stop: CancellationToken,
        alive: watch::Receiver<()>,
    ) -> Arc<Self> {
        let connection = Arc::new(Self {
            state: watch::Sender::new(State::Starting),
            stop,
            unanswered: AtomicUsize::new(0),
            reconnects_after_errors: matches!(
                &server.transport,
                McpTransport::Http(http) if http.headers_helper.is_some()
            ),
        });
        let task_connection = connection.clone();
        tokio::spawn(async move {
            let startup = server.startup_timeout;
            let cause = match &server.transport {
                McpTransport::Stdio(command) => {
                    stdio::run(&task_connection, command, &dir, startup).await
                }
                McpTransport::Http(endpoint) => {
                    http::run(&task_connection, endpoint, &dir, startup).await
                }
            };
            let cause = cause.err().unwrap_or_else(|| "was disconnected".into());
            task_connection.state.send_replace(State::Gone(cause));
            drop(alive);
        });
        connection
    }

    /// A connection that is no longer usable is also told to close.
    pub fn is_usable(&self) -> bool {
        match &*self.state.borrow() {
            State::Starting => {}
            State::Ready(service) if !service.is_transport_closed() => {}
            _ => self.stop.cancel(),
        }
        !self.stop.is_cancelled()
    }

    /// A call that fails is never sent again, as the tool may have run.
    pub async fn call_tool(&self, call: McpCall, limit: Duration) -> Result<Value, String> {
        let State::Ready(service) = self.wait(|state| !matches!(state, State::Starting)).await
        else {
            return Err(self.gone().await);
        };
        self.unanswered.fetch_add(1, Ordering::Relaxed);
        let result = tokio::select! {
            biased;
            result = timeout(limit, send(&service, call)) => result.map_err(|_| {
                let seconds = limit.as_secs_f64();
                format!("timed out after {seconds} s; raise its `tool_timeout_sec` if it needs longer")
            })?,
            _ = self.wait(|state| !matches!(state, State::Ready(_))) => Err(ServiceError::TransportClosed),
        };
        self.unanswered.fetch_sub(1, Ordering::Relaxed);
        drop(service);
        match result {
            Ok(result) => serde_json::to_value(result).map_err(|error| error.to_string()),
            Err(ServiceError::McpError(error)) => Err(format!(
                "answered with error {}: {}",
                error.code.0,
                excerpt(&error.message, 2_000)
            )),
            Err(ServiceError::ResponseTooLarge { .. }) => Err(sent_too_much()),
            Err(ServiceError::TransportClosed) => {
                self.stop.cancel();
                Err(self.gone().await)
            }
            Err(ServiceError::TransportSend(error)) if is_broken_pipe(&error) => {
                self.stop.cancel();
                Err(self.gone().await)
            }
            Err(error @ ServiceError::TransportSend(_)) if self.reconnects_after_errors => {
                self.stop.cancel();
                Err(format!("gave no result: {}", root_cause(&error)))
            }
            Err(error) => Err(format!("gave no result: {}", root_cause(&error))),
        }
    }

    /// Does the handshake, and offers the connection to hooks until it is told to stop. A server that
    /// hangs up is no error here, as the way in which it ended says more.
    pub async fn serve(
        &self,
        transport: impl Transport<RoleClient> + 'static,
        handshake: Handshake,
        startup: Duration,
    ) -> Result<(), String> {
        let mut identity = identity();
        let lifecycle = match handshake {
            Handshake::Discover => ClientLifecycleMode::Auto {
                preferred_versions: vec![ProtocolVersion::LATEST],
                legacy_version: Some(INITIALIZE_VERSION),
            },
            Handshake::Initialize => {
                identity.protocol_version = INITIALIZE_VERSION;
                ClientLifecycleMode::Initialize
            }
        };
        let handshake = rmcp::service::serve_client_with_lifecycle(identity, transport, lifecycle);
        let service = match self.unless_stopped(timeout(startup, handshake)).await {
            None => return Ok(()),
            Some(Ok(Ok(service))) => Arc::new(service),
            Some(Ok(Err(error))) => return explain(&error),
            Some(Err(_)) => {
                let seconds = startup.as_secs_f64();
                return Err(format!(
                    "did not start within {seconds} s; raise its `startup_timeout_sec` if it needs longer"
                ));
            }
        };
        self.state.send_replace(State::Ready(service.clone()));

        self.stop.cancelled().await;
        if self.unanswered.load(Ordering::Relaxed) > 0 {
            // The notice that a call was cancelled may still be on its way out.
            sleep(LAST_MESSAGE_WAIT).await;
        }
        self.closing();
        if let Some(mut service) = Arc::into_inner(service) {
            // The server is given up on, however this ends.
            let _ = service.close_with_timeout(CLOSE_TIMEOUT).await;
        }
        Ok(())
    }

    /// The result of `work`, unless the connection is told to stop first.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.stop.run_until_cancelled(work).await
    }

    /// Whether hooks are still waiting for a handshake to succeed.
    pub fn is_starting(&self) -> bool {
        matches!(*self.state.borrow(), State::Starting) && !self.stop.is_cancelled()
    }

    /// Makes later hooks open a new connection.
    pub fn closing(&self) {
        self.state.send_replace(State::Closing);
    }

    async fn gone(&self) -> String {
        match self.wait(|state| matches!(state, State::Gone(_))).await {
            State::Gone(cause) => cause,
            _ => "was disconnected".into(),
        }
    }

    async fn wait(&self, until: impl FnMut(&State) -> bool) -> State {
        let mut states = self.state.subscribe();
        let state = states.wait_for(until).await;
        state.map_or(State::Closing, |state| state.clone())
    }
}

async fn send(service: &Service, call: McpCall) -> Result<CallToolResult, ServiceError> {
    let mut request = CallToolRequestParams::new(call.tool).with_arguments(call.arguments);
    let thread = |id: String| Map::from_iter([("threadId".to_owned(), id.into())]).into();
    request.meta = call.session_id.map(thread);
    match service.call_tool(request.clone()).await {
        // The tool did not run. It wants some arguments copied into headers, and rmcp learns which
        // from the list of tools.
        Err(ServiceError::McpError(error)) if error.code == ErrorCode::HEADER_MISMATCH => {
            service.list_all_tools().await?;
            service.call_tool(request).await
        }
        result => result,
    }
}

/// There is nobody to ask, so an elicitation is declined at once, and the tool can still answer.
fn identity() -> ClientConfig {
    let mut capabilities = ClientCapabilities::default();
    capabilities.elicitation =
        Some(ElicitationCapability::new().with_form(FormElicitationCapability::new()));
    ClientConfig::new(
        capabilities,
        Implementation::new("hookbox", env!("CARGO_PKG_VERSION")),
    )
}

fn explain(error: &ClientInitializeError) -> Result<(), String> {
    use ClientInitializeError::{ConnectionClosed, LegacyFallbackFailed, TransportError};
    let cause = match error {
        _ if error.is_authorization_required() => {
            "it wants authorization: check its `bearer_token_env_var` and headers".into()
        }
        LegacyFallbackFailed { fallback, .. } => return explain(fallback),
        ConnectionClosed(_) => return Ok(()),
        TransportError { error, .. } if is_broken_pipe(error) => return Ok(()),
        TransportError { error, .. } => root_cause(&*error.error),
        error => root_cause(error),
    };
    Err(format!("did not connect: {cause}"))
}

fn is_broken_pipe(error: &DynamicTransportError) -> bool {
    error.error.is::<std::io::Error>()
}

/// The outer errors name rmcp's types, and a URL that may hold a key.
pub(super) fn root_cause(mut error: &(dyn Error + 'static)) -> String {
    loop {
        error = match (error.downcast_ref(), error.source()) {
            (Some(StreamableHttpError::<reqwest::Error>::Client(cause)), _) => cause,
            (_, Some(cause)) => cause,
            (_, None) => return excerpt(&error.to_string(), 500),
        };
    }
}
