//! The macro that declares `Command`, and routes each of its variants to whoever declared it.

/// A variant whose owner does not handle its group does not compile.
macro_rules! command_enum {
    ($(
        ($Owner:ty)
        [$($Group:ident {
            $($(#[$meta:meta])* $Name:ident = $word:literal $needed:tt optional $optional:tt)*
        })*]
        [$($Reads:ident {
            $($(#[$read_meta:meta])* $Read:ident = $read_word:literal $read_needed:tt optional $read_optional:tt)*
        })*]
    )*) => {
        command_enum! {
            @all $($($($(#[$meta])* $Name $word $needed)*)* $($($(#[$read_meta])* $Read $read_word $read_needed)*)*)*
        }

        impl Command {
            /// Whether it only asks. A read is answered by a `reply` and is not logged.
            pub fn is_read(&self) -> bool {
                match self {
                    $($($(Self::$Read(_) => true,)*)*)*
                    _ => false,
                }
            }

            /// The system that it is for, unless it is for the actors or is a read.
            pub(crate) fn system(&self) -> Option<&'static str> {
                match self {
                    $($($(Self::$Name(_) => <$Owner as Handler<declared::$Group>>::SYSTEM,)*)*)*
                    Self::System(command) => Some(command.system()),
                    _ => None,
                }
            }

            /// Has it carried out by whoever declared it.
            pub(crate) fn route(&self, step: &mut Step<'_>) -> Outcome {
                match self {
                    $($($(Self::$Name(command) => {
                        <$Owner as Handler<_>>::handle(step, declared::$Group::$Name(command.clone()))
                    })*)*)*
                    $($($(Self::$Read(_) => Err("nothing would see the answer to this read".to_owned()),)*)*)*
                    Self::System(command) => command.route(step),
                }
            }

            /// Has it answered by whoever declared it.
            pub(crate) fn answer(&self, world: World<'_>) -> Answer {
                match self {
                    $($($(Self::$Read(read) => {
                        <$Owner as Reader<_>>::answer(world, declared::$Reads::$Read(read.clone()))
                    })*)*)*
                    other => Err(format!("`{}` is not a read; submit it instead", other.name())),
                }
            }
        }
    };

    (@all $($(#[$meta:meta])* $Name:ident $word:literal { $($(#[$field_meta:meta])* $needed:ident: $type:ty,)* })*) => {
        /// Commands: everything that enters a simulation. One set of types serves scripts, keyframes, logs and hosts.
        ///
        /// Each command is a struct whose `new` takes the fields that it needs, with a method for each optional one.
        pub mod commands {
            pub use cuework_config::command::VarOp;
            pub use cuework_config::{Color, Destination, Values};

            pub use super::declared::{$($Name),*};
            pub use super::{Command, SystemCommand};
        }

        /// Anything that can be asked of a simulation. In JSON, `cmd` says which.
        #[derive(Clone, Debug, PartialEq, serde::Serialize, schemars::JsonSchema)]
        #[serde(tag = "cmd")]
        #[schemars(transform = host::add_command_schemas)]
        #[non_exhaustive]
        pub enum Command {
            $($(#[$meta])* #[serde(rename = $word)] $Name(declared::$Name),)*
            /// A command for a system of the host's.
            #[serde(untagged)]
            #[schemars(skip)]
            System(SystemCommand),
        }

        $(
            impl From<declared::$Name> for Command {
                fn from(command: declared::$Name) -> Self {
                    Self::$Name(command)
                }
            }
        )*

        /// The `cmd` of each built-in command, with the fields that it needs.
        const BUILT_IN_COMMANDS: &[(&str, &[&str])] = &[$(($word, &[$(stringify!($needed)),*])),*];

        impl Command {
            /// The command's `cmd`, such as `execute`.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$Name(_) => $word,)*
                    Self::System(command) => command.name(),
                }
            }

            /// The object that it must name, if there is one.
            pub fn object(&self) -> Option<&Name> {
                match self {
                    $(Self::$Name(command) => command.object(),)*
                    Self::System(command) => command.object(),
                }
            }

            fn fields_mut(&mut self) -> &mut dyn CommandFields {
                match self {
                    $(Self::$Name(command) => command,)*
                    Self::System(command) => command,
                }
            }

            fn decode_as(name: &str, decoder: Decoder<'_>, doc: &Doc, problems: &mut Vec<Problem>) -> Option<Self> {
                match name {
                    $($word => decoder.decode(doc, name, problems).map(Self::$Name),)*
                    _ => SystemCommand::decode(name, decoder, doc, problems).map(Self::System),
                }
            }
        }

        #[doc(hidden)]
        impl AnyCommand for Command {
            fn name(&self) -> &'static str {
                self.name()
            }

            fn fields(&self) -> &dyn CommandFields {
                match self {
                    $(Self::$Name(command) => command,)*
                    Self::System(command) => command,
                }
            }

            fn to_json(&self) -> String {
                cuework_actors::protocol::json(self)
            }
        }
    };
}
