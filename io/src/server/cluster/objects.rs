//! The object store, which has the scenes and the checkpoints. No object is ever changed.

use async_nats::jetstream::Context;
use async_nats::jetstream::object_store::{Config, ObjectInfo, ObjectStore};
use async_nats::jetstream::stream::Stream;
use base64::prelude::{BASE64_URL_SAFE, Engine as _};

use super::Tried;
use super::cell::found;

pub(super) struct Objects {
    bucket: String,
    store: ObjectStore,
    /// The store's own `get` needs a consumer, and its `delete` leaves a marker for ever.
    stream: Stream,
}

impl Objects {
    pub async fn open(context: &Context, bucket: String, num_replicas: usize) -> Tried<Self> {
        let store = match context.get_object_store(&bucket).await {
            Ok(store) => store,
            Err(_) => {
                context.create_object_store(Config { bucket: bucket.clone(), num_replicas, ..<_>::default() }).await?
            }
        };
        Ok(Self { stream: context.get_stream(format!("OBJ_{bucket}")).await?, bucket, store })
    }

    fn subject_of(&self, name: &str) -> String {
        format!("$O.{}.M.{}", self.bucket, BASE64_URL_SAFE.encode(name))
    }

    fn chunks_of(&self, info: &ObjectInfo) -> String {
        format!("$O.{}.C.{}", self.bucket, info.nuid)
    }

    async fn info(&self, name: &str) -> Tried<Option<ObjectInfo>> {
        let message = found(self.stream.get_last_raw_message_by_subject(&self.subject_of(name)).await)?;
        let info = message.map(|message| serde_json::from_slice::<ObjectInfo>(&message.payload)).transpose()?;
        Ok(info.filter(|info| !info.deleted))
    }

    pub async fn has(&self, name: &str) -> Tried<bool> {
        Ok(self.info(name).await?.is_some())
    }

    pub async fn put(&self, name: &str, mut bytes: &[u8]) -> Tried<()> {
        Ok(self.store.put(name, &mut bytes).await.map(drop)?)
    }

    /// None if any of it is missing.
    pub async fn get(&self, name: &str) -> Tried<Option<Vec<u8>>> {
        let Some(info) = self.info(name).await? else { return Ok(None) };
        let (subject, mut bytes, mut next) = (self.chunks_of(&info), Vec::new(), 1);
        for _ in 0..info.chunks {
            let Some(chunk) = found(self.stream.get_first_raw_message_by_subject(&subject, next).await)? else {
                return Ok(None);
            };
            bytes.extend(&chunk.payload);
            next = chunk.sequence + 1;
        }
        Ok(Some(bytes))
    }

    pub async fn delete(&self, name: &str) -> Tried<()> {
        if let Some(info) = self.info(name).await? {
            self.stream.purge().filter(self.chunks_of(&info)).await?;
            self.stream.purge().filter(self.subject_of(name)).await?;
        }
        Ok(())
    }
}
