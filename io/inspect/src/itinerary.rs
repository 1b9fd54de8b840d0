//! Follows one object back through changes of level, where another may have its name.

use cuework_config::Name;

use crate::Record;

/// Is shown records from the latest back, and says which of them are the object's.
pub(crate) struct Itinerary {
    /// The object's name at that time.
    name: Name,
    /// The level that it was in at that time.
    level: Name,
    /// Whether another level was being played.
    is_left: bool,
    /// Whether it is in every level, as a text that persists is.
    is_everywhere: bool,
    /// Whether it came along in the change of level that is shown next.
    has_travelled: bool,
}

/// What a name keeps when a clash gives it a level's name as a prefix.
fn tail(name: &str) -> Name {
    Name::new(name.rsplit('/').next().unwrap_or(name))
}

impl Itinerary {
    pub fn new(name: &Name, level: &str, is_everywhere: bool) -> Self {
        Self { name: name.clone(), level: Name::new(level), is_left: false, is_everywhere, has_travelled: false }
    }

    /// Whether a record sets the whole world back.
    pub fn is_restore(record: &Record) -> bool {
        record.name == "checkpoint_restored"
    }

    /// Whether it needs a record, whatever is asked about the object.
    pub fn is_landmark(record: &Record) -> bool {
        ["level_changed", "Arrive"].contains(&record.name.as_str()) || Self::is_restore(record)
    }

    /// Whether a record may be about the object that is now called `name`.
    pub fn may_be_about(record: &Record, name: &Name) -> bool {
        tail(&record.object) == tail(name.as_str())
    }

    /// Goes back past a record, and says whether that bears on the object.
    pub fn pass(&mut self, record: &Record) -> bool {
        if record.name == "level_changed" {
            let from = Name::new(record.data["from"].as_str().unwrap_or_default());
            if std::mem::take(&mut self.has_travelled) || self.is_everywhere {
                self.level = from.clone();
            }
            self.is_left = from != self.level;
            return false;
        }
        // Between an arrival and its `level_changed`, a namesake is one that the traveller has replaced.
        let is_own = !self.is_left && !self.has_travelled && Name::new(&record.object) == self.name;
        if is_own && record.name == "Arrive" {
            self.name = Name::new(record.data.as_str().unwrap_or_default());
            self.has_travelled = true;
        }
        is_own || Self::is_restore(record)
    }
}
