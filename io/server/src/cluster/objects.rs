//! The object store, which has the scenes and the checkpoints. No object is ever changed.
//!
//! It has NATS's layout, but async-nats's calls will not do: `get` needs a consumer, `delete` leaves a marker for ever, and a
//! `put` that fails leaves chunks that nothing can find.

use async_nats::jetstream::Context;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::object_store::{Config, ObjectInfo};
use async_nats::jetstream::stream::Stream;
use base64::prelude::{BASE64_URL_SAFE, Engine as _};
use futures_util::TryStreamExt;
use serde_json::json;

use super::cell::{found, piece_bytes};
use super::room::LEAST_BYTES;
use super::{ClusterError, Tried, unique};

const CHUNK_BYTES: usize = 128 << 10;

/// An object's name is `FOLDER/LEAF`, and its chunks' subject ends in `FOLDER.LEAF.ATTEMPT`.
pub(super) struct Objects {
    bucket: String,
    context: Context,
    stream: Stream,
}

impl Objects {
    pub async fn open(context: &Context, bucket: String, num_replicas: usize) -> Tried<Self> {
        if context.get_object_store(&bucket).await.is_err() {
            context
                .create_object_store(Config {
                    bucket: bucket.clone(),
                    num_replicas,
                    max_bytes: LEAST_BYTES as i64,
                    ..<_>::default()
                })
                .await?;
        }
        Ok(Self { stream: context.get_stream(format!("OBJ_{bucket}")).await?, bucket, context: context.clone() })
    }

    fn subject_of(&self, name: &str) -> String {
        format!("$O.{}.M.{}", self.bucket, BASE64_URL_SAFE.encode(name))
    }

    fn chunks_of(&self, nuid: &str) -> String {
        format!("$O.{}.C.{nuid}", self.bucket)
    }

    async fn purge(&self, subject: &str) -> Tried<()> {
        Ok(self.stream.purge().filter(subject).await.map(drop)?)
    }

    async fn info(&self, name: &str) -> Tried<Option<ObjectInfo>> {
        let message = found(self.stream.get_last_raw_message_by_subject(&self.subject_of(name)).await)?;
        let info = message.map(|message| serde_json::from_slice::<ObjectInfo>(&message.payload)).transpose()?;
        Ok(info.filter(|info| !info.deleted))
    }

    /// Stores an object unless it is there, and says whether it did.
    pub async fn put(&self, name: &str, bytes: &[u8]) -> Tried<bool> {
        if self.info(name).await?.is_some() {
            return Ok(false);
        }
        let nuid = format!("{}.{}", name.replace('/', "."), unique());
        let (subject, digest) = (self.chunks_of(&nuid), ring::digest::digest(&ring::digest::SHA256, bytes));
        // Even an empty one has a chunk to be found by.
        let chunks: Vec<_> = bytes
            .chunks(CHUNK_BYTES.min(piece_bytes(&self.context.client())))
            .chain(bytes.is_empty().then_some(bytes))
            .collect();
        for chunk in &chunks {
            if let Err(error) =
                async { self.context.publish(subject.clone(), chunk.to_vec().into()).await?.await }.await
            {
                // What is left goes when the folder is cleared.
                let _ = self.purge(&subject).await;
                return Err(error.into());
            }
        }
        let info = json!({
            "name": name, "bucket": self.bucket, "nuid": nuid, "size": bytes.len(),
            "chunks": chunks.len(), "digest": format!("SHA-256={}", BASE64_URL_SAFE.encode(digest)),
        });
        let message = PublishMessage::build().payload(info.to_string().into()).expected_last_subject_sequence(0);
        let Err(error) = async { self.context.send_publish(self.subject_of(name), message).await?.await }.await else {
            return Ok(true);
        };
        let (is_second, error) = (error.kind() == PublishErrorKind::WrongLastSequence, ClusterError::from(error));
        // After any other error it may be there.
        if is_second || error.is_lack_of_room() {
            // What is left goes when the folder is cleared.
            let _ = self.purge(&subject).await;
        }
        if is_second { Ok(false) } else { Err(error) }
    }

    /// An object's bytes, or `None` if any part of it is missing.
    pub async fn get(&self, name: &str) -> Tried<Option<Vec<u8>>> {
        let Some(info) = self.info(name).await? else { return Ok(None) };
        let (subject, mut bytes, mut next) = (self.chunks_of(&info.nuid), Vec::new(), 1);
        for _ in 0..info.chunks {
            let Some(chunk) = found(self.stream.get_first_raw_message_by_subject(&subject, next).await)? else {
                return Ok(None);
            };
            bytes.extend(&chunk.payload);
            next = chunk.sequence + 1;
        }
        Ok(Some(bytes))
    }

    /// The chunks go last, so that [`Objects::clear`] finds what is left after a failure.
    pub async fn delete(&self, name: &str) -> Tried<()> {
        let Some(info) = self.info(name).await? else { return Ok(()) };
        self.purge(&self.subject_of(name)).await?;
        self.purge(&self.chunks_of(&info.nuid)).await
    }

    /// The name of each object in a folder, whole or not, and the subject of its chunks.
    pub async fn list(&self, folder: &str) -> Tried<Vec<(String, String)>> {
        let prefix = self.chunks_of(&format!("{folder}."));
        let subjects: Vec<_> = self.stream.info_with_subjects(format!("{prefix}>")).await?.try_collect().await?;
        let name = |subject: &str| {
            format!("{folder}/{}", subject.trim_start_matches(&prefix).split('.').next().unwrap_or_default())
        };
        Ok(subjects.into_iter().map(|(subject, _)| (name(&subject), subject)).collect())
    }

    /// Deletes a folder's objects, whole or not.
    pub async fn clear(&self, folder: &str) -> Tried<()> {
        for (name, chunks) in self.list(folder).await? {
            self.purge(&self.subject_of(&name)).await?;
            self.purge(&chunks).await?;
        }
        Ok(())
    }
}
