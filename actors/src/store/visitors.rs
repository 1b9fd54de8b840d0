//! The names of objects that have come from another level, where a resident may have theirs already.

use cuework_config::Name;

use super::{ActorStore, ObjectRef};

impl ActorStore {
    /// The name of the level that an object was declared or spawned in, if the game has several.
    pub fn home_level(&self, owner: ObjectRef<'_>) -> Option<&Name> {
        let levels = &self.scene.levels;
        levels.get(owner.template.level as usize).filter(|_| levels.len() > 1).map(|level| &level.name)
    }

    /// An object's name without the `LEVEL/` that it took because of a clash.
    pub fn plain_name(&self, owner: ObjectRef<'_>) -> Name {
        let Some(home) = self.home_level(owner) else { return owner.name().clone() };
        let (declared, mut name) = (&self.scene.levels[owner.template.level as usize].objects, owner.name().clone());
        // A declared name may begin so by itself, as those of an import's parts do.
        while let Some(rest) = name.as_str().strip_prefix(home.as_str()).and_then(|rest| rest.strip_prefix('/'))
            && !declared.contains_key(&name)
        {
            name = Name::new(rest);
        }
        name
    }

    /// What a visitor means by `name`, if that is a fellow from its own level who has had to take another.
    pub fn alias(&self, speaker: ObjectRef<'_>, name: &Name) -> Option<&Name> {
        let home = self.home_level(speaker).filter(|home| **home != self.scene.name.as_str())?;
        self.named(&format!("{home}/{name}").into()).map(|fellow| fellow.name())
    }

    /// Whether a level declares the object, which is otherwise a spawned one.
    pub fn is_declared(&self, owner: ObjectRef<'_>) -> bool {
        match self.home_level(owner) {
            Some(_) => self.scene.levels[owner.template.level as usize].objects.contains_key(&self.plain_name(owner)),
            None => self.scene.objects.iter().any(|(declared, _)| declared.name == *owner.name()),
        }
    }
}
