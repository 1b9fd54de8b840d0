//! The dashboard's files and answers as HTTP.

use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use cuework_inspect::dashboard::{FILES, INDEX, Picture, Question, Reply};

use crate::http::response::json;
use crate::refusal::{Answer, refuse};
use crate::wire::{ClockChange, Code};

/// Where the page's files are.
pub(crate) const FOLDER: &str = "/dashboard/page/";
/// Where it posts its questions.
pub(crate) const ASK: &str = "/dashboard/ask";
/// Users' text could not run even if it were taken for markup.
const POLICY: &str = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'";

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

/// The files that the page loads.
pub(crate) fn files<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let add = |router: Router<S>, &(name, text)| {
        router.route(&format!("{FOLDER}{name}"), get(async move || file(name, text)))
    };
    FILES.iter().fold(Router::new(), add)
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

pub(crate) fn clock_change(fields: serde_json::Value) -> Answer<ClockChange> {
    serde_json::from_value(fields).or_else(|error| refuse(Code::Malformed, format!("{error}; load the page again")))
}
