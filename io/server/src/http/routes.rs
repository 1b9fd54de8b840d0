//! The routes.

use std::convert::Infallible;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use aide::OperationInput;
use aide::axum::ApiRouter;
use aide::axum::routing::{delete_with, get_with, post_with, put_with};
use aide::generate::GenContext;
use aide::openapi::{OpenApi, Operation};
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema};
use aide::transform::TransformOperation;
use axum::Router;
use axum::body::{Body as Content, Bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{DefaultBodyLimit, Extension, FromRequestParts, Path, Query, State, WebSocketUpgrade};
use axum::http::request::Parts;
use axum::http::{HeaderValue, header};
use axum::response::{Html, IntoResponse, NoContent, Response};
use cuework_config::Name;
use cuework_config::limits::{MAX_BODY_BYTES, MAX_DOWNLOADS};
use cuework_systems::protocol::ScriptLine;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::openapi::{self, Gives, Takes};
use super::{Peer, RequestGuard};
use crate::connection::{Connection, SUBSCRIPTION_COST};
use crate::http::page;
use crate::refusal::{Answer, refuse, unanswered};
use crate::site::World;
use crate::submit::{Body, Caller};
use crate::wire::{Ack, ClockChange, Code, Encoding, Message, Mode, NewWorld, Refusal, Role, Status, Subscription};
use crate::{Service, blocking};

pub(super) const READERS: &[Role] = &[Role::Admin, Role::Observer];
const BINARY: [(header::HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/octet-stream")];
const CHUNK_BYTES: u64 = 256 << 10;
/// tungstenite clears its whole buffer for every read, and most messages are small.
const READ_BYTES: usize = 4 << 10;

type Shared = State<Arc<Service>>;

/// Gives an operation its id and its summary.
fn about(id: &'static str, summary: &'static str) -> impl FnOnce(TransformOperation<'_>) -> TransformOperation<'_> {
    move |operation| operation.id(id).summary(summary)
}

/// The routes that a worker has too.
pub(crate) fn vitals<S: Clone + Send + Sync + 'static>(request_guard: Arc<RequestGuard>) -> ApiRouter<S> {
    let health = async || Gives::<_>(serde_json::json!({ "status": "ok" }));
    ApiRouter::new()
        .api_route("/healthz", get_with(health, about("health", "Answers while the server lives")))
        .api_route(
            "/metrics",
            get_with(metrics, |it| about("metrics", "Metrics for Prometheus")(it).response::<200, String>()),
        )
        .with_state(request_guard)
}

pub(crate) fn router(service: Arc<Service>) -> Router {
    let unknown = |code, what| async move || Refusal::new(code, format!("{what}; /openapi.json lists the routes"));
    let describe = async |Extension(api): Extension<Arc<OpenApi>>| Gives::<_>(serde_json::json!(*api));
    let status = async |Visit { world, .. }| world.report().await.map(Gives::<_>);
    let mut api = openapi::begin();
    ApiRouter::from(page::routes(service.clone()))
        .api_route("/", get_with(page::index, |it| about("index", "The dashboard")(it).response::<200, Html<()>>()))
        .merge(vitals(service.request_guard.clone()))
        .api_route("/openapi.json", get_with(describe, about("openapi", "This description")))
        .api_route("/v1/worlds", get_with(list, about("listWorlds", "The worlds")))
        .api_route("/v1/worlds", post_with(create, about("createWorld", "Makes a world")))
        .api_route("/v1/worlds/{name}", get_with(status, about("getWorld", "How a world stands")))
        .api_route("/v1/worlds/{name}", delete_with(delete, about("deleteWorld", "Ends a world, and erases its log")))
        .api_route("/v1/worlds/{name}/commands", post_with(commands, about("submit", "Gives commands and reads")))
        .api_route("/v1/worlds/{name}/clock", post_with(clock, about("setClock", "Pauses, steps or sets the speed")))
        .api_route(
            "/v1/worlds/{name}/log",
            get_with(log, |it| about("getLog", "The log, for `cuework replay`")(it).response::<200, Bytes>()),
        )
        .api_route(
            "/v1/worlds/{name}/save",
            get_with(save, |it| about("getSave", "A save, for `cuework run --load`")(it).response::<200, Bytes>()),
        )
        .api_route("/v1/worlds/{name}/save", put_with(load, about("loadSave", "Has a world go on from a save")))
        .api_route(
            "/v1/worlds/{name}/files/{hash}",
            get_with(file, |it| about("getFile", "A file that a stream has listed")(it).response::<200, Bytes>()),
        )
        .api_route(
            "/v1/worlds/{name}/stream",
            get_with(stream, |it| {
                let summary =
                    "A WebSocket. It takes commands, `input`, `ping`, `token`, or a `Subscription` under `subscribe`";
                about("stream", summary)(it).response::<101, axum::Json<Message>>()
            }),
        )
        .finish_api_with(&mut api, openapi::finish)
        .fallback(unknown(Code::NotFound, "there is no such route"))
        .method_not_allowed_fallback(unknown(Code::BadMethod, "this route does not take that method"))
        // The guard has bounded every body.
        .layer(DefaultBodyLimit::disable())
        .layer(Extension(Arc::new(api)))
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

#[derive(Deserialize, JsonSchema)]
struct WorldPath {
    name: Name,
}

impl OperationInput for Visit {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Path::<WorldPath>::operation_input(context, operation);
    }
}

/// The header with which a client makes a request safe to send again.
struct IdempotencyKey(Option<HeaderValue>);

impl IdempotencyKey {
    const NAME: &str = "Idempotency-Key";
}

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(parts.headers.remove(Self::NAME).filter(|key| !key.is_empty())))
    }
}

impl OperationInput for IdempotencyKey {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let schema = schemars::json_schema!({ "type": "object", "properties": { (Self::NAME): { "type": "string" } } });
        let parameters = parameters_from_schema(context, schema, ParamLocation::Header);
        add_parameters(context, operation, parameters);
    }
}

/// One command or read, or a list of them.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only gives the schema, since a body is decoded with the place of each fault")]
enum Commands {
    One(ScriptLine),
    List(Vec<ScriptLine>),
}

impl FromRequestParts<Arc<Service>> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Answer<Self> {
        let name = Path::<WorldPath>::from_request_parts(parts, service).await;
        let Path(WorldPath { name }) =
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

async fn list(State(service): Shared, Extension(caller): Extension<Caller>) -> Answer<Gives<Vec<Status>>> {
    service.site.statuses(&caller.grant).await.map(Gives)
}

async fn create(
    State(service): Shared,
    Extension(caller): Extension<Caller>,
    Takes(body, _): Takes<NewWorld>,
) -> Answer<Gives<Status, 201>> {
    caller.grant.require(&[Role::Admin], "make a world")?;
    let body = Body::parse(&body)?;
    let mut wish: NewWorld = body.decode(&body.doc, "the body")?;
    wish.name = wish.name.or_else(|| caller.grant.world.clone());
    wish.name.iter().try_for_each(|name| caller.check_sees(name))?;
    to_the_end(async move { service.site.create(wish).await }).await.map(Gives)
}

async fn delete(Visit { service, caller, world }: Visit) -> Answer<NoContent> {
    caller.grant.require(&[Role::Admin], "delete a world")?;
    to_the_end(async move { service.site.delete(world.name()).await }).await.map(|()| NoContent)
}

async fn commands(
    Visit { service, caller, world }: Visit,
    IdempotencyKey(key): IdempotencyKey,
    Takes(body, _): Takes<Commands>,
) -> Answer<Gives<Ack>> {
    let request = caller.request(&service.rates, &Body::parse(&body)?, key.as_ref().map(HeaderValue::as_bytes))?;
    world.submit(request).await.map(Gives)
}

async fn clock(Visit { caller, world, .. }: Visit, Takes(body, _): Takes<ClockChange>) -> Answer<Gives<Status>> {
    caller.grant.require(&[Role::Admin], "set the clock")?;
    let body = Body::parse(&body)?;
    world.set_clock(body.decode(&body.doc, "the body")?).await.map(Gives)
}

fn begin_download(caller: &Caller, downloads: Arc<Semaphore>) -> Answer<OwnedSemaphorePermit> {
    caller.grant.require(READERS, "download a world")?;
    downloads
        .try_acquire_owned()
        .or_else(|_| refuse(Code::TooFast, format!("{MAX_DOWNLOADS} downloads are under way; wait for one")))
}

#[derive(Deserialize, JsonSchema)]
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

async fn load(Visit { caller, world, .. }: Visit, save: Bytes) -> Answer<Gives<Status>> {
    caller.grant.require(&[Role::Admin], "load a save")?;
    to_the_end(async move { world.load(save.into()).await }).await.map(Gives)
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

#[derive(Deserialize, JsonSchema)]
struct FilePath {
    /// The file's SHA-256, in hexadecimal.
    hash: String,
}

async fn file(Visit { caller, world, .. }: Visit, Path(FilePath { hash }): Path<FilePath>) -> Answer<Response> {
    let bytes = Bytes::from_owner(world.file(&hash, &caller.grant).await?);
    Ok((BINARY, [(header::CACHE_CONTROL, "private, max-age=31536000, immutable")], bytes).into_response())
}

/// A [`Subscription`] in a query, where lists are parted by commas.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Wish {
    mode: Mode,
    events: Option<String>,
    objects: Option<String>,
    locale: Option<String>,
    player: Option<u8>,
    radius: Option<f32>,
    joints: bool,
    encoding: Encoding,
    #[serde(rename = "token")]
    _token: Option<String>,
}

async fn stream(
    Visit { service, caller, world }: Visit,
    Extension(peer): Extension<Peer>,
    wish: Result<Query<Wish>, QueryRejection>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Answer<Response> {
    let Query(Wish { mode, events, objects, locale, player, radius, joints, encoding, .. }) = wish.or_else(|why| {
        refuse(Code::Malformed, format!("{}; /openapi.json gives each key's type and range", why.body_text()))
    })?;
    let list =
        |text: String| text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect();
    let subscription =
        Subscription { mode, events: events.map(list), objects: objects.map(list), locale, player, radius, joints };
    subscription.check().or_else(|why| refuse(Code::Malformed, why))?;
    caller.grant.check_subscription(&subscription)?;
    // Last, since a page learns why its WebSocket was refused only by a plain request for the same URL.
    let upgrade =
        upgrade.or_else(|_| refuse(Code::Malformed, "this route is a WebSocket; connect with a client for those"))?;
    service.rates.charge(caller.payer, SUBSCRIPTION_COST)?;
    let upgrade = upgrade.max_message_size(MAX_BODY_BYTES).max_frame_size(MAX_BODY_BYTES).read_buffer_size(READ_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        Connection::serve(service, world, caller, socket, (subscription, encoding)).await;
        drop(peer);
    }))
}
