//! What must hold at every tick of any run.

use std::collections::BTreeMap;

use cuework_actors::protocol::{as_printed, hash_of};
use cuework_systems::refuse_nan;

use crate::command::Query;
use crate::{Event, EventKind, NodeId, Pose, Reply, Simulation};

/// Each event that begins something, and those that end it.
const PAIRS: [(&str, &[&str]); 9] = [
    ("action_started", &["action_completed", "action_stopped"]),
    ("collision_enter", &["collision_exit"]),
    ("zone_entered", &["zone_left"]),
    ("seen", &["lost_sight"]),
    ("link_started", &["link_ended"]),
    ("grabbed", &["released"]),
    ("input_pressed", &["input_released"]),
    ("sound_started", &["sound_ended"]),
    ("effect_started", &["effect_ended"]),
];

/// How often each thing has begun and not ended, by the text of the event that begins it.
#[derive(Default, PartialEq)]
pub struct EventPairs(BTreeMap<String, u32>);

impl EventPairs {
    fn enter(&mut self, event: &EventKind) -> Result<(), String> {
        let name = event.name();
        let Some((start, _)) = PAIRS.iter().find(|(start, ends)| *start == name || ends.contains(&name)) else {
            return Ok(());
        };
        let mut key = as_printed(event);
        key["event"] = (*start).into();
        // These say how a touch or a crossing began, and its end does not repeat them.
        if let Some(fields) = key.as_object_mut() {
            fields
                .retain(|field, _| !["impulse", "point", "normal", "from", "to", "seconds"].contains(&field.as_str()));
        }
        let key = key.to_string();
        match self.0.remove(&key).unwrap_or(0).checked_add_signed(if name == *start { 1 } else { -1 }) {
            None => return Err(format!("{} ends what has not begun", as_printed(event))),
            Some(count) => self.0.extend((count > 0).then_some((key, count))),
        }
        Ok(())
    }

    /// Adds the events since the last call, and checks that they leave open just what is going on.
    pub fn check(&mut self, events: &[Event], simulation: &Simulation) -> Result<(), String> {
        refuse_nan(events).map_err(|place| format!("an event's `{place}` is NaN"))?;
        events.iter().try_for_each(|event| self.enter(&event.kind))?;
        let mut real = Self::default();
        simulation.engine().ongoing().iter().try_for_each(|[start, _]| real.enter(start))?;
        let surplus = |more: &Self, less: &Self| {
            more.0.iter().find(|(key, count)| less.0.get(*key) < Some(count)).map(|(key, _)| key.clone())
        };
        match (surplus(self, &real), surplus(&real, self)) {
            (Some(start), _) => Err(format!("{start} is over, and no event has ended it")),
            (_, Some(start)) => Err(format!("{start} was never given, and is going on")),
            _ => Ok(()),
        }
    }
}

/// The poses of a host that applies every change.
#[derive(Default)]
pub struct Mirror(BTreeMap<NodeId, Pose>);

impl Mirror {
    fn follow(&mut self, simulation: &mut Simulation) -> Result<(), String> {
        for pose in simulation.poses(1.0) {
            let known = if pose.has(Pose::REMOVED) { self.0.remove(&pose.id) } else { self.0.insert(pose.id, *pose) };
            if known.is_some() == pose.has(Pose::ADDED) {
                return Err(format!("a pose does not fit what the host knows: {pose:?}"));
            }
        }
        Ok(())
    }

    /// Checks the state, the poses and all that can be read. Gives a hash of the readings.
    pub fn check(&mut self, simulation: &mut Simulation) -> Result<u64, String> {
        self.follow(simulation)?;
        let (engine, mut nodes) = (simulation.engine(), 0);
        engine.snapshot().refuse_nan().map_err(|place| format!("the state's `{place}` is NaN"))?;
        engine.store().check_drivers()?;
        engine.store().check_poses()?;
        for owner in engine.store().objects() {
            for node in owner.template.declared_nodes() {
                let seen = |pose: &Pose| (pose.position, pose.rotation, pose.scale, pose.has(Pose::VISIBLE));
                let real = owner.pose(node);
                let (shown, real) = (self.0.get(&real.id).map(seen), seen(&real));
                if shown != Some(real) {
                    let (object, node) = (owner.name(), owner.template.node_name(node));
                    return Err(format!("the host has `{object}/{node}` at {shown:?}, and it is at {real:?}"));
                }
                nodes += 1;
            }
        }
        if nodes != self.0.len() {
            return Err("the host has a node that is gone".to_owned());
        }
        let names = engine.store().objects().map(|owner| owner.name()).chain(engine.scene().texts.defs.keys());
        let systems = ["audio", "input"].map(|system| Query::new().system(system));
        let reads = names.map(|name| Query::new().object(name.clone())).chain(systems);
        let replies: Vec<Reply> = reads.filter_map(|read| simulation.read(read).ok()).collect();
        refuse_nan(&replies).map_err(|place| format!("a reply's `{place}` is NaN"))?;
        Ok(hash_of(&serde_json::to_vec(&replies).map_err(|error| error.to_string())?))
    }
}

#[test]
fn a_missing_or_repeated_event_and_a_missed_pose_are_noticed() {
    let scene = "objects.o = { states.Up.position = [0, 1, 0], groups.Go.actions.A.keyframes = [{ time = 1, state = 'Up' }], on_start = ['!Go'] }";
    let (mut simulation, mut mirror) =
        (Simulation::new(&crate::Scene::from_text(scene).unwrap(), 1), Mirror::default());
    mirror.check(&mut simulation).unwrap();
    simulation.step().unwrap();
    let events: Vec<_> = simulation.events().collect();
    let verdict = |events: &[Event]| EventPairs::default().check(events, &simulation);
    assert_eq!(verdict(&events), Ok(()));
    assert!(verdict(&[]).unwrap_err().contains("was never given"));
    assert!(verdict(&[events.clone(), events].concat()).unwrap_err().contains("no event has ended it"));
    let end = simulation.engine().ongoing()[0][1].clone();
    let mut stray = simulation.engine().reload_failed(String::new());
    stray.kind = end;
    assert!(verdict(&[stray]).unwrap_err().contains("has not begun"));
    simulation.poses(1.0);
    assert!(mirror.check(&mut simulation).unwrap_err().contains("the host has `o/Root` at"));
}
