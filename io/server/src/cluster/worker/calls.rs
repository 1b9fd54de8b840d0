//! Answers the gateways' calls.

use std::sync::Arc;

use serde::de::IgnoredAny;
use tokio::sync::mpsc::UnboundedReceiver;

use super::reconciler::Reconciler;
use super::writer::Claim;
use crate::access::Grant;
use crate::cluster::call::{Call, Inward, Keyed, Outcome, Outward, Wish};
use crate::cluster::line::Conversation;
use crate::outbox::{Farewell, Frame, Outbox};
use crate::refusal::Answer;
use crate::site::World;
use crate::submit::{Body, Request};
use crate::wire::{Blob, Code, Refusal};
use crate::world::WorldRef;
use cuework_inspect::dashboard::{Picture, Reply};

pub(super) async fn run(reconciler: Arc<Reconciler>, mut lines: UnboundedReceiver<Conversation>) {
    while let Some(line) = lines.recv().await {
        tokio::spawn(answer(reconciler.clone(), line));
    }
}

async fn answer(reconciler: Arc<Reconciler>, mut line: Conversation) {
    let (name, revision, grant, wish) = match line.receive().await {
        Some(Call::World { name, revision, grant, wish }) => (name, revision, Arc::new(grant), wish),
        Some(Call::Census) => {
            let hosted_worlds = reconciler.hosted_worlds().into_iter().filter(|hosted| hosted.claim.tenure.is_firm());
            let statuses =
                hosted_worlds.filter_map(|hosted| Some(hosted.world.get()?.as_ref().ok()?.status())).collect();
            return line.send(&Outcome::Census(statuses)).await;
        }
        None => return,
    };
    let directory = &reconciler.cell.directory;
    if directory.read(|view| view.world(&name).is_none_or(|record| record.revision < revision)) {
        // The next refresh makes up for one that fails.
        let _ = directory.refresh().await;
    }
    // A call for an older record may be for an older world of that name.
    let hosted = reconciler
        .hosted(&name)
        .filter(|hosted| hosted.claim.record.revision == revision && hosted.claim.tenure.is_firm());
    let Some((claim, world)) = hosted.as_ref().and_then(|hosted| Some((&hosted.claim, hosted.world.get()?.clone())))
    else {
        return line.send(&Outcome::Elsewhere).await;
    };
    let world = match world {
        Ok(world) => world,
        Err(why) => {
            return line.send(&Outcome::Refused(Refusal::new(Code::DiskFailed, format!("the server {why}")))).await;
        }
    };
    let work = async {
        match claim.check().await {
            Ok(()) => fulfil(&world, &grant, wish.clone()).await.unwrap_or_else(Outcome::Refused),
            Err(_) => Outcome::Elsewhere,
        }
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        _ = line.receive::<IgnoredAny>() => return,
    };
    match (outcome, wish) {
        // The world's next owner knows what became of the request.
        (Outcome::Refused(_), _) if !claim.tenure.is_firm() => line.hang_up().await,
        // Steps that it could not log have not been taken.
        (Outcome::Status(_), _) if claim.tenure.is_lost() => line.hang_up().await,
        (Outcome::Done, Wish::Attend) => attend(line, claim, world, grant).await,
        (outcome, _) => line.send(&outcome).await,
    }
}

async fn fulfil(world: &Arc<WorldRef>, grant: &Arc<Grant>, wish: Wish) -> Answer<Outcome> {
    Ok(match wish {
        Wish::Status => Outcome::Status(world.status()),
        Wish::Submit(Keyed { text, key }) => {
            let request = Request::new(&Body::parse(text.as_bytes())?, grant.clone(), Some(key))?;
            Outcome::Ack(world.clone().submit(request).await?)
        }
        Wish::Clock(change) => Outcome::Status(world.set_clock(change).await?),
        Wish::Save => Outcome::Bytes(Blob(world.save().await?.into())),
        Wish::Load(Blob(save)) => Outcome::Status(world.load(save.to_vec()).await?),
        Wish::Flush => world.flush().await.map(|_| Outcome::Done)?,
        Wish::Inspect(question) => match world.inspect(question.as_bytes(), grant).await? {
            Reply::Json(value) => Outcome::Json(value),
            Reply::Picture(Picture(png)) => Outcome::Bytes(Blob(png.into())),
        },
        Wish::File(hash) => Outcome::Bytes(Blob(world.file(&hash, grant).await?)),
        Wish::Attend => Outcome::Done,
    })
}

/// Stands in for a client's stream, until either end goes.
async fn attend(mut line: Conversation, Claim { tenure, .. }: &Claim, world: Arc<WorldRef>, grant: Arc<Grant>) {
    let outbox = Outbox::default();
    let mut feed = world.attend(outbox.clone(), grant.clone());
    line.send(&Outcome::Done).await;
    loop {
        tokio::select! {
            inward = line.receive() => {
                let (number, taken) = match inward {
                    Some(Inward::Subscribe(subscription)) => (None, feed.subscribe(subscription).await),
                    Some(Inward::Submit(number, Keyed { text, key })) => {
                        let request = || Request::of_stream(&Body::parse(text.as_bytes())?, grant.clone(), Some(key));
                        (Some(number), async { feed.submit(number, request()?).await }.await)
                    }
                    Some(Inward::Leave) => break outbox.close(Farewell::Left),
                    None => break,
                };
                taken.unwrap_or_else(|refusal| outbox.push(Frame::Refusal(number, refusal)));
            }
            frames = outbox.take() => match frames {
                Ok(frames) => {
                    let mut texts = Vec::new();
                    // As above, a refusal may only mean that the world has left.
                    for frame in frames.into_iter().filter(|frame| tenure.is_firm() || !matches!(frame, Frame::Refusal(..))) {
                        texts.push((frame.number(), frame.into_text().await.to_string()));
                    }
                    line.send(&Outward::Frames(texts)).await;
                }
                Err(farewell) if tenure.is_firm() => break line.send(&Outward::Closed(farewell)).await,
                Err(_) => break,
            },
            () = tenure.lost() => break,
        }
    }
    outbox.close(Farewell::Restarted);
    line.hang_up().await;
}
