//! The sound files and buses that the keys of audio and the commands of keyframes name.

use std::sync::Arc;

use super::Compiler;
use crate::doc::At;
use crate::{Code, Name, Problem};

impl Compiler<'_> {
    /// Decodes the sound file named at `at`, once however often it is, and gives its path from the scene's folder.
    pub fn sound(&mut self, at: &At<'_>) -> Option<Arc<str>> {
        let (path, bytes) = self.files.read_named(at.doc().as_str()?, at.span(), &mut self.problems)?;
        let decode = || {
            let refuse = |cause| {
                let problem = Problem::new(Code::File, at.span(), format!("`{path}` is not a usable sound: {cause}"));
                self.problems.push(problem.help("save it again as WAV, Ogg Vorbis, FLAC or MP3"));
            };
            self.files.assets.decode_sound(bytes).map(Arc::new).map_err(refuse).ok()
        };
        self.sounds.entry(path.as_str().into()).or_insert_with(decode).as_ref().map(|_| path.into())
    }

    /// The position of the bus that the table at `at` names.
    pub fn bus(&mut self, name: Option<&Name>, at: &At<'_>) -> Option<u32> {
        self.find(&self.buses.clone(), name?, at.key("bus").span(), "`[buses]` has no bus")
    }
}
