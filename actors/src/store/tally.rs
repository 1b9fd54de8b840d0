//! Running counts for gates on a tag that many objects have, each of which would otherwise look at them all.

use std::sync::PoisonError;

use cuework_config::tag::{Address, Hop, Scope};
use cuework_config::{TagId, Template};
use rustc_hash::FxHashMap;

use super::resolve::{Finding, survey_within};
use super::{ActorStore, ObjectId};

/// So many objects are looked at as fast as a count is kept.
const FEW: usize = 16;
/// Each change to an object is counted in all of its tags' tallies, so further gates look for themselves.
const MOST_FOR_A_TAG: usize = 16;

struct Tally {
    address: Address,
    findings: FxHashMap<ObjectId, Finding>,
    /// The objects with a match that fits, and those with one that does not.
    counts: [u32; 2],
}

impl Tally {
    fn set(&mut self, id: ObjectId, finding: Option<Finding>) {
        let old = match finding {
            Some(finding) => self.findings.insert(id, finding),
            None => self.findings.remove(&id),
        };
        let counts = |finding: Option<Finding>| finding.map_or([0; 2], |it| [it.has_fit, it.has_misfit].map(u32::from));
        self.counts = [0, 1].map(|kind| self.counts[kind] + counts(finding)[kind] - counts(old)[kind]);
    }
}

/// They give what looking would, so which there are changes nothing.
#[derive(Default)]
pub(super) struct Tallies(FxHashMap<TagId, Vec<Tally>>);

impl ActorStore {
    /// What an address finds, if it is one of many objects by their tag, and of what is within each.
    pub(super) fn tally(&self, address: &Address) -> Option<Finding> {
        let [Hop { scope: Scope::Object(pattern), .. }, rest @ ..] = &address.hops[..] else { return None };
        let tags = self.scene.tags.find(pattern);
        if tags.iter().all(|&tag| self.tagged(tag).len() <= FEW) || !rest.iter().all(Hop::stays_within) {
            return None;
        }
        let mut tallies = self.tallies.lock().unwrap_or_else(PoisonError::into_inner);
        tags.iter().try_fold(Finding::default(), |found, &tag| {
            let known = tallies.0.entry(tag).or_default();
            let index = known.iter().position(|tally| tally.address == *address).unwrap_or(known.len());
            if index == known.len() && index < MOST_FOR_A_TAG {
                let mut tally = Tally { address: address.clone(), findings: FxHashMap::default(), counts: [0; 2] };
                self.tagged(tag).iter().for_each(|&id| tally.set(id, Some(survey_within(self, id, address))));
                known.push(tally);
            }
            let [fits, misfits] = known.get(index)?.counts;
            Some(Finding { has_fit: found.has_fit || fits > 0, has_misfit: found.has_misfit || misfits > 0 })
        })
    }

    fn tallies(&mut self) -> &mut Tallies {
        self.tallies.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts objects that have come or changed.
    pub(crate) fn recount(&mut self, objects: impl IntoIterator<Item = ObjectId>) {
        if self.tallies().0.is_empty() {
            return;
        }
        let mut tallies = std::mem::take(self.tallies());
        for owner in objects.into_iter().filter_map(|id| self.get(id)) {
            for tag in &owner.template.tags {
                for tally in tallies.0.get_mut(tag).into_iter().flatten() {
                    tally.set(owner.id, Some(survey_within(self, owner.id, &tally.address)));
                }
            }
        }
        *self.tallies() = tallies;
    }

    /// Takes an object that goes out of the counts.
    pub(super) fn discount(&mut self, id: ObjectId, template: &Template) {
        for tag in &template.tags {
            self.tallies().0.get_mut(tag).into_iter().flatten().for_each(|tally| tally.set(id, None));
        }
    }
}
