//! Which worker a world goes to. All who have the same view agree, and the record's revision settles the rest.

use std::collections::BTreeMap;

use super::directory::{Offer, View, WorldRecord};

/// The workers that take worlds, each with the number that it has.
pub(super) struct Placement<'a>(BTreeMap<&'a str, (&'a Offer, u32)>);

impl<'a> Placement<'a> {
    pub fn new(view: &'a View) -> Self {
        let open = view.offers.iter().filter(|(_, offer)| !offer.is_draining);
        let mut loads: BTreeMap<_, _> = open.map(|(worker, offer)| (worker.as_str(), (offer, 0))).collect();
        for owner in view.worlds().filter_map(|record| record.owner.as_deref()) {
            if let Some((_, load)) = loads.get_mut(owner) {
                *load += 1;
            }
        }
        Self(loads)
    }

    /// Gives a world to the emptiest worker that has room, of those that `rank` puts lowest.
    pub fn choose<R: Ord>(&mut self, rank: impl Fn(&Offer) -> Option<R>) -> Option<(&'a str, &'a Offer)> {
        let roomy = self.0.iter_mut().filter(|(_, (offer, load))| *load < offer.capacity);
        let ranked = roomy.filter_map(|(worker, (offer, load))| {
            Some(((rank(offer)?, (u64::from(*load) << 32) / u64::from(offer.capacity)), *worker, *offer, load))
        });
        let (_, worker, offer, load) = ranked.min_by(|a, b| a.0.cmp(&b.0))?;
        *load += 1;
        Some((worker, offer))
    }

    /// Any worker of its versions or later ones can run a world from its log, but only one with its scene has that scene's
    /// other files. Its own versions come first, which is all that an older release's workers look at.
    pub fn heir_of(&mut self, record: &WorldRecord) -> Option<(&'a str, &'a Offer)> {
        self.choose(|offer| {
            let lacks_scene = !offer.scenes.contains(&record.scene);
            let is_able = offer.versions.can_open(record.versions) && !(lacks_scene && record.needs_scene);
            is_able.then_some((offer.versions != record.versions, lacks_scene))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::directory::Versions;
    use super::*;

    fn heirs(offers: [(&str, Offer); 2], count: usize) -> String {
        let mut view = View::default();
        view.offers.extend(offers.map(|(worker, offer)| (worker.to_owned(), offer)));
        let (mut placement, record) =
            (Placement::new(&view), WorldRecord { scene: "hall".into(), ..WorldRecord::default() });
        (0..count).map(|_| placement.heir_of(&record).map_or("-", |(worker, _)| worker)).collect()
    }

    fn offer(capacity: u32) -> Offer {
        Offer { capacity, ..Offer::default() }
    }

    #[test]
    fn workers_fill_in_proportion_and_no_further() {
        assert_eq!(heirs([("a", offer(2)), ("b", offer(4))], 7), "abbabb-");
    }

    #[test]
    fn one_with_the_scene_fills_first() {
        assert_eq!(heirs([("a", offer(9)), ("b", Offer { scenes: vec!["HALL".into()], ..offer(2) })], 3), "bba");
    }

    #[test]
    fn one_that_drains_gets_none_and_a_newer_one_gets_what_is_left() {
        let newer = Offer { versions: Versions::OWN, ..offer(1) };
        assert_eq!(heirs([("a", Offer { is_draining: true, ..offer(9) }), ("b", newer.clone())], 2), "b-");
        assert_eq!(heirs([("a", newer), ("b", offer(2))], 4), "bba-");
    }
}
