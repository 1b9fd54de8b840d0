//! The mix on the sound device.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam::queue::ArrayQueue;
use rodio::{DeviceSinkBuilder, MixerDeviceSink, Source};

use super::MIX_RATE;
use super::mixer::{RATE, STEREO};

/// Frames that gather before any is played, to ride out late steps: 50 ms.
const CUSHION: usize = MIX_RATE as usize / 20;

/// The default device, playing until this is dropped. If it is unplugged, the next default takes over.
pub struct Speaker {
    frames: Arc<ArrayQueue<[f32; 2]>>,
    is_lost: Arc<AtomicBool>,
    /// Samples that have been dropped since the last try for another device.
    unheard: usize,
    _sink: MixerDeviceSink,
}

fn start(frames: &Arc<ArrayQueue<[f32; 2]>>, is_lost: &Arc<AtomicBool>) -> Result<MixerDeviceSink, String> {
    // rodio's own would print every late buffer, and leave a lost device silent for good.
    let is_lost = is_lost.clone();
    let note = move |error: rodio::cpal::Error| {
        is_lost.fetch_or(error.kind() == rodio::cpal::ErrorKind::DeviceNotAvailable, Ordering::Relaxed);
    };
    let mut sink = DeviceSinkBuilder::from_default_device()
        .and_then(|builder| builder.with_error_callback(note).open_sink_or_fallback())
        .or_else(|_| DeviceSinkBuilder::open_default_sink())
        .map_err(|error| error.to_string())?;
    sink.log_on_drop(false);
    sink.mixer().add(Feed { frames: frames.clone(), is_waiting: true, last: [0.0; 2], level: 0.0, right: None });
    Ok(sink)
}

impl Speaker {
    /// Opens it for a simulation of this tick rate, or says why it cannot.
    pub fn open(tick_rate: u32) -> Result<Self, String> {
        let frames = Arc::new(ArrayQueue::new(4 * CUSHION + 2 * (MIX_RATE / tick_rate) as usize));
        let is_lost = Arc::default();
        Ok(Self { _sink: start(&frames, &is_lost)?, frames, is_lost, unheard: 0 })
    }

    /// Queues samples and never waits. If the device lags, the oldest are dropped.
    pub fn play(&mut self, samples: &[f32]) {
        samples.as_chunks().0.iter().for_each(|&frame| _ = self.frames.force_push(frame));
        self.unheard = if self.is_lost.load(Ordering::Relaxed) { self.unheard + samples.len() } else { 0 };
        // Once a second.
        if self.unheard > 2 * MIX_RATE as usize {
            let is_lost = Arc::default();
            if let Ok(sink) = start(&self.frames, &is_lost) {
                (self._sink, self.is_lost) = (sink, is_lost);
            }
            self.unheard = 0;
        }
    }
}

/// What the device pulls from. When the queue runs dry it fades out and in again, rather than click.
struct Feed {
    frames: Arc<ArrayQueue<[f32; 2]>>,
    is_waiting: bool,
    last: [f32; 2],
    level: f32,
    right: Option<f32>,
}

impl Iterator for Feed {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        self.right.take().or_else(|| {
            let frame = (!self.is_waiting || self.frames.len() >= CUSHION).then(|| self.frames.pop()).flatten();
            (self.is_waiting, self.last) = (frame.is_none(), frame.unwrap_or(self.last));
            self.level = (self.level + if self.is_waiting { -0.005 } else { 0.005 }).clamp(0.0, 1.0);
            self.right = Some(self.last[1] * self.level);
            Some(self.last[0] * self.level)
        })
    }
}

impl Source for Feed {
    fn current_span_len(&self) -> Option<usize> {
        None
    }

    fn channels(&self) -> NonZero<u16> {
        STEREO
    }

    fn sample_rate(&self) -> NonZero<u32> {
        RATE
    }

    fn total_duration(&self) -> Option<Duration> {
        None
    }
}
