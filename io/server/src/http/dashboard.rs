//! What the dashboard's page asks of a server.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Extension, State};
use axum::response::Response;
use cuework_inspect::dashboard::{Ask, Question, Reply};
use serde_json::json;

use super::routes::READERS;
use crate::Service;
use crate::http::page;
use crate::refusal::Answer;
use crate::submit::{Body, Caller};
use crate::wire::Role;

pub(super) async fn ask(
    State(service): State<Arc<Service>>,
    Extension(caller): Extension<Caller>,
    body: Bytes,
) -> Answer<Response> {
    caller.grant.require(READERS, "use the dashboard")?;
    let (Question { world, ask, .. }, done) = (page::question(&body)?, |value| page::respond(Ok(Reply::Json(value))));
    if let Ask::Worlds = ask {
        let seen = service.site.names().into_iter().filter(|name| caller.grant.sees(name));
        return done(seen.map(|name| json!({ "name": name })).collect());
    }
    let name = world.unwrap_or_default();
    caller.check_sees(&name)?;
    let world = service.site.find(&name).await?;
    if let Ask::Clock(_) | Ask::Break { .. } = ask {
        caller.grant.require(&[Role::Admin], "stop a world")?;
    }
    match ask {
        // The world lets an observer's reads through.
        Ask::Command { text } => {
            let request = caller.request(&service.rates, &Body::parse(text.as_bytes())?, None)?;
            done(json!(world.submit(request).await?))
        }
        Ask::Clock(change) => done(json!(world.set_clock(page::clock_change(change)?).await?)),
        _ => page::respond(Ok(world.inspect(&body, &caller.grant).await?)),
    }
}
