//! What every request passes before its route: its headers, its token, its rate and its size.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::{Extension, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderName, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use cuework_config::limits::{MAX_BODY_BYTES, MAX_HEADER_BYTES, MAX_REQUEST_SECONDS, MAX_UPLOADED_SAVE_BYTES};
use futures_util::StreamExt;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use tokio::time::timeout;
use tower_http::timeout::{DeadlineBody, TimeoutError};

use super::{Peer, RequestGuard, full};
use crate::http::page;
use crate::rate::Payer;
use crate::refusal::{Answer, refuse};
use crate::submit::Caller;
use crate::wire::Code;

/// The routes that tell nothing of any world, and need no token.
pub(super) const PUBLIC: [&str; 3] = ["/", "/healthz", "/openapi.json"];
/// How long the rest of a refused body is read. A client that is still sending would not see the answer otherwise.
const LINGER: Duration = Duration::from_secs(2);

fn header_of(parts: &Parts, name: HeaderName) -> Option<&str> {
    parts.headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

/// A browser cannot give a WebSocket a header, so a stream's token may be in its query.
fn token_of(parts: &Parts) -> Option<String> {
    let bearer = header_of(parts, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let bearer =
        bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim().to_owned());
    bearer.or_else(|| {
        let Query(pairs) = Query::<Vec<(String, String)>>::try_from_uri(&parts.uri).ok()?;
        pairs
            .into_iter()
            .find(|(key, _)| key == "token" && parts.uri.path().ends_with("/stream"))
            .map(|(_, token)| token)
    })
}

/// hyper's own limit is on its buffer, which can hold more than it was asked to.
fn check_size(parts: &Parts) -> Answer<()> {
    let line = parts.method.as_str().len()
        + parts.uri.path_and_query().map_or(0, |path| path.as_str().len())
        + "  HTTP/1.1\r\n".len();
    let headers = parts.headers.iter().map(|(name, value)| name.as_str().len() + value.len() + ": \r\n".len());
    match line + headers.sum::<usize>() > MAX_HEADER_BYTES {
        true => refuse(Code::HeadersTooLarge, format!("the headers are over {MAX_HEADER_BYTES} bytes; send fewer")),
        false => Ok(()),
    }
}

/// Who is calling, or `None` for a public route.
fn identify(request_guard: &RequestGuard, peer: &Peer, parts: &Parts) -> Answer<Option<Caller>> {
    check_size(parts)?;
    if parts.uri.path() != "/healthz" {
        if peer.is_spare {
            return Err(full());
        }
        request_guard.access.check_proxy(&parts.headers)?;
    }
    request_guard.access.check_headers(header_of(parts, header::HOST), header_of(parts, header::ORIGIN))?;
    if PUBLIC.contains(&parts.uri.path()) || parts.uri.path().starts_with(page::FOLDER) {
        return Ok(None);
    }
    let token = token_of(parts).filter(|_| request_guard.access.files().next().is_some());
    let grant = request_guard.access.grant(token.as_deref());
    let payer = match token.as_ref().filter(|_| grant.is_ok()) {
        Some(token) => Payer::Token(xxhash_rust::xxh3::xxh3_128(token.as_bytes())),
        None if grant.is_ok() && parts.headers.contains_key(header::UPGRADE) => Payer::Address(peer.address),
        None => Payer::Address(SocketAddr::new(peer.address.ip(), 0)),
    };
    request_guard.rates.charge(payer, 1)?;
    Ok(Some(Caller { token, grant: grant?, payer }))
}

async fn read_body(body: &mut BodyDataStream, is_save: bool) -> Answer<Bytes> {
    let (most, help) = match is_save {
        true => (MAX_UPLOADED_SAVE_BYTES, "start the server with --load"),
        false => (MAX_BODY_BYTES, "send several requests"),
    };
    let too_large = || refuse(Code::TooLarge, format!("the body is over {most} bytes; {help}"));
    // A client that waits to be asked for its body is refused before it sends any.
    if HttpBody::size_hint(body).lower() > most as u64 {
        return too_large();
    }
    let bounded = DeadlineBody::new(Duration::from_secs(MAX_REQUEST_SECONDS), Limited::new(body, most));
    match bounded.collect().await {
        Ok(whole) => Ok(whole.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => too_large(),
        Err(error) if error.is::<TimeoutError>() => {
            refuse(Code::TooSlow, format!("the body took over {MAX_REQUEST_SECONDS} s; send it whole"))
        }
        Err(error) => refuse(Code::Malformed, format!("the body is broken: {error}; send it again")),
    }
}

pub(super) async fn guard(
    State(request_guard): State<Arc<RequestGuard>>,
    Extension(peer): Extension<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    let mut body = body.into_data_stream();
    let admitted = async {
        let Some(caller) = identify(&request_guard, &peer, &parts)? else { return Ok(Bytes::new()) };
        let is_save = parts.method == axum::http::Method::PUT && parts.uri.path().ends_with("/save");
        let bytes = read_body(&mut body, is_save && caller.grant.role == crate::wire::Role::Admin).await?;
        request_guard.rates.charge(caller.payer, caller.cost_of(&bytes) - 1)?;
        parts.extensions.insert(caller);
        Answer::Ok(bytes)
    };
    let (admitted, route) = (admitted.await, (parts.method.clone(), parts.uri.clone()));
    let response = match admitted {
        Ok(bytes) => next.run(Request::from_parts(parts, Body::from(bytes))).await,
        // One that waits to be asked for its body is not.
        Err(refusal) if body.is_end_stream() || parts.headers.contains_key(header::EXPECT) => refusal.into_response(),
        Err(refusal) => {
            tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = body.next().await {} }));
            refusal.into_response()
        }
    };
    let status = response.status().as_u16();
    request_guard.metrics.responses.get_or_create(&[("status", status)]).inc();
    tracing::debug!(method = %route.0, path = route.1.path(), status, peer = %peer.address, "answered");
    response
}
