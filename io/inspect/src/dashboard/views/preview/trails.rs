//! The ways that a run's nodes take, and their ghosts at its keys.

use cuework_actors::protocol::NodeRef;
use cuework_actors::store::ActorStore;
use glam::Vec3;

const MAX_LINES: usize = 2_000;
const MAX_NODES: usize = 16;
/// Metres between two points of a trail, at least.
const SPACING: f32 = 0.01;
const TRAIL: Vec3 = Vec3::new(1.0, 0.4, 0.03);
const GHOST: Vec3 = Vec3::new(0.1, 0.5, 0.8);

#[derive(Default)]
pub(super) struct Trails {
    pub lines: Vec<([Vec3; 2], Vec3)>,
    /// The seconds of the keys that have yet to come.
    keys: Vec<f64>,
    /// Where each trail has got to.
    ends: Vec<Vec3>,
}

impl Trails {
    pub fn new(keys: impl Iterator<Item = f64>) -> Self {
        Self { keys: keys.chain([0.0]).collect(), ..Self::default() }
    }

    /// Takes in one step. `time` is the run's, unless that has ended.
    pub fn follow(&mut self, store: &ActorStore, nodes: &[NodeRef], time: Option<f64>) {
        let awaited = self.keys.len();
        self.keys.retain(|&key| time.is_some_and(|time| key > time));
        let boxes = nodes.iter().flat_map(|&top| store.subtree(top)).filter_map(|(owner, node)| {
            Some(owner.template.node(node).bounds?.corners().map(|corner| owner.world(node).point(corner)))
        });
        for (index, corners) in boxes.take(MAX_NODES).enumerate() {
            let middle = corners.iter().sum::<Vec3>() / 8.0;
            match self.ends.get_mut(index) {
                Some(end) if end.distance(middle) < SPACING => {}
                Some(end) => self.lines.push(([std::mem::replace(end, middle), middle], TRAIL)),
                None => self.ends.push(middle),
            }
            if self.keys.len() < awaited {
                self.lines.extend(super::sketch::edges(corners).map(|ends| (ends, GHOST)));
            }
        }
        self.lines.truncate(MAX_LINES);
    }
}
