//! Notices edits to the tokens and the certificate, and with `--watch` to the scenes.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cuework_config::Bundle;

use super::fleet::Fleet;
use super::http::RequestGuard;
use super::scenes::{LoadedScene, Served};
use super::{blocking, lock};

const POLL: Duration = Duration::from_millis(200);
/// A scene with errors is tried again after this many polls, since its remedy may be a file that it lacked.
const RETRY_POLLS: u32 = 10;

type Stamps = Vec<Option<(SystemTime, u64)>>;

#[derive(Default)]
struct Watched {
    /// At the last poll.
    seen: Stamps,
    /// When the files were last read.
    read: Stamps,
    error: Option<String>,
    polls: u32,
}

impl Watched {
    /// Calls `read` once the files have changed and then kept still, since an editor may empty a file before it fills it.
    async fn poll<T>(&mut self, files: Vec<PathBuf>, read: impl Future<Output = Result<T, String>>) -> Option<T> {
        let stamp = |path: &PathBuf| path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())));
        let stamps = move |files: Vec<PathBuf>| blocking(move || files.iter().map(stamp).collect::<Stamps>());
        let now = stamps(files.clone()).await;
        self.polls += 1;
        let is_due = now != self.read || (self.error.is_some() && self.polls >= RETRY_POLLS);
        if std::mem::replace(&mut self.seen, now) != self.seen || !is_due {
            return None;
        }
        let outcome = read.await;
        if stamps(files).await != self.seen {
            return None;
        }
        (self.read, self.polls) = (self.seen.clone(), 0);
        let error = outcome.as_ref().err().cloned();
        if let Some(error) = error.as_ref().filter(|&error| Some(error) != self.error.as_ref()) {
            tracing::error!(error, "an edited file has an error");
        }
        self.error = error;
        outcome.ok()
    }

    async fn poll_scene(&mut self, served: &Arc<Served>) -> Option<LoadedScene> {
        let (level, folder) = (served.edition().level, served.folder.clone());
        let files = level.bundle.files.keys().map(|file| folder.join(file)).collect();
        let known = level.fingerprint;
        let edition = self.poll(files, blocking(move || LoadedScene::read(&folder, &level.bundle.entry))).await;
        edition.filter(|edition| edition.level.fingerprint != known)
    }
}

pub(super) async fn credentials(request_guard: Arc<RequestGuard>) {
    let (mut tokens, mut certificate) = (Watched::default(), Watched::default());
    let token_files = Vec::from_iter(request_guard.access.files().cloned());
    while !token_files.is_empty() || request_guard.tls.is_some() {
        tokio::time::sleep(POLL).await;
        let guard = request_guard.clone();
        tokens.poll(token_files.clone(), blocking(move || guard.access.reload())).await;
        if let Some(tls) = request_guard.tls.clone() {
            certificate.poll(tls.files.to_vec(), blocking(move || tls.reload())).await;
        }
    }
}

/// A file that has become empty is most likely being written. As a script it would be a lock that lets everyone through.
fn emptied_file(old: &Bundle, new: &Bundle) -> Option<String> {
    let is_blank = |bytes: &[u8]| bytes.trim_ascii().is_empty();
    let mut blank = new.files.iter().filter(|(_, bytes)| is_blank(bytes)).map(|(path, _)| path);
    blank.find(|path| old.files.get(*path).is_some_and(|bytes| !is_blank(bytes))).cloned()
}

pub(super) async fn scenes(fleet: Arc<Fleet>) {
    let mut scenes: Vec<_> = fleet.host.scenes.all.iter().map(|served| (served, Watched::default())).collect();
    loop {
        tokio::time::sleep(POLL).await;
        for (served, watched) in &mut scenes {
            let Some(edition) = watched.poll_scene(served).await else { continue };
            let help = "mend the scene, or insist with the command `reload_scene`";
            let emptied = emptied_file(&served.edition().level.bundle, &edition.level.bundle);
            if let Some(file) = emptied.filter(|_| !fleet.host.allows_state_loss) {
                tracing::error!(error = format!("{file} has become empty"), help, "an edit was refused");
            } else {
                tracing::info!(scene = %served.name, "reloading an edited scene");
                *lock(&served.edition) = edition;
                if let Some(refusal) = fleet.refresh(served).await {
                    tracing::error!(error = refusal.message, help, "an edit was refused");
                }
            }
        }
    }
}
