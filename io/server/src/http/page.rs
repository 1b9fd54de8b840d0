//! The dashboard's files and answers as HTTP.

use std::sync::Arc;

use async_trait::async_trait;
use axum::Router;
use axum::body::Bytes;
use axum::extract::Extension;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use cuework_actors::protocol::as_printed;
use cuework_config::limits::{MAX_BODY_BYTES, MAX_DASHBOARD_PAGES};
use cuework_inspect::dashboard::{FILES, INDEX, Picture, Question, Reply};
use cuework_systems::protocol::Command;
use tokio::sync::Semaphore;

use super::Peer;
use crate::http::response::json;
use crate::refusal::{Answer, refuse};
use crate::submit::Caller;
use crate::wire::{Ack, ClockChange, Code, Role};

/// Where the page's files are.
pub(crate) const FOLDER: &str = "/dashboard/page/";
/// Where it posts its questions.
const ASK: &str = "/dashboard/ask";
/// Where it is told of changes.
const STREAM: &str = "/dashboard/stream";
/// Users' text could not run even if it were taken for markup.
const POLICY: &str = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'";

/// Whoever runs the worlds that a page shows.
#[async_trait]
pub(crate) trait Answerer: Send + Sync + 'static {
    async fn answer(self: Arc<Self>, caller: &Caller, question: Bytes) -> Answer<Reply>;

    /// Whether a caller's token still gives what it did.
    fn admits(&self, caller: &Caller) -> bool;
}

fn file(name: &str, text: &'static str) -> Response {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let headers =
        [(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY), (header::CACHE_CONTROL, "no-cache")];
    (headers, text).into_response()
}

/// The page itself, for `/`.
pub(crate) async fn index() -> Response {
    file("index.html", INDEX)
}

async fn ask(
    Extension(answerer): Extension<Arc<dyn Answerer>>,
    Extension(caller): Extension<Caller>,
    body: Bytes,
) -> Answer<Response> {
    Ok(match answerer.answer(&caller, body).await? {
        Reply::Json(value) => json(StatusCode::OK, &value),
        Reply::Picture(Picture(png)) => ([(header::CONTENT_TYPE, "image/png")], png).into_response(),
    })
}

async fn stream(
    Extension((answerer, pages)): Extension<(Arc<dyn Answerer>, Arc<Semaphore>)>,
    Extension(caller): Extension<Caller>,
    Extension(mut peer): Extension<Peer>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Answer<Response> {
    caller.grant.require(&[Role::Admin, Role::Observer], "use the dashboard")?;
    let place = pages.try_acquire_owned().or_else(|_| {
        refuse(Code::Unavailable, format!("{MAX_DASHBOARD_PAGES} pages have this dashboard open; close one"))
    })?;
    // A page asks first with a plain request, since a browser does not say why a WebSocket was refused.
    let Ok(upgrade) = upgrade else { return Ok(StatusCode::NO_CONTENT.into_response()) };
    Ok(upgrade.max_message_size(MAX_BODY_BYTES).max_frame_size(MAX_BODY_BYTES).on_upgrade(async move |socket| {
        tokio::select! {
            () = super::watcher::serve(answerer, caller, socket) => {}
            _ = peer.is_closed.wait_for(|&is_closed| is_closed) => {}
        }
        drop((place, peer));
    }))
}

/// The files that the page loads, and the routes that answer it.
pub(crate) fn routes<S: Clone + Send + Sync + 'static>(answerer: Arc<dyn Answerer>) -> Router<S> {
    let pages = Arc::new(Semaphore::new(MAX_DASHBOARD_PAGES));
    let add = |router: Router<S>, &(name, text)| {
        router.route(&format!("{FOLDER}{name}"), get(async move || file(name, text)))
    };
    let answers = Router::new()
        .route(ASK, post(ask).layer(Extension(answerer.clone())))
        .route(STREAM, get(stream).layer(Extension((answerer, pages))));
    FILES.iter().fold(answers, add)
}

pub(crate) fn question(body: &[u8]) -> Answer<Question> {
    serde_json::from_slice(body).or_else(|error| refuse(Code::Malformed, format!("{error}; load the page again")))
}

/// An acknowledgement, with the commands that are no reads, by which the page asks what came of them.
pub(crate) fn acknowledge(ack: &Ack, commands: &[Command]) -> serde_json::Value {
    let mut answer = serde_json::json!(ack);
    answer["writes"] = commands.iter().filter(|command| !command.is_read()).map(as_printed).collect();
    answer
}

pub(crate) fn clock_change(fields: serde_json::Value) -> Answer<ClockChange> {
    serde_json::from_value(fields).or_else(|error| refuse(Code::Malformed, format!("{error}; load the page again")))
}
