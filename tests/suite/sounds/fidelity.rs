//! What resampling, decoding and the limiter do to a tone.

use std::f64::consts::TAU;

use cuework::command::PlaySound;
use cuework::{MIX_RATE, Simulation};

use super::{RATE, listen};
use crate::support::{Shell, asset, open, tool};
use crate::trials::{require, sweep};

pub fn tone(frames: usize, rate: u32, hertz: f64, peak: f64) -> Vec<f32> {
    (0..frames).map(|frame| (peak * libm::sin(TAU * hertz * frame as f64 / f64::from(rate))) as f32).collect()
}

/// A WAV file of floats, with the same samples in each channel.
pub fn wav(samples: &[f32], sample_rate: u32, channels: u16) -> Vec<u8> {
    let spec = hound::WavSpec { channels, sample_rate, bits_per_sample: 32, sample_format: hound::SampleFormat::Float };
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
    samples.iter().for_each(|&sample| (0..channels).for_each(|_| writer.write_sample(sample).unwrap()));
    writer.finalize().unwrap();
    bytes.into_inner()
}

pub fn rms(samples: &[f32]) -> f64 {
    (samples.iter().map(|&sample| f64::from(sample * sample)).sum::<f64>() / samples.len() as f64).sqrt()
}

/// The peak of the sine at `hertz` that fits some of the mix best, and the peak of a sine as strong as all the rest.
pub fn analyse(samples: &[f32], hertz: f64) -> [f64; 2] {
    let waves = |frame: usize| <[f64; 2]>::from(libm::sincos(TAU * hertz * frame as f64 / f64::from(MIX_RATE)));
    let sum = |term: &dyn Fn(f64, [f64; 2]) -> f64| -> f64 {
        samples.iter().enumerate().map(|(frame, &sample)| term(sample.into(), waves(frame))).sum()
    };
    let [ss, sc, cc] = [[0, 0], [0, 1], [1, 1]].map(|[a, b]| sum(&|_, waves| waves[a] * waves[b]));
    let [xs, xc] = [0, 1].map(|part| sum(&|sample, waves| sample * waves[part]));
    let [sine, cosine] = [xs * cc - xc * sc, xc * ss - xs * sc].map(|term| term / (ss * cc - sc * sc));
    let rest = sum(&|sample, [s, c]| (sample - sine * s - cosine * c) * (sample - sine * s - cosine * c));
    [libm::hypot(sine, cosine), (2.0 * rest / samples.len() as f64).sqrt()]
}

/// A simulation that is about to play a file.
fn playing(file: &[u8], play: PlaySound) -> Simulation {
    let simulation = open("", file);
    simulation.submit(play.sound("m.glb"));
    simulation
}

fn decoded(file: &[u8]) -> Result<Vec<f32>, String> {
    cuework_io::sound::open("it", file.into()).map(|(_, sound)| sound.samples.clone())
}

#[test]
fn aliases_and_images_are_60_db_down_at_any_rate_and_pitch() {
    sweep(150, |dice| {
        let rate = dice.pick(&[8_000, 11_025, 22_050, 32_000, 44_100, 44_100, 48_000, 96_000, 192_000]);
        let (any, high) = (dice.magnitude(0.3, 3.0), dice.magnitude(3.0, 40.0));
        let (pitch, peak) =
            (f64::from(dice.pick(&[1.0, 1.0, any, any, any, high])), f64::from(dice.magnitude(0.003, 0.9)));
        // The highest that both the file and the mix can hold, as it sounds.
        let (top, lower) = (pitch * f64::from(rate) / 2.0, (pitch * f64::from(rate)).min(MIX_RATE.into()) / 2.0);
        let hertz = f64::from(dice.between(0.03, 0.995)) * dice.pick(&[top, lower]);
        let samples = tone((pitch * f64::from(rate) / 12.0) as usize, rate, hertz / pitch, peak);
        let mut simulation = playing(&wav(&samples, rate, dice.pick(&[1, 2])), PlaySound::new("v").pitch(pitch));
        let heard = &listen(&mut simulation, 4)[dice.below(2)][800..];
        let [kept, rest] = if hertz < lower { analyse(heard, hertz) } else { [0.0, rms(heard) * 2f64.sqrt()] };
        let about = format!("{hertz} Hz from {rate} Hz at a pitch of {pitch}");
        require!(rest < 1e-3 * peak, "{about} leaves {} dB", 20.0 * libm::log10(rest / peak));
        require!(hertz > 0.72 * lower || (kept / peak - 1.0).abs() < 0.01, "{about} keeps {}", kept / peak);
        Ok(())
    });
}

#[test]
fn a_looped_ogg_or_mp3_is_sample_exact_after_100_laps() {
    for name in ["tenth.ogg", "tenth.mp3"] {
        let [heard, _] = listen(&mut playing(&asset(name), PlaySound::new("v").r#loop(true)), 6 * 102);
        let lap = |lap: usize| &heard[lap * RATE / 10..][..RATE / 10];
        assert!(lap(1) == lap(101), "{name}");
        // A frame early or late would be 0.023 off.
        let errors: Vec<_> = lap(101).iter().zip(tone(RATE / 10, MIX_RATE, 500.0, 0.5)).map(|(a, b)| a - b).collect();
        assert!(rms(&errors) < 0.02, "{name} is {} off", rms(&errors));
    }
}

#[test]
#[ignore = "needs oggenc and lame"]
fn an_encoded_file_begins_and_ends_where_its_source_did() {
    sweep(120, |dice| {
        let (shell, rate, channels) = (Shell::new(), dice.pick(&[22_050, 32_000, 44_100, 48_000]), dice.pick(&[1, 2]));
        // A rising note is like itself at no other offset.
        let frames = dice.magnitude(1_500.0, 150_000.0) as usize;
        let phase = |frame: usize| frame as f64 * (0.05 + 0.05 * frame as f64 / frames as f64);
        let source: Vec<_> = (0..frames).map(|frame| 0.5 * libm::sin(phase(frame)) as f32).collect();
        shell.write(
            "a.raw",
            Vec::from_iter(
                source.iter().flat_map(|sample| ((sample * 32_767.0) as i16).to_le_bytes().repeat(channels)),
            ),
        );
        let (ogg, mode) = (
            format!("oggenc -Q -r -R {rate} -C {channels} -q {} a.raw -o a", 3 + dice.below(7)),
            ["m", "j"][channels - 1],
        );
        let kind = dice.pick(&["-b 128", "-V 2", "-V 0 --add-id3v2 --tt Title"]);
        let mp3 = format!("lame --quiet -r -s {0} --resample {0} -m {mode} {kind} a.raw a", f64::from(rate) / 1e3);
        for encoder in [ogg, mp3] {
            tool(&shell, &encoder);
            let samples: Vec<_> = decoded(&shell.read("a"))?.into_iter().step_by(channels).collect();
            require!(samples.len() == frames, "`{encoder}` of {frames} frames gives {}", samples.len());
            let likeness = |shift: usize| {
                source[1..frames - 1].iter().zip(&samples[shift..]).map(|(a, b)| f64::from(a * b)).sum::<f64>()
            };
            let is_aligned = likeness(1) > likeness(0).max(likeness(2)).max(0.11 * frames as f64);
            require!(is_aligned, "`{encoder}` of {frames} frames is shifted");
        }
        Ok(())
    });
}

#[test]
fn a_damaged_ogg_or_mp3_plays_or_is_refused() {
    let files = ["tenth.ogg", "tenth.mp3"].map(asset);
    sweep(600, |dice| {
        let mut file = files[dice.below(2)].clone();
        for _ in 0..=dice.below(6) {
            let (at, any) = (dice.below(file.len()), dice.below(256) as u8);
            file[at] = dice.pick(&[0, 255, any]);
        }
        let cut = dice.below(file.len());
        file.truncate(dice.pick(&[cut, usize::MAX]));
        match decoded(&file) {
            Ok(samples) => {
                require!(samples.len() < 50_000 && samples.iter().all(|it| it.abs() <= 1.0), "{}", samples.len())
            }
            Err(error) => require!(error.contains("cannot play `it`: it"), "{error}"),
        }
        Ok(())
    });
}

#[test]
fn a_sum_beyond_full_scale_is_turned_down_whole_and_comes_back() {
    sweep(20, |dice| {
        let (hertz, volume) =
            (f64::from(dice.magnitude(100.0, 8_000.0)).round(), f64::from(dice.magnitude(2.1, 200.0)));
        let file = wav(&tone(RATE, MIX_RATE, hertz, 0.5), MIX_RATE, 1);
        let mut simulation = playing(&file, PlaySound::new("v").volume(volume));
        let [loud, _] = listen(&mut simulation, 12);
        let [kept, rest] = analyse(&loud[4_800..], hertz);
        require!(loud.iter().all(|sample| sample.abs() < 0.99), "{hertz} Hz at {volume} is clipped");
        require!(kept > 0.85 && rest < 0.05, "{hertz} Hz at {volume} keeps {kept} and adds {rest}");
        simulation.submit(PlaySound::new("v").sound("m.glb").r#loop(true));
        let [kept, _] = analyse(&listen(&mut simulation, 100)[0][90 * 800..], hertz);
        require!((kept - 0.5).abs() < 0.005, "afterwards it has {kept}");
        Ok(())
    });
}
