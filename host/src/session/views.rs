//! Making an event's view once, for all the command hooks that ask for it.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout_at};

use super::{Runner, project_path};
use crate::protocol::{Event, Grants, JsonObject, Limits};
use crate::sandbox::{Call, Code};
use crate::view::View;

/// The event's field that holds the view.
const FIELD: &str = "hookbox";

/// The same as a policy's default.
const TIMEOUT: Duration = Duration::from_secs(5);

/// An event as a hook with `view = true` gets it.
#[derive(Debug)]
pub(super) struct ViewedEvent {
    pub event: Event,
    /// Whether the view lists all that the call would do.
    pub is_complete: bool,
    /// Why no view could be made. The event then has one that says only that.
    pub failure: Option<String>,
}

/// The views of the events that are still in use. Dispatches overlap, and `async` hooks outlast them.
#[derive(Debug, Default)]
pub(super) struct Views(Mutex<Vec<(Weak<JsonObject>, SharedView)>>);

type SharedView = Arc<OnceCell<Arc<ViewedEvent>>>;

impl Views {
    fn of(&self, event: &Event) -> SharedView {
        let identity = event.identity();
        let mut views = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        views.retain(|(other, _)| other.strong_count() > 0);
        if let Some((_, view)) = views.iter().find(|(other, _)| other.ptr_eq(&identity)) {
            return Arc::clone(view);
        }
        let view = SharedView::default();
        views.push((identity, Arc::clone(&view)));
        view
    }
}

impl ViewedEvent {
    fn new(event: &Event, view: Result<View, String>) -> Self {
        let failure = view.as_ref().err().cloned();
        let view = view.unwrap_or_else(View::missing);
        Self {
            event: event.with_field(FIELD, &serde_json::json!(view).to_string()),
            is_complete: view.unreadable.is_none(),
            failure,
        }
    }
}

impl Runner {
    pub(super) async fn with_view(
        &self,
        event: &Event,
        deadline: Option<Instant>,
    ) -> Arc<ViewedEvent> {
        let make = || async { Arc::new(ViewedEvent::new(event, self.view(event, deadline).await)) };
        Arc::clone(self.views.of(event).get_or_init(make).await)
    }

    /// The error says why there is no view at all.
    pub(super) async fn view(
        &self,
        event: &Event,
        deadline: Option<Instant>,
    ) -> Result<View, String> {
        if !event.kind().is_some_and(|kind| kind.is_tool_event()) {
            return Ok(View::default());
        }
        let making = self.ask_for_view(event);
        match deadline {
            Some(deadline) => timeout_at(deadline, making).await.unwrap_or_else(|_| {
                Err("the agent's time for hooks ran out: try again in a moment".into())
            }),
            None => making.await,
        }
    }

    async fn ask_for_view(&self, event: &Event) -> Result<View, String> {
        tracing::debug!("making the view");
        let (host, config) = (&self.hooks.host, &self.hooks.config);
        let packs = host.sandbox().load(&Code::Packs).await;
        let packs = packs.map_err(|failure| failure.to_string())?;
        let home = host.search().dirs.home.as_deref();
        let (respelled, project) = project_path::with_one_spelling(event, &config.project, home);
        let call = Call {
            event: &respelled,
            agent: host.search().agent,
            project: &project,
            home,
            policy: None,
            settings: "{}",
            grants: &Grants::default(),
            facts: &self.facts_about(event),
            state: None,
            limits: Limits::default(),
            timeout: TIMEOUT,
            shared: None,
        };
        View::of(&packs, call).await
    }
}
