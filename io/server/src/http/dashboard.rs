//! What the dashboard's page asks of a server.

use std::sync::Arc;

use async_trait::async_trait;
use axum::body::Bytes;
use cuework_inspect::dashboard::{Ask, Question, Reply};
use serde_json::json;

use super::routes::READERS;
use crate::Service;
use crate::http::page::{self, Answerer};
use crate::refusal::Answer;
use crate::submit::{Body, Caller};
use crate::wire::Role;

#[async_trait]
impl Answerer for Service {
    async fn answer(self: Arc<Self>, caller: &Caller, body: Bytes) -> Answer<Reply> {
        caller.grant.require(READERS, "use the dashboard")?;
        let Question { world, ask, .. } = page::question(&body)?;
        if let Ask::Worlds = ask {
            let seen = self.site.names().into_iter().filter(|name| caller.grant.sees(name));
            return Ok(Reply::Json(seen.map(|name| json!(name)).collect()));
        }
        let name = world.unwrap_or_default();
        caller.check_sees(&name)?;
        let world = self.site.find(&name).await?;
        if let Ask::Clock(_) | Ask::Break { .. } = ask {
            caller.grant.require(&[Role::Admin], "stop a world")?;
        }
        match ask {
            // The world lets an observer's reads through.
            Ask::Command { text, key } => {
                let request =
                    caller.request(&self.rates, &Body::parse(text.as_bytes())?, key.as_deref().map(str::as_bytes))?;
                let commands = request.commands.clone();
                Ok(Reply::Json(page::acknowledge(&world.submit(request).await?, &commands)))
            }
            Ask::Clock(change) => Ok(Reply::Json(json!(world.set_clock(page::clock_change(change)?).await?))),
            _ => world.inspect(&body, &caller.grant).await,
        }
    }

    fn admits(&self, caller: &Caller) -> bool {
        self.access.grant(caller.token.as_deref()).is_ok_and(|grant| grant == caller.grant)
    }
}
