//! The colours and finishes that `paint` has given to nodes.

pub(crate) mod protocol;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeMap;

use cuework_actors::protocol::{NodeRef, PaintedFinish, as_printed, hash_of, seed_of};
use cuework_config::{NodeDef, chance};
use serde::{Deserialize, Serialize};

use crate::frame::Item;
use crate::protocol::ObjectView;
use crate::protocol::commands::Paint;
use crate::state::{HashedMap, Names, NodeName, find_node};
use crate::system::{Notice, Object, Phase, SceneRef, System, SystemContext, World};
use protocol::PaintCommand;

const MAX_EMISSIVE: f32 = 1000.0;

/// All the paint on one node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coat {
    /// By material slot. A single colour is for them all.
    pub colors: Vec<[f32; 4]>,
    pub finish: PaintedFinish,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Paints(HashedMap<NodeRef, Coat>);

/// A coat by name. Saves up to simulation version 7 have no finish.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedCoat(NodeName, Vec<[f32; 4]>, #[serde(default)] PaintedFinish);

pub(crate) type Portable = Vec<SavedCoat>;

fn slots(node: &NodeDef) -> usize {
    let of_mesh = node.mesh.as_ref().map(|drawn| match drawn.part {
        Some(_) => drawn.model.pieces(drawn.part).last().map_or(0, |piece| piece.slot + 1),
        None => drawn.model.surfaces.len(),
    });
    of_mesh.unwrap_or(0).max(1)
}

/// A colour of any hue. Hues spread evenly, which random red, green and blue would not.
fn random_color(seed: u64, slot: u64, is_vivid: bool) -> [f32; 4] {
    let (hue, saturation) = (6.0 * chance(seed, slot), if is_vivid { 0.95 } else { 0.55 });
    let [r, g, b] = [5.0, 3.0, 1.0].map(|start: f32| {
        let sector = (start + hue) % 6.0;
        0.9 * (1.0 - saturation * sector.min(4.0 - sector).clamp(0.0, 1.0))
    });
    [r, g, b, 1.0]
}

fn finish_of(paint: &Paint) -> Result<PaintedFinish, String> {
    let share = |name: &str, value: Option<f64>| match value {
        Some(value) if !(0.0..=1.0).contains(&value) => Err(format!("`{name}` is {value}; give a number from 0 to 1")),
        _ => Ok(value.map(|value| value as f32)),
    };
    let emissive = paint.emissive.map(|color| color.rgb());
    if emissive.iter().flatten().any(|part| !(0.0..=MAX_EMISSIVE).contains(part)) {
        return Err(format!("`emissive` is out of range; give numbers from 0 to {MAX_EMISSIVE}"));
    }
    Ok(PaintedFinish {
        emissive,
        metallic: share("metallic", paint.metallic)?,
        roughness: share("roughness", paint.roughness)?,
    })
}

impl Paints {
    pub fn of(&self, node: NodeRef) -> Option<&Coat> {
        self.0.get(&node)
    }

    /// Becomes a copy of `now`, and names each node whose paint that changes.
    pub fn catch_up(&mut self, now: Option<&Self>, mut changed: impl FnMut(NodeRef)) {
        let now = now.map_or(Cow::Owned(Self::default()), Cow::Borrowed);
        if *self.0 != *now.0 {
            self.0
                .keys()
                .chain(now.0.keys())
                .filter(|&&node| self.of(node) != now.of(node))
                .for_each(|&node| changed(node));
            *self = now.into_owned();
        }
    }

    pub fn list_items(&self, visit: &mut dyn FnMut(Item<'_>)) {
        for (at, Coat { colors, finish }) in self.0.iter() {
            let (owner, node, id) = (Some(at.object), Some(at.node), at.id().0.into());
            if !colors.is_empty() {
                visit(Item { owner, node, ..Item::new("paint", id, hash_of(colors), &|| as_printed(colors)) });
            }
            if *finish != PaintedFinish::default() {
                visit(Item { owner, node, ..Item::new("finish", id, hash_of(finish), &|| as_printed(finish)) });
            }
        }
    }
}

impl System for Paints {
    const NAME: &'static str = "paint";
    const CAN_VETO: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = PaintCommand;
    type Mail = ();
    type Event = ();
    type State = Self;
    type Saved = Portable;

    /// It is started by its first command.
    fn is_needed(_: SceneRef<'_>) -> bool {
        false
    }

    fn open(saved: Portable, world: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        let placed = |SavedCoat(node, colors, finish)| Some((find_node(world.store, &node)?, Coat { colors, finish }));
        Self(BTreeMap::from_iter(saved.into_iter().filter_map(placed)).into())
    }

    fn save(state: &Self, names: Names<'_>) -> Portable {
        let named = |(&node, coat): (_, &Coat)| Some(SavedCoat(names.node(node)?, coat.colors.clone(), coat.finish));
        state.0.iter().filter_map(named).collect()
    }

    fn state(&self) -> Cow<'_, Self> {
        Cow::Borrowed(self)
    }

    fn restore(state: Self, _: World<'_>) -> Self {
        state
    }

    fn digest(&self) -> u64 {
        self.0.digest(|node, coat| hash_of(&(node, coat)))
    }

    fn command(
        &mut self,
        PaintCommand::Paint(paint): PaintCommand,
        context: &mut SystemContext<'_>,
    ) -> Result<(), String> {
        let store = context.store;
        let (owner, is_random) = (store.require(&paint.object)?, paint.random == Some(true));
        let template = owner.template;
        let named = paint.node.as_ref().map(|name| owner.require_node(name)).transpose()?;
        if paint.color.is_some_and(|color| color.0.iter().any(|part| !(0.0..=1.0).contains(part))) {
            return Err("`color` is out of range; give numbers from 0 to 1".to_owned());
        }
        let finish = finish_of(&paint)?;
        if is_random && paint.color.is_some() {
            return Err("give either `color` or `random`".to_owned());
        }
        for node in template
            .declared_nodes()
            .filter(|&node| named.map_or(template.node(node).bounds.is_some(), |named| named == node))
        {
            let (seed, slots) =
                (seed_of(&(store.scene().seed, store.tick(), owner.id.node(node))), slots(template.node(node)));
            let random =
                || (0..slots as u64).map(|slot| random_color(seed, slot, paint.vivid != Some(false))).collect();
            let colors = paint.color.map(|color| vec![color.0]).or(is_random.then(random));
            if colors.is_none() && finish == PaintedFinish::default() {
                self.0.remove(&owner.id.node(node));
                continue;
            }
            let mut coat = self.0.remove(&owner.id.node(node)).unwrap_or_default();
            if let Some(colors) = colors {
                coat.colors = colors;
            }
            coat.finish = PaintedFinish {
                emissive: finish.emissive.or(coat.finish.emissive),
                metallic: finish.metallic.or(coat.finish.metallic),
                roughness: finish.roughness.or(coat.finish.roughness),
            };
            self.0.insert(owner.id.node(node), coat);
        }
        Ok(())
    }

    fn notice(&mut self, notice: Notice<'_>, _: &mut SystemContext<'_>) {
        if let Notice::Despawned(gone) = notice {
            let own = self.0.range(gone.id.root()..).map(|(&node, _)| node).take_while(|node| node.object == gone.id);
            own.collect::<Vec<_>>().iter().for_each(|node| _ = self.0.remove(node));
        }
    }

    fn has_turn(&self, _: Phase) -> bool {
        false
    }

    fn describe(&self, Object(owner): Object<'_>, view: &mut ObjectView, _: World<'_>) {
        for (view, node) in view.nodes.values_mut().zip(owner.template.declared_nodes()) {
            if let Some(Coat { colors, finish }) = self.of(owner.id.node(node)) {
                view.paint.clone_from(colors);
                view.finish = Some(*finish).filter(|&finish| finish != PaintedFinish::default());
            }
        }
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        serde_json::json!({ "painted_nodes": self.0.len() })
    }
}
