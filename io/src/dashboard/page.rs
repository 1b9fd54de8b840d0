//! The page's files, which are built into the binary, and its answers as HTTP.

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use super::{Picture, Question, Reply};
use crate::server::refusal::{Answer, json, refuse};
use crate::wire::Code;

/// Where the page's files are.
pub(crate) const FOLDER: &str = "/dashboard/page/";
/// Where it posts its questions.
pub(crate) const ASK: &str = "/dashboard/ask";
/// Users' text could not run even if it were taken for markup.
const POLICY: &str = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'";

macro_rules! files {
    ($($name:literal)*) => {
        [$(($name, include_str!(concat!("page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &files! {
    "icon.svg" "index.html" "main.js"
    "core/answers.js" "core/client.js" "core/dom.js" "core/feed.js" "core/format.js" "core/notice.js" "core/orders.js"
    "core/session.js" "core/theme.js" "core/time.js" "core/ui.js"
    "panels/command.js" "panels/events.js" "panels/header.js" "panels/inspector.js" "panels/mail.js" "panels/map.js"
    "panels/plan.js" "panels/scene.js" "panels/scrubber.js" "panels/shortcuts.js" "panels/state.js" "panels/token.js"
    "panels/trace.js" "panels/transport.js" "panels/tree.js" "panels/warnings.js" "panels/waterfall.js" "panels/why.js"
    "panels/wiring.js" "panels/workspace.js"
    "previews/blend.js" "previews/clip.js" "previews/emitter.js" "previews/group.js" "previews/machine.js"
    "previews/player.js" "previews/text.js" "previews/view.js" "previews/viewport.js"
    "style/figures.css" "style/frame.css" "style/panels.css" "style/theme.css"
    "widgets/canvas.js" "widgets/controls.js" "widgets/figure.js" "widgets/gestures.js" "widgets/icons.js"
    "widgets/layered.js" "widgets/orbit.js" "widgets/picture.js" "widgets/values.js"
};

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

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(name, text)| {
        let path = if name == "index.html" { "/".to_owned() } else { format!("{FOLDER}{name}") };
        router.route(&path, get(async move || file(name, text)))
    })
}

pub(crate) fn question(body: &[u8]) -> Answer<Question> {
    serde_json::from_slice(body).or_else(|error| refuse(Code::Malformed, format!("{error}; load the page again")))
}

pub(crate) fn respond(reply: Result<Reply, String>) -> Answer<Response> {
    Ok(match reply.or_else(|why| refuse(Code::Unanswerable, why))? {
        Reply::Json(value) => json(StatusCode::OK, &value),
        Reply::Picture(Picture(png)) => ([(header::CONTENT_TYPE, "image/png")], png).into_response(),
    })
}
