//! Two peers under GGRS, whose inputs reach each other late. Each guesses, rolls back when it was wrong, and ends with
//! the same world and the same events as the other.

use std::collections::{BTreeMap, VecDeque};
use std::error::Error;
use std::sync::mpsc::{Receiver, Sender, channel};

use cuework::command::{Execute, Key};
use cuework::{EventId, EventKind, Scene, Simulation, Snapshot, Tick};
use ggrs::{GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder, SessionState};

const LEVEL: &str = r#"
[objects]
floor = { position = [0, -0.5, 0], collider.box = [40, 1, 40] }
crate = { position = [0, 0.5, -3], body.mass = 5 }
left = { position = [-0.4, 0, 0], character = {}, controller.player = 0 }
right = { position = [0.4, 0, 0], character = {}, controller.player = 1 }

[objects.door]
position = [0, 1, -2]
collider.box = [2, 2, 0.1]
states.Aside.position = [2, 0, 0]
groups.Open.actions.Slide.keyframes = [{ time = 0.3, state = "Aside" }]
groups.Shut = { when_blocked = "reverse", actions.Slide.keyframes = [{ time = 0.3, state = "@Zero" }] }
cycles.Toggle.groups = ["Open", "Shut"]
"#;

/// The tick at which the peers are compared.
const END: Tick = 300;
/// Frames that a packet is on its way.
const LAG: usize = 5;

/// The bits of an input.
const WALKS: u8 = 1;
const PULLS: u8 = 2;

/// What a player holds down in a frame.
fn buttons(player: usize, frame: i32) -> u8 {
    let beat = frame + 17 * player as i32;
    u8::from(beat % 50 < 20) * WALKS + u8::from(beat % 70 == 9) * PULLS
}

#[derive(Debug)]
struct Game;

impl ggrs::Config for Game {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot;
    type Address = usize;
}

/// A slow network in memory. A game would use `ggrs::UdpNonBlockingSocket`.
struct Link {
    other: usize,
    out: Sender<Message>,
    incoming: Receiver<Message>,
    on_the_way: VecDeque<Vec<Message>>,
}

impl NonBlockingSocket<usize> for Link {
    fn send_to(&mut self, message: &Message, _: &usize) {
        drop(self.out.send(message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        self.on_the_way.push_back(self.incoming.try_iter().collect());
        self.on_the_way.pop_front().into_iter().flatten().map(|message| (self.other, message)).collect()
    }
}

struct Peer {
    player: usize,
    session: P2PSession<Game>,
    world: Simulation,
    hash_at_end: u64,
    /// The events that it has shown and not taken back.
    shown: BTreeMap<Option<EventId>, Tick>,
    rollbacks: u32,
    retractions: u32,
}

impl Peer {
    fn new(
        scene: &Scene,
        player: usize,
        out: Sender<Message>,
        incoming: Receiver<Message>,
    ) -> Result<Self, Box<dyn Error>> {
        let other = 1 - player;
        let session = SessionBuilder::new()
            .with_input_delay(2)
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(other), other)?
            .start_p2p_session(Link { other, out, incoming, on_the_way: vec![Vec::new(); LAG].into() })?;
        let world = Simulation::new(scene, 1);
        Ok(Self { player, session, world, hash_at_end: 0, shown: BTreeMap::new(), rollbacks: 0, retractions: 0 })
    }

    fn frame(&mut self) -> Result<(), Box<dyn Error>> {
        if self.session.current_state() != SessionState::Running {
            self.session.poll_remote_clients();
            return Ok(());
        }
        self.session.add_local_input(self.player, buttons(self.player, self.session.current_frame()))?;
        for request in self.session.advance_frame()? {
            self.obey(request)?;
        }
        for event in self.world.events() {
            if let EventKind::Retracted { .. } = event.kind {
                self.shown.remove(&event.identity).ok_or("an event was retracted that was never given")?;
                self.retractions += 1;
            } else if self.shown.insert(event.identity, event.tick).is_some() {
                return Err("an event was given twice".into());
            }
        }
        Ok(())
    }

    /// All that a game needs for rollback.
    fn obey(&mut self, request: GgrsRequest<Game>) -> Result<(), Box<dyn Error>> {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                cell.save(frame, Some(self.world.snapshot()?), Some(self.world.hash().into()));
            }
            GgrsRequest::LoadGameState { cell, .. } => {
                self.world.restore(&cell.load().ok_or("GGRS asked for a state that it never saved")?)?;
                self.rollbacks += 1;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                for (player, (input, _)) in (0..).zip(inputs) {
                    self.world.submit(Key::new("W", input & WALKS != 0).player(player));
                    if input & PULLS != 0 {
                        self.world.submit(Execute::new("door").action("Toggle"));
                    }
                }
                self.world.step()?;
                if self.world.tick() == END {
                    self.hash_at_end = self.world.hash();
                }
            }
        }
        Ok(())
    }

    /// Whether it is so far past the end that no rollback can reach that.
    fn is_done(&self) -> bool {
        self.world.tick() > END + self.session.max_prediction() as Tick + 1
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let (scene, (to_left, from_right), (to_right, from_left)) = (Scene::from_text(LEVEL)?, channel(), channel());
    let mut peers = [Peer::new(&scene, 0, to_right, from_right)?, Peer::new(&scene, 1, to_left, from_left)?];
    for _ in 0..100 * END {
        if peers.iter().all(Peer::is_done) {
            break;
        }
        peers.iter_mut().try_for_each(Peer::frame)?;
    }
    for peer in &mut peers {
        peer.shown.retain(|_, tick| *tick < END);
        let Peer { player, rollbacks, retractions, hash_at_end, .. } = *peer;
        let shown = peer.shown.len();
        println!(
            "peer {player}: {rollbacks} rollbacks, {shown} events, {retractions} retracted, hash {hash_at_end:016x}"
        );
    }
    let [left, right] = &peers;
    match (left.hash_at_end, &left.shown) == (right.hash_at_end, &right.shown) {
        true if peers.iter().all(|peer| peer.is_done() && peer.rollbacks > 0) => Ok(()),
        true => Err("the peers did not play to the end with rollbacks".into()),
        false => Err("the peers disagree".into()),
    }
}
