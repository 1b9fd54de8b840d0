//! A predicting client with no window, which walks in circles. Give it `HOST:PORT/WORLD` and a token.
//!
//! Once its world is paused, it prints where it stands and ends.

use std::time::Duration;

use cuework::command::{Key, MouseMove};
use cuework::net::{Options, Predictor};

const FRAME: Duration = Duration::from_millis(33);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, address, token] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give HOST:PORT/WORLD and TOKEN".into());
    };
    let mut game = Predictor::connect(address, &Options::new().token(token), 0, 1)?;
    println!("joined as player {:?}", game.player());
    game.submit(Key::new("W", true));
    while !game.is_paused() {
        game.submit(MouseMove::new([40.0, 0.0]));
        game.update()?;
        game.events().for_each(drop);
        game.messages().for_each(drop);
        std::thread::sleep(FRAME);
    }
    // The server has sent all its steps before it says that it is paused.
    let (figures, hash) = (game.figures(), game.confirmed().hash());
    println!("hash {hash:016x}, {} mismatches, {} resyncs", figures.mismatches, figures.resyncs);
    Ok(())
}
