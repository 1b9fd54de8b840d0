//! Using points, typing, and pressing the buttons that rules wait for.

use std::collections::BTreeMap;
use std::sync::Arc;

use cuework_actors::inspect::{Attempt, Usable};
use cuework_actors::protocol::hash_of;
use cuework_actors::store::ObjectRef;
use cuework_config::NodeIndex;
use cuework_config::model::DirectionSource;
use glam::Vec3;

use super::super::map::{Area, Spot, StandId};
use super::super::players::Drive;
use super::super::{Explorer, Pace, Standing};
use super::{Deed, Lead, Lister, Move, Offer, Posture, Race};
use crate::Device;
use crate::input::{ControllerDef, Input};
use crate::senses::focus_score;

/// Metres by which a player may miss its stand.
const SLACK: f32 = 0.05;
/// The share of its range from which a player likes to use something, so as not to be in a door's way.
const ARM: f32 = 0.65;

fn words(owner: ObjectRef<'_>, node: NodeIndex, attempt: &Attempt) -> String {
    match attempt {
        Attempt::Key(key) => format!("type {key} on {}", owner.name()),
        Attempt::Choice(_, verb) if node == NodeIndex::ROOT => format!("use {}: {verb}", owner.name()),
        Attempt::Choice(_, verb) => format!("use {}/{}: {verb}", owner.name(), owner.template.node_name(node)),
    }
}

impl Lister<'_> {
    /// Where the player's eye can be at a stand, in a posture.
    pub(super) fn eye_at(&self, stand: StandId, posture: Posture, point: Vec3) -> Vec3 {
        let (gait, hold) = (&self.map.gait, &self.map.stands[stand].hold);
        let (eye, sag) = (
            hold.feet + Vec3::Y * gait.eye,
            gait.figure.and_then(|figure| Some(figure.height - figure.low_height?)).unwrap_or(0.0),
        );
        match posture {
            _ if hold.is_low => eye - Vec3::Y * sag,
            Posture::Upright => eye,
            Posture::Crouched => eye - Vec3::Y * sag,
            Posture::Jumping => {
                eye + Vec3::Y * (point.y - eye.y).clamp(0.0, (0.95 * gait.apex()).min(hold.top - hold.feet.y))
            }
        }
    }

    pub(super) fn sees(&self, eye: Vec3, point: Vec3, owner: ObjectRef<'_>) -> bool {
        let physics = self.explorer.physics().filter(|_| self.player.template.interactor.is_some());
        !physics.is_some_and(|physics| physics.hides_again([eye, point], [self.player.id, owner.id], &self.occluder))
    }

    fn shoulder(&self) -> f32 {
        let own = self.player.template.keys::<ControllerDef>().zip(self.player.template.interactor.as_ref());
        own.map_or(0.0, |(def, spec)| def.shoulder(spec))
    }

    /// Whether a camera that looks over the player's shoulder, if it has one, has a clear view of a point.
    fn sees_over_shoulder(&self, eye: Vec3, point: Vec3, owner: ObjectRef<'_>) -> bool {
        let ((ahead, distance), shoulder) = ((point - eye).with_y(0.0).normalize_and_length(), self.shoulder());
        let pivot = eye + ahead.cross(Vec3::Y) * shoulder;
        shoulder == 0.0 || (distance > 2.0 * shoulder && self.sees(eye, pivot, owner) && self.sees(pivot, point, owner))
    }

    /// Whether a controller that looks from `eye` gets a point into its focus, and none of its rivals.
    fn can_focus(&self, eye: Vec3, point: Vec3, rivals: &[(Vec3, ObjectRef<'_>)]) -> bool {
        let Some(spec) = self.player.template.interactor.as_ref().filter(|_| self.map.gait.drive == Drive::Input)
        else {
            return true;
        };
        let way =
            if spec.direction_source == DirectionSource::PawnForward { (point - eye).with_y(0.0) } else { point - eye };
        let score = |place| focus_score(spec, (eye, way.normalize_or(Vec3::NEG_Z)), place);
        let beats = |own: f32, &(rival, owner): &(Vec3, ObjectRef<'_>)| {
            score(rival).is_some_and(|other| other < own + 0.02) && self.sees(eye, rival, owner)
        };
        score(point).is_some_and(|own| !rivals.iter().any(|rival| beats(own, rival)))
    }

    /// The stands of the region that are in range of a point, for each area and each way of being on objects' sides.
    pub(super) fn stands_in_range(&self, point: Vec3, posture: Posture, scope: u64) -> Vec<Vec<StandId>> {
        let gait = &self.map.gait;
        let range = gait.range - SLACK.min(gait.range / 10.0);
        // An eye is no further than this from the feet, in any posture.
        let height = gait.eye.abs() + gait.apex() + gait.figure.map_or(0.0, |figure| figure.height);
        let is_near = |area: &Area| {
            let gap = (point.clamp(area.bounds.min, area.bounds.max) - point).abs();
            gap.with_y((gap.y - height).max(0.0)).length() <= gait.range
        };
        if !self.map.region(self.here.region).any(is_near) {
            return Vec::new();
        }
        let (sides, mut groups) = (self.sides(scope), BTreeMap::<_, Vec<_>>::new());
        for stand in self.map.stands_around(point, range).filter(|&stand| self.is_own(stand)) {
            if self.eye_at(stand, posture, point).distance(point) <= range {
                groups.entry((self.map.stands[stand].area, sides(self.map.feet(stand)))).or_default().push(stand);
            }
        }
        groups.into_values().collect()
    }

    /// How far a stand is from arm's length of a point.
    pub(super) fn strain(&self, stand: StandId, point: Vec3) -> f32 {
        (self.eye_at(stand, Posture::Upright, point).distance(point) - ARM * self.map.gait.range.min(3.0)).abs()
    }

    /// Lists what can be tried at a point in a posture, and says whether that is anything.
    fn list_point(
        &mut self,
        owner: ObjectRef<'_>,
        usable: &Usable,
        posture: Posture,
        everything: &[(Vec3, ObjectRef<'_>)],
    ) -> bool {
        let (point, scope, known) = (usable.position, self.explorer.rules.mechanisms.scope(owner), self.offers.len());
        let is_rival = |&&(other, of): &&(Vec3, ObjectRef<'_>)| {
            // Of two in one place, the first has the focus.
            other.distance(point) < 2.0 * self.map.gait.range && if other == point { of.id < owner.id } else { true }
        };
        let groups = self.stands_in_range(point, posture, scope);
        let rivals: Vec<_> = everything.iter().filter(|_| !groups.is_empty()).filter(is_rival).copied().collect();
        let passes = |stand| {
            let eye = self.eye_at(stand, posture, point);
            self.sees(eye, point, owner) && self.can_focus(eye, point, &rivals)
        };
        let has_view =
            |stand| passes(stand) && self.sees_over_shoulder(self.eye_at(stand, posture, point), point, owner);
        let pick = |stands: &Vec<StandId>| {
            let easy = self.pick(stands, scope, |stand| self.strain(stand, point), has_view);
            let is_hard = easy.is_empty() && self.shoulder() > 0.0;
            if is_hard { self.pick(stands, scope, |stand| self.strain(stand, point), passes) } else { easy }
        };
        let picked: Vec<_> = groups.iter().map(pick).collect();
        let is_in_doorway = |stand: StandId| self.map.area_of(stand).label.doorway.is_some();
        let has_room = picked.iter().flatten().any(|&stand| !is_in_doorway(stand));
        let stands = picked.iter().flat_map(|stands| stands.iter().enumerate());
        let stands: Vec<_> =
            stands.map(|(index, &stand)| (stand, index > 0 || (has_room && is_in_doorway(stand)))).collect();
        let can_type = |attempt: &&Attempt| match attempt {
            Attempt::Key(key) if self.map.gait.drive == Drive::Input => Device::Key.find(key).is_ok(),
            _ => true,
        };
        for attempt in usable.attempts.iter().filter(can_type).collect::<Vec<_>>() {
            for &(stand, is_variant) in &stands {
                let deed =
                    Deed::Use { object: owner.name().clone(), node: usable.node, attempt: attempt.clone(), posture };
                self.offer(stand, deed, words(owner, usable.node, attempt), scope, is_variant);
            }
        }
        self.offers.len() > known
    }

    pub(super) fn list_uses(&mut self) {
        let (explorer, store, gait) = (self.explorer, self.store, self.map.gait);
        let others = || store.objects().filter(|owner| !store.is_borne_by(owner.id, self.player.id));
        let everything: Vec<_> =
            others().flat_map(|owner| store.points(owner).into_iter().map(move |(_, point)| (point, owner))).collect();
        let owners: Vec<_> = others()
            .filter(|&owner| explorer.facts.relevance.has(owner.template_id()) && !explorer.can_wait(owner))
            .collect();
        let can_crouch = gait.figure.is_some_and(|figure| figure.low_height.is_some());
        let postures = [
            Some(Posture::Upright),
            can_crouch.then_some(Posture::Crouched),
            (gait.apex() > 0.0).then_some(Posture::Jumping),
        ];
        for owner in owners {
            for usable in store.uses(owner, gait.drive == Drive::Input) {
                postures.into_iter().flatten().find(|&posture| self.list_point(owner, &usable, posture, &everything));
            }
        }
        let input = explorer
            .engine
            .world()
            .system::<Input>()
            .filter(|_| self.player.template.keys::<ControllerDef>().is_some());
        let player = self.player;
        let wanted = |name: &cuework_config::Name| {
            explorer.rules.buttons.iter().any(|wanted| wanted == name || wanted.as_str().is_empty())
        };
        for (action, name) in
            input.iter().flat_map(|input| input.bindings(store, player).buttons()).filter(|&(_, name)| wanted(name))
        {
            let stand = self.pick(&self.here.stands, 0, |stand| f32::from(stand != self.here.middle), |_| true)[0];
            self.offer(stand, Deed::Press(action), format!("press {name}"), u64::MAX, false);
        }
    }
}

impl Explorer<'_> {
    /// Every use of every point, for a level that has no player.
    pub(super) fn uses_by_nobody(&self, standing: &Standing, race: Option<&Race>) -> Vec<Offer> {
        let mut offers = Vec::new();
        for owner in self.relevant().filter(|&owner| !self.can_wait(owner)) {
            for Usable { node, attempts, .. } in self.engine.store().uses(owner, false) {
                for attempt in attempts {
                    let (words, scope) = (words(owner, node, &attempt), self.rules.mechanisms.scope(owner));
                    let deed = Deed::Use { object: owner.name().clone(), node, attempt, posture: Posture::Upright };
                    let id = hash_of(&deed);
                    let what = Move {
                        words,
                        who: 0,
                        id,
                        start: None,
                        stand: Spot::default(),
                        deed,
                        body: None,
                        delay: 0,
                        focus: 0,
                        is_concurrent: false,
                    };
                    let occasion = hash_of(&(id, (standing.pace == Pace::Resting).then(|| standing.parts.of(scope))));
                    let cause = hash_of(&(id, standing.parts.of(scope)));
                    offers.push(Offer {
                        what: Arc::new(what),
                        occasion,
                        is_variant: false,
                        base: None,
                        lead: race.map_or(Lead::NOW, |race| race.lead(scope)),
                        handover: None,

                        cause,
                        steps: 0,
                        scope,
                    });
                }
            }
        }
        offers
    }
}
