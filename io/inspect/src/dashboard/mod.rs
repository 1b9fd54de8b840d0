//! The tracing dashboard: a page, and the answers to what it asks about one world.
//!
//! The present of a large world is read from it, between two of its steps. All else is rebuilt on scratch
//! copies. So looking never changes a hash, and costs the world little.

#![allow(clippy::disallowed_types, reason = "the clock only measures and paces")]

mod ask;
mod chronicle;
mod page;
mod tap;
mod views;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use cuework_actors::protocol::DrawList;
use cuework_config::{Name, Tick};
use cuework_systems::Engine;

pub use ask::{Ask, Follows, Picture, Question, Reply};
pub use page::{FILES, INDEX};
pub use tap::{Tap, TapChannel};

use crate::{History, ReplayCursor};
use chronicle::Chronicle;
use cuework_io::lock;

/// Draws a frame at a size, and gives RGBA pixels or the reason why it cannot.
pub type Painter = Arc<dyn Fn(&DrawList, [u32; 2]) -> Result<Vec<u8>, String> + Send + Sync>;

const HOUSEKEEPING: Duration = Duration::from_millis(200);
/// With no question for this long, no page is open.
const QUIET: Duration = Duration::from_secs(3);
/// A live world that has not stepped for this long is read from its history.
const PATIENCE: Duration = Duration::from_millis(150);
/// A live world is left alone for this many times as long as a question has taken it.
const REST: u32 = 32;
/// A world with at most this many objects, whose steps take less than this, is followed on a copy and never asked.
const SMALL: (usize, Duration) = (2_000, Duration::from_millis(4));

/// A preview, by its tick, the history's revision, its object and what it plays.
type TakeId = (Tick, u64, Name, views::Piece);

/// All that is known of one world.
pub struct Inspector {
    /// Tells it from any other that a page has had under the same world's name.
    name: String,
    history: Arc<History>,
    chronicle: Mutex<Chronicle>,
    /// The way to the live world. A log has none.
    pub line: Option<Arc<TapChannel>>,
    /// Apart, so that a long search does not hold up the picture, nor either the messages.
    viewer: Mutex<ReplayCursor>,
    follower: Mutex<ReplayCursor>,
    searcher: Mutex<ReplayCursor>,
    mail: Mutex<views::Mail>,
    roster: Mutex<Arc<views::Roster>>,
    take: Mutex<Option<(TakeId, views::Take)>>,
    painter: Option<Painter>,
    started: Instant,
    /// When a page last asked anything.
    asked: Mutex<Option<Instant>>,
    /// When the live world may next be asked.
    rested: Mutex<Instant>,
}

impl Inspector {
    /// One for `history`, which `line` adds to if the world is live. `threads` are for winding to a tick.
    pub fn new(history: History, line: Option<Arc<TapChannel>>, painter: Option<Painter>, threads: usize) -> Arc<Self> {
        let history = Arc::new(history);
        let inspector = Self {
            chronicle: Mutex::new(Chronicle::new(history.chapters())),
            viewer: Mutex::new(ReplayCursor::new(history.clone(), threads)),
            follower: Mutex::new(ReplayCursor::new(history.clone(), 1)),
            searcher: Mutex::new(ReplayCursor::new(history.clone(), 1)),
            mail: Mutex::new(views::Mail::new(ReplayCursor::new(history.clone(), 1))),
            roster: Mutex::default(),
            started: Instant::now(),
            asked: Mutex::default(),
            rested: Mutex::new(Instant::now()),
            take: Mutex::default(),
            name: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string(),
            history,
            line,
            painter,
        };
        inspector.catch_up();
        Arc::new(inspector)
    }

    /// Starts the thread that keeps it, until it is closed, its world has gone, or no one has asked for `idle`.
    pub fn keep(self: Arc<Self>, idle: Option<Duration>) -> std::io::Result<JoinHandle<()>> {
        std::thread::Builder::new().name("cuework-inspector".to_owned()).spawn(move || {
            let mut indexer = Some(ReplayCursor::new(self.history.clone(), 1));
            while !self.is_over(idle) {
                self.catch_up();
                if self.line.is_some() {
                    self.history.compact(cuework_config::limits::MAX_HISTORY_BYTES);
                }
                if indexer.as_mut().is_none_or(|cursor| !Chronicle::read_more(&self.chronicle, cursor, HOUSEKEEPING)) {
                    indexer = None;
                    std::thread::park_timeout(HOUSEKEEPING);
                }
                if let Some(line) = &self.line {
                    line.is_watched
                        .store(lock(&self.asked).is_some_and(|asked| asked.elapsed() < QUIET), Ordering::Relaxed);
                }
            }
            self.history.close();
        })
    }

    /// Ends the thread that keeps it, and any search.
    pub fn close(&self) {
        self.history.close();
    }

    /// Whether it is closed, its world has gone, or no one has asked for `idle`.
    pub fn is_over(&self, idle: Option<Duration>) -> bool {
        let is_idle = idle.is_some_and(|idle| lock(&self.asked).unwrap_or(self.started).elapsed() > idle);
        let is_done = |line: &Arc<TapChannel>| {
            line.is_cut.load(Ordering::Relaxed) || (is_idle && lock(&line.control).breakpoint.is_none())
        };
        self.history.is_closed() || self.line.as_ref().is_some_and(is_done)
    }

    /// Takes in what the live world has done.
    fn catch_up(&self) {
        if let Some(line) = &self.line {
            let mut chronicle = lock(&self.chronicle);
            (0..line.notes.len()).filter_map(|_| line.notes.pop()).for_each(|note| chronicle.add(note, &self.history));
        }
    }

    fn is_small(&self) -> bool {
        let objects = self.history.timeline().level().map_or(0, |level| level.objects.len());
        objects <= SMALL.0 && lock(&self.chronicle).mean_step().is_none_or(|mean| mean < SMALL.1)
    }

    /// Reads the world at `tick`, or with none as it is now.
    pub fn at<T: Send + 'static>(
        &self,
        tick: Option<Tick>,
        read: impl Fn(&Engine) -> T + Send + Sync + 'static,
    ) -> Result<T, String> {
        if tick.is_none() && self.line.is_some() && self.is_small() {
            self.catch_up();
            return lock(&self.follower).seek(Tick::MAX).map(|engine| read(engine));
        }
        let read = Arc::new(read);
        if let Some(line) =
            self.line.as_ref().filter(|_| tick.is_none() && lock(&self.chronicle).stepped.elapsed() < PATIENCE)
        {
            let (mut rested, (done, answer), read) = (lock(&self.rested), crossbeam::channel::bounded(1), read.clone());
            std::thread::sleep(rested.saturating_duration_since(Instant::now()));
            line.jobs.force_push(Box::new(move |engine| {
                let began = Instant::now();
                // The receiver may have gone.
                let _ = done.send((read(engine), began.elapsed()));
            }));
            if let Ok((answer, taken)) = answer.recv_timeout(2 * PATIENCE) {
                *rested = Instant::now() + taken * REST;
                return Ok(answer);
            }
        }
        self.catch_up();
        lock(&self.viewer).seek(tick.unwrap_or(Tick::MAX)).map(|engine| read(engine))
    }

    /// The tick that a question is about.
    pub fn tick(&self, asked: Option<Tick>) -> Tick {
        self.history.nearest(asked.unwrap_or(Tick::MAX))
    }
}
