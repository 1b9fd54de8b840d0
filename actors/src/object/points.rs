//! The points that an object offers now, and using one.

use cuework_config::{Choice, NodeIndex, Point, suggest};
use glam::Vec3;
use smallvec::{SmallVec, smallvec};

use super::Dispatcher;
use crate::protocol::Caller;
use crate::store::{ActorStore, ObjectRef};

/// A point as a player sees it: one of the template's, or several folded into one.
pub(crate) struct Offer<'a> {
    /// The first gives it its node and place.
    parts: SmallVec<[&'a Point; 1]>,
}

impl<'a> Offer<'a> {
    pub fn node(&self) -> NodeIndex {
        self.parts[0].node
    }

    pub fn position(&self, owner: ObjectRef<'_>) -> Vec3 {
        owner.point_position(self.parts[0])
    }

    /// Where each of the points that are folded into it lies.
    pub fn places(&self, owner: ObjectRef<'_>) -> impl Iterator<Item = Vec3> {
        self.parts.iter().map(move |point| owner.point_position(point))
    }

    pub fn has_part(&self, node: NodeIndex) -> bool {
        self.parts.iter().any(|point| point.node == node)
    }

    /// Whether a controller begins to type at it, and whether it then runs the verbs too.
    pub fn typing(&self) -> Option<bool> {
        self.parts[0].typing
    }

    /// Each with the node that carries its tags.
    pub fn choices(&self) -> impl Iterator<Item = (NodeIndex, &'a Choice)> + use<'a, '_> {
        let is_folded = self.parts.len() > 1;
        self.parts.iter().flat_map(move |point| {
            if is_folded { &point.folded } else { &point.choices }.iter().map(|choice| (point.node, choice))
        })
    }

    pub fn choice(&self, index: i64) -> Result<(NodeIndex, &'a Choice), String> {
        let found = usize::try_from(index).ok().and_then(|index| self.choices().nth(index));
        found.ok_or_else(|| format!("there is no choice {index}; this point has 0 to {}", self.choices().count() - 1))
    }
}

impl ObjectRef<'_> {
    /// Metres by which its eye is below where it was declared.
    pub fn eye_drop(&self) -> f32 {
        self.object.extras().gaze.drop
    }

    /// Where one of its template's points lies in the world.
    pub fn point_position(&self, point: &Point) -> Vec3 {
        let root = self.world(NodeIndex::ROOT);
        self.world(point.node).point(point.offset) + root.rotation * (root.scale * self.template.point_offset)
    }
}

fn is_suppressed(store: &ActorStore, owner: ObjectRef<'_>) -> bool {
    let mut above = std::iter::successors(Some(owner), |child| store.get(child.object.parent?)).skip(1);
    above.any(|parent| !parent.template.allows_child_interactions)
}

/// The points of `owner` that are enabled and not suppressed by an object above it.
pub(crate) fn points<'a>(store: &ActorStore, owner: ObjectRef<'a>) -> SmallVec<[Offer<'a>; 2]> {
    let is_suppressed = is_suppressed(store, owner);
    let (mut offers, mut folded): (SmallVec<[Offer<'a>; 2]>, _) = (SmallVec::new(), None::<usize>);
    for point in owner.template.points.iter().filter(|point| !is_suppressed && owner.is_enabled(point.node)) {
        let folds = owner.template.collapses && !point.is_unique;
        match folded.filter(|_| folds) {
            Some(index) => offers[index].parts.push(point),
            None => {
                folded = folded.or(folds.then_some(offers.len()));
                offers.push(Offer { parts: smallvec![point] });
            }
        }
    }
    offers
}

/// Where an object's interactor is, and the way that it looks.
pub(crate) fn eye(player: ObjectRef<'_>) -> Option<(Vec3, Vec3)> {
    let root = player.world(NodeIndex::ROOT);
    let forward = || (root.rotation * Vec3::NEG_Z).normalize();
    Some((
        root.point(player.template.interactor.as_ref()?.eye.into()) - Vec3::Y * player.eye_drop(),
        player.object.extras().gaze.aim.unwrap_or_else(forward),
    ))
}

/// The point on `node`, or the first. A node that is folded into another's point can still be used by itself.
pub(super) fn offer<'a>(
    store: &ActorStore,
    owner: ObjectRef<'a>,
    node: Option<NodeIndex>,
) -> Result<Offer<'a>, String> {
    let (all, is_open) = (&owner.template.points, |point: &&Point| owner.is_enabled(point.node));
    let point = match node {
        Some(node) => all.binary_search_by_key(&node, |point| point.node).ok().map(|index| &all[index]).filter(is_open),
        None => all.iter().find(is_open),
    };
    let found = point.filter(|_| !is_suppressed(store, owner)).map(|point| {
        let folds = |point: &&Point| owner.template.collapses && !point.is_unique;
        let mut folded = all.iter().filter(folds).filter(is_open).peekable();
        let leads = folds(&point) && folded.peek().is_some_and(|first| first.node == point.node);
        Offer { parts: if leads { folded.collect() } else { smallvec![point] } }
    });
    found.ok_or_else(|| {
        let offers = points(store, owner);
        let known = offers.iter().map(|offer| owner.template.node_name(offer.node()).as_str());
        match node.map(|node| owner.template.node_name(node)).filter(|_| !offers.is_empty()) {
            Some(name) => format!("`{name}` is not a point; {}", suggest(name.as_str(), known, "see `points`")),
            None => format!("`{}` has no point to use now; `execute` runs a verb without one", owner.name()),
        }
    })
}

impl Dispatcher<'_> {
    /// Runs one choice of a point.
    pub(super) fn use_point(
        &mut self,
        owner: ObjectRef<'_>,
        node: Option<NodeIndex>,
        choice: i64,
        caller: Caller,
    ) -> Result<(), String> {
        let (anchor, choice) = offer(self.store, owner, node)?.choice(choice)?;
        self.run(owner.id, choice.clauses.iter(), None, Caller { anchor, ..caller });
        Ok(())
    }
}
