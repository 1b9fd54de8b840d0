//! The routes. `openapi.rs` describes each.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body as Content, Bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{Extension, FromRequestParts, Path, Query, State, WebSocketUpgrade};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use cuework_config::Name;
use cuework_config::limits::{MAX_BODY_BYTES, MAX_DOWNLOADS};
use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Peer, RequestGuard, openapi};
use crate::connection::{Connection, SUBSCRIPTION_COST};
use crate::http::page;
use crate::refusal::{Answer, json, refuse, unanswered};
use crate::site::World;
use crate::submit::{Body, Caller};
use crate::wire::{Code, Mode, NewWorld, Refusal, Role, Subscription};
use crate::{Service, blocking};

pub(super) const READERS: &[Role] = &[Role::Admin, Role::Observer];
/// The header with which a client makes a request safe to send again.
pub(super) const KEY: &str = "Idempotency-Key";
const BINARY: [(header::HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/octet-stream")];
const CHUNK_BYTES: u64 = 256 << 10;
/// tungstenite clears its whole buffer for every read, and most messages are small.
const READ_BYTES: usize = 4 << 10;

type Shared = State<Arc<Service>>;

/// Those of a worker too.
pub(crate) fn vitals<S>(request_guard: Arc<RequestGuard>) -> Router<S> {
    Router::new()
        .route("/healthz", get(async || json(StatusCode::OK, &serde_json::json!({ "status": "ok" }))))
        .route("/metrics", get(metrics))
        .with_state(request_guard)
}

pub(crate) fn router(service: Arc<Service>) -> Router {
    let unknown = |code, what| async move || Refusal::new(code, format!("{what}; /openapi.json lists the routes"));
    page::routes()
        .route(page::ASK, post(super::dashboard::ask))
        .merge(vitals(service.request_guard.clone()))
        .route(
            "/openapi.json",
            get(async || ([(header::CONTENT_TYPE, "application/json")], openapi::DOCUMENT.as_str())),
        )
        .route("/v1/worlds", get(list).post(create))
        .route(
            "/v1/worlds/{name}",
            get(async |Visit { world, .. }| Answer::Ok(json(StatusCode::OK, &world.report().await?))).delete(delete),
        )
        .route("/v1/worlds/{name}/commands", post(commands))
        .route("/v1/worlds/{name}/clock", post(clock))
        .route("/v1/worlds/{name}/log", get(log))
        .route("/v1/worlds/{name}/save", get(save))
        .route("/v1/worlds/{name}/stream", get(stream))
        .fallback(unknown(Code::NotFound, "there is no such route"))
        .method_not_allowed_fallback(unknown(Code::BadMethod, "this route does not take that method"))
        .layer(Extension(Arc::new(Semaphore::new(MAX_DOWNLOADS))))
        .with_state(service)
}

/// A caller, and the world in its path, which it may see.
struct Visit {
    service: Arc<Service>,
    caller: Caller,
    world: Arc<dyn World>,
}

impl Caller {
    pub(super) fn check_sees(&self, world: &Name) -> Answer<()> {
        if self.grant.sees(world) {
            Ok(())
        } else {
            refuse(Code::Forbidden, "this token is for another world; use this one's")
        }
    }
}

impl FromRequestParts<Arc<Service>> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Answer<Self> {
        let name = Path::<Name>::from_request_parts(parts, service).await;
        let Path(name) =
            name.or_else(|_| refuse(Code::Malformed, "the world's name is not UTF-8; percent-encode that"))?;
        let caller = parts.extensions.remove::<Caller>().expect("the guard admits no request for a world without one");
        caller.check_sees(&name)?;
        Ok(Self { world: service.site.find(&name).await?, service: service.clone(), caller })
    }
}

/// Finishes `work` even if the client goes away.
async fn to_the_end<T: Send + 'static>(work: impl Future<Output = Answer<T>> + Send + 'static) -> Answer<T> {
    tokio::spawn(work).await.map_err(|_| unanswered())?
}

async fn metrics(
    State(request_guard): State<Arc<RequestGuard>>,
    Extension(caller): Extension<Caller>,
) -> Answer<Response> {
    caller.grant.require(READERS, "read the metrics")?;
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, kind)], crate::metrics::text(&request_guard.registry)).into_response())
}

async fn list(State(service): Shared, Extension(caller): Extension<Caller>) -> Answer<Response> {
    Ok(json(StatusCode::OK, &service.site.statuses(&caller.grant).await?))
}

async fn create(State(service): Shared, Extension(caller): Extension<Caller>, body: Bytes) -> Answer<Response> {
    caller.grant.require(&[Role::Admin], "make a world")?;
    let body = Body::parse(&body)?;
    let mut wish: NewWorld = body.decode(&body.doc, "the body")?;
    wish.name = wish.name.or_else(|| caller.grant.world.clone());
    wish.name.iter().try_for_each(|name| caller.check_sees(name))?;
    Ok(json(StatusCode::CREATED, &to_the_end(async move { service.site.create(wish).await }).await?))
}

async fn delete(Visit { service, caller, world }: Visit) -> Answer<StatusCode> {
    caller.grant.require(&[Role::Admin], "delete a world")?;
    to_the_end(async move { service.site.delete(world.name()).await }).await.map(|()| StatusCode::NO_CONTENT)
}

async fn commands(Visit { service, caller, world }: Visit, headers: HeaderMap, body: Bytes) -> Answer<Response> {
    let key = headers.get(KEY).map(|key| key.as_bytes()).filter(|key| !key.is_empty());
    let request = caller.request(&service.rates, &Body::parse(&body)?, key)?;
    Ok(json(StatusCode::OK, &world.submit(request).await?))
}

async fn clock(Visit { caller, world, .. }: Visit, body: Bytes) -> Answer<Response> {
    caller.grant.require(&[Role::Admin], "set the clock")?;
    let body = Body::parse(&body)?;
    Ok(json(StatusCode::OK, &world.set_clock(body.decode(&body.doc, "the body")?).await?))
}

fn begin_download(caller: &Caller, downloads: Arc<Semaphore>) -> Answer<OwnedSemaphorePermit> {
    caller.grant.require(READERS, "download a world")?;
    downloads
        .try_acquire_owned()
        .or_else(|_| refuse(Code::TooFast, format!("{MAX_DOWNLOADS} downloads are under way; wait for one")))
}

#[derive(Deserialize)]
struct WhichSave {
    /// The name of one that was kept before state was dropped.
    kept: Option<String>,
}

async fn save(
    Visit { caller, world, .. }: Visit,
    Extension(downloads): Extension<Arc<Semaphore>>,
    which: Result<Query<WhichSave>, QueryRejection>,
) -> Answer<Response> {
    let turn = begin_download(&caller, downloads)?;
    let Query(WhichSave { kept }) = which.or_else(|why| refuse(Code::Malformed, why.body_text()))?;
    let fetch = async move {
        let save = match kept {
            None => Some(world.save().await?),
            Some(name) if name.len() < 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-') => {
                world.kept_save(&name).await?
            }
            Some(_) => None,
        };
        let unknown = || Refusal::new(Code::NotFound, "no save of this name is kept; the server's log names each");
        Ok((save.ok_or_else(unknown)?, turn))
    };
    Ok((BINARY, to_the_end(fetch).await?.0).into_response())
}

async fn log(Visit { caller, world, .. }: Visit, Extension(downloads): Extension<Arc<Semaphore>>) -> Answer<Response> {
    let turn = begin_download(&caller, downloads)?;
    let (file, turn) = to_the_end(async move { Ok((world.log().await?, turn)) }).await?;
    let length = file.metadata().ok().map(|about| [(header::CONTENT_LENGTH, about.len())]);
    let read = |(file, turn): (File, _)| {
        blocking(move || {
            let mut chunk = Vec::new();
            (&file).take(CHUNK_BYTES).read_to_end(&mut chunk).map(|count| (count > 0).then_some((chunk, (file, turn))))
        })
    };
    Ok((BINARY, length, Content::from_stream(futures_util::stream::try_unfold((file, turn), read))).into_response())
}

/// A [`Subscription`] in a query, where lists are parted by commas.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Wish {
    mode: Mode,
    events: Option<String>,
    objects: Option<String>,
    #[serde(rename = "token")]
    _token: Option<String>,
}

async fn stream(
    Visit { service, caller, world }: Visit,
    Extension(peer): Extension<Peer>,
    wish: Result<Query<Wish>, QueryRejection>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Answer<Response> {
    let upgrade =
        upgrade.or_else(|_| refuse(Code::Malformed, "this route is a WebSocket; connect with a client for those"))?;
    let Query(Wish { mode, events, objects, .. }) = wish.or_else(|why| refuse(Code::Malformed, why.body_text()))?;
    let list =
        |text: String| text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect();
    let subscription = Subscription { mode, events: events.map(list), objects: objects.map(list) };
    subscription.check().or_else(|why| refuse(Code::Malformed, why))?;
    caller.grant.check_subscription(&subscription)?;
    service.rates.charge(caller.payer, SUBSCRIPTION_COST)?;
    let upgrade = upgrade.max_message_size(MAX_BODY_BYTES).max_frame_size(MAX_BODY_BYTES).read_buffer_size(READ_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        Connection::serve(service, world, caller, socket, subscription).await;
        drop(peer);
    }))
}
