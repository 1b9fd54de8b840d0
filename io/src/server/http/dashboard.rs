//! What the dashboard's page asks of a server.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Extension, State};
use axum::response::Response;
use serde_json::json;
use tokio::sync::oneshot;

use super::routes::READERS;
use crate::dashboard::{Ask, Question, Reply, page};
use crate::server::refusal::{Answer, unanswered};
use crate::server::submit::{Body, Caller, submit};
use crate::server::world::Replier;
use crate::server::{Service, blocking};
use crate::wire::{Ack, Role};

pub(super) async fn ask(
    State(service): State<Arc<Service>>,
    Extension(caller): Extension<Caller>,
    body: Bytes,
) -> Answer<Response> {
    caller.grant.require(READERS, "use the dashboard")?;
    let (Question { world, tick, ask }, done) = (page::question(&body)?, |value| page::respond(Ok(Reply::Json(value))));
    if let Ask::Worlds = ask {
        let seen = service.fleet.list().into_iter().filter(|world| caller.grant.sees(world.name()));
        return done(seen.map(|world| json!({ "name": world.name() })).collect());
    }
    let name = world.unwrap_or_default();
    caller.check_sees(&name)?;
    let world = service.fleet.find(&name)?;
    match ask {
        // The world lets an observer's reads through.
        Ask::Command { text } => {
            let (reply, answer) = oneshot::channel();
            submit(&service, &world, &caller, Body::parse(text.as_bytes())?, Replier::Request(reply)).await?;
            return done(json!(Ack::from(answer.await.map_err(|_| unanswered())??)));
        }
        Ask::Clock(_) | Ask::Break { .. } => caller.grant.require(&[Role::Admin], "stop a world")?,
        _ => {}
    }
    let inspector = world.inspector(service.painter.clone(), service.threads).await?;
    match ask {
        Ask::Clock(change) => done(json!(world.set_clock(change).await?)),
        Ask::Status => {
            let (own, mut reply) = (world.status(), blocking(move || inspector.answer(None, Ask::Status)).await);
            if let Ok(Reply::Json(status)) = &mut reply {
                (status["kind"], status["has_clock"], status["error"]) =
                    ("served".into(), true.into(), own.error.into());
                (status["paused"], status["speed"]) = (own.paused.into(), own.speed.into());
                status["can_order"] = (caller.grant.role == Role::Admin).into();
            }
            page::respond(reply)
        }
        ask => page::respond(blocking(move || inspector.answer(tick, ask)).await),
    }
}
