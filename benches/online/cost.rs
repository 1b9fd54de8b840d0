//! A whole frame of a predicting client that goes back 8 ticks, against 9 plain steps of the same game.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cuework::Simulation;

use crate::bot::Bot;
use crate::world::{World, each_frame};

const TICKS: u64 = 8;
const PAIRS: usize = 400;
/// Milliseconds that give about such a lead.
const ROUND_TRIP: u64 = 85;

pub fn measure() -> String {
    let world = World::serve("coop.toml", "coop");
    let line = world.line(ROUND_TRIP, crate::JITTER);
    let mut players = [0, 1, 2, 3].map(|player| (world.join(&line, player), Bot::new(player)));
    let (mut plain, mut bots) = (Simulation::new(&players[0].0.simulation().scene(), 1), [0, 1, 2, 3].map(Bot::new));
    let mut step = |plain: &mut Simulation| {
        bots.iter_mut().flat_map(Bot::frame).for_each(|command| plain.submit(command));
        plain.step().expect("it steps");
        black_box(plain.events().count());
    };
    // The frame that has been timed, while its plain steps are still to be.
    let (mut timed, mut pairs, began) = (None, Vec::new(), Instant::now());
    world.set_paused(false);
    each_frame(|| {
        // Each is timed first in its frame, so that both find the caches as cold.
        let is_free = timed.is_none();
        if let Some(frame) = timed.take() {
            let began = Instant::now();
            (0..=TICKS).for_each(|_| step(&mut plain));
            pairs.push([frame, began.elapsed()].map(|spent: Duration| spent.as_secs_f64()));
        }
        for (position, (game, bot)) in players.iter_mut().enumerate() {
            let before = [game.simulation().tick(), game.confirmed().tick(), game.figures().retaken_steps];
            let began = Instant::now();
            bot.frame().for_each(|command| game.submit(command));
            let alpha = game.update().expect("it plays on");
            black_box((game.poses(alpha).len(), game.events().count()));
            let (spent, after) =
                (began.elapsed(), [game.simulation().tick(), game.confirmed().tick(), game.figures().retaken_steps]);
            // One new step, the server's step in place of the wrong one, and the 7 after that again.
            if is_free && position == 0 && after == [before[0] + 1, before[1] + 1, before[2] + TICKS - 1] {
                timed = Some(spent);
                plain.restore(&game.confirmed().snapshot().expect("it is sound")).expect("it is the same scene");
                plain.forget_future();
                step(&mut plain);
            }
        }
        pairs.len() < PAIRS && began.elapsed().as_secs() < 90
    });
    let median = |of: fn(&[f64; 2]) -> f64| {
        let mut values = Vec::from_iter(pairs.iter().map(of));
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
    };
    format!(
        "a frame with a rollback of 8 ticks / 9 plain steps: {:.2}  ({:.3} ms / {:.3} ms, {} pairs)",
        median(|[frame, steps]| frame / steps),
        median(|[frame, _]| frame * 1e3),
        median(|[_, steps]| steps * 1e3),
        pairs.len()
    )
}
