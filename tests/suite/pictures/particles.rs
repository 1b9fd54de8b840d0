//! Particles' textures, flipbooks and order.

use super::photo;
use crate::trials::{require, sweep};

const STILL: &str = "rate = 0, burst = 1, gravity = [0, 0, 0], spread = 0, alpha = 1, texture = 'quarters.webp'";
/// Of `quarters.webp`, in the order of a flipbook.
const COLORS: [[bool; 3]; 4] = [[true, false, false], [false, true, false], [false, false, true], [true; 3]];

#[test]
#[ignore = "needs a GPU adapter"]
fn a_texture_stands_upright_and_a_flipbook_shows_the_frame_that_is_due() {
    let scene =
        |keys: &str| format!("objects.o.particles = 'p'\nparticles.p = {{ {STILL}, velocity = [0, 0, 0], {keys} }}");
    let whole = photo(&scene("size = 8"), 1);
    assert_eq!(
        [(80, 80), (120, 80), (80, 120), (120, 120)].map(|(x, y)| whole.at(x, y).map(|part| part > 128)),
        COLORS
    );
    photo(&scene("size = 8, flipbook.grid = [1, 2]"), 1).assert_extent(super::is_lit, [60, 80, 140, 120]);
    sweep(20, |dice| {
        let (life, frames, fps) =
            (dice.between(0.5, 2.0), 2 + dice.below(3), dice.one_in(2).then(|| dice.between(2.0, 9.0)));
        let (steps, size) = (1 + dice.below((life * 59.0) as usize), dice.magnitude(0.6, 12.0));
        let rate = fps.map_or(String::new(), |fps| format!(", fps = {fps}"));
        let photo = photo(
            &scene(&format!("life = {life}, size = {size}, flipbook = {{ grid = [2, 2], frames = {frames}{rate} }}")),
            steps as u64,
        );
        let due = COLORS[(steps as f32 / 60.0 * fps.unwrap_or(frames as f32 / life)) as usize % frames];
        let shown: Vec<_> =
            photo.places(|color| color.iter().any(|&part| part > 100)).map(|[x, y]| photo.at(x, y)).collect();
        require!(
            shown.len() > 20 && shown.iter().all(|color| color.map(|part| part > 40) == due),
            "{due:?} at step {steps}"
        );
        Ok(())
    });
}

#[test]
#[ignore = "needs a GPU adapter"]
fn the_nearest_particle_covers_the_others_whichever_emitter_is_nearer() {
    sweep(16, |dice| {
        // Each emitter throws one particle of its own colour along the line of sight.
        let flights = [(); 3].map(|()| [dice.between(-5.0, 5.0), dice.between(-5.0, 5.0)]);
        let emitter = |index: usize| {
            let ([from, to], color) = (flights[index], COLORS[index].map(u8::from));
            let keys = format!("{STILL}, life = 2, size = 4, color = {color:?}, velocity = [0, 0, {}]", to - from);
            format!(
                "objects.o{index} = {{ position = [0, 0, {from}], particles = 'p{index}' }}\nparticles.p{index} = {{ {keys} }}\n"
            )
        };
        let nearest = (0..3).max_by(|&a, &b| flights[a][1].total_cmp(&flights[b][1])).unwrap();
        let found = photo(&[0, 1, 2].map(emitter).concat(), 60).at(106, 106);
        require!(found.map(|part| part > 128) == COLORS[nearest], "{found:?} for {flights:?}");
        Ok(())
    });
    // One emitter's older particles are red and its newer ones green.
    for (speed, is_newest_nearest) in [(3, false), (-3, true)] {
        let keys = STILL.replace(
            "rate = 0, burst = 1",
            "rate = 20, life = 1, size = 4, color = [[0, [0, 1, 0]], [0.9, [1, 0, 0]]]",
        );
        let found =
            photo(&format!("objects.o.particles = 'p'\nparticles.p = {{ {keys}, velocity = [0, 0, {speed}] }}"), 60)
                .at(106, 106);
        assert_eq!(found[1] > found[0], is_newest_nearest, "{found:?}");
    }
}
