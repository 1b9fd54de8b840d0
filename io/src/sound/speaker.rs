//! The mix on the sound device.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossbeam::queue::ArrayQueue;
use rodio::cpal::traits::{DeviceTrait, HostTrait};
use rodio::cpal::{self, ErrorKind};
use rodio::{DeviceSinkBuilder, MixerDeviceSink, Source};

use super::MIX_RATE;
use super::master::{RATE, STEREO};

/// Frames that gather before any is played, to ride out late steps: 50 ms.
const CUSHION: usize = MIX_RATE as usize / 20;
/// Samples between two tries for a device: a second's worth.
const RETRY: usize = 2 * MIX_RATE as usize;

/// The default device, playing until this is dropped. If it is unplugged or another becomes the default, that takes over.
pub struct Speaker {
    frames: Arc<ArrayQueue<[f32; 2]>>,
    is_lost: Arc<AtomicBool>,
    /// Samples that have been queued since the last try for a device.
    since_try: usize,
    sink: Option<MixerDeviceSink>,
}

/// Whether a stream plays no more after this error. cpal goes on by itself after a late buffer, or a change that it can follow.
fn is_fatal(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::DeviceNotAvailable | ErrorKind::HostUnavailable | ErrorKind::StreamInvalidated)
}

fn start(frames: &Arc<ArrayQueue<[f32; 2]>>, is_lost: &Arc<AtomicBool>) -> Result<MixerDeviceSink, String> {
    // rodio's own would print every late buffer, and leave a lost device silent for good.
    let is_lost = is_lost.clone();
    let note = move |error: cpal::Error| {
        is_lost.fetch_or(is_fatal(error.kind()), Ordering::Relaxed);
    };
    // At any other rate rodio resamples the mix, linearly.
    let open = |device: DeviceSinkBuilder| {
        device.with_sample_rate(RATE).with_error_callback(note.clone()).open_sink_or_fallback()
    };
    let any_other = || {
        let is_real = |device: &cpal::Device| device.description().is_ok_and(|about| about.driver() != Some("null"));
        let mut devices = cpal::default_host().output_devices().ok()?.filter(is_real);
        devices.find_map(|device| DeviceSinkBuilder::from_device(device).and_then(open).ok())
    };
    let default = DeviceSinkBuilder::from_default_device().and_then(open);
    let mut sink = default.or_else(|error| any_other().ok_or(error.to_string()))?;
    sink.log_on_drop(false);
    sink.mixer().add(Feed { frames: frames.clone(), is_waiting: true, last: [0.0; 2], level: 0.0, right: None });
    Ok(sink)
}

impl Speaker {
    /// Opens it for a simulation of this tick rate, or says why it cannot.
    pub fn open(tick_rate: u32) -> Result<Self, String> {
        let frames = Arc::new(ArrayQueue::new(4 * CUSHION + 2 * (MIX_RATE / tick_rate) as usize));
        let is_lost = Arc::default();
        Ok(Self { sink: Some(start(&frames, &is_lost)?), frames, is_lost, since_try: 0 })
    }

    /// Queues samples and never waits. If the device lags, the oldest are dropped.
    pub fn play(&mut self, samples: &[f32]) {
        samples.as_chunks().0.iter().for_each(|&frame| _ = self.frames.force_push(frame));
        self.since_try = self.since_try.saturating_add(samples.len());
        if self.since_try > RETRY && (self.sink.is_none() || self.is_lost.load(Ordering::Relaxed)) {
            // The old stream goes first, since it may hold the device and would share the queue.
            self.sink = None;
            self.is_lost = Arc::default();
            self.sink = start(&self.frames, &self.is_lost).ok();
            self.since_try = 0;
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
