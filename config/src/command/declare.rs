//! The boilerplate that every command has.

use crate::limits::MAX_NUMBER;
use crate::{Name, Var};

/// What commands do alike with a field of any type.
pub(super) trait Field {
    /// Whether every number in it is within bounds.
    fn is_in_range(&self) -> bool {
        true
    }

    /// Replaces what JSON cannot hold by a number that is just as far out of bounds.
    fn make_finite(&mut self) {}
}

impl Field for Name {}
impl Field for String {}
impl Field for Vec<String> {}
impl Field for bool {}
impl Field for i64 {}
impl Field for super::VarOp {}

impl Field for f64 {
    fn is_in_range(&self) -> bool {
        self.abs() <= MAX_NUMBER
    }
    fn make_finite(&mut self) {
        // Adding 0 turns −0 into 0, which is how JSON readers take it.
        *self = if self.is_finite() { *self + 0.0 } else { f64::MAX };
    }
}

impl<const N: usize> Field for [f32; N] {
    fn is_in_range(&self) -> bool {
        self.iter().all(|&number| f64::from(number).is_in_range())
    }
    fn make_finite(&mut self) {
        *self = self.map(|number| if number.is_finite() { number + 0.0 } else { f32::MAX });
    }
}

impl Field for crate::Color {
    fn is_in_range(&self) -> bool {
        self.0.is_in_range()
    }
    fn make_finite(&mut self) {
        self.0.make_finite();
    }
}

impl Field for Var {
    fn is_in_range(&self) -> bool {
        !matches!(self, Self::Number(number) if number.abs() >= f64::MAX)
    }
    fn make_finite(&mut self) {
        if let Self::Number(number) = self {
            number.make_finite();
        }
    }
}

impl Field for crate::Values {
    fn is_in_range(&self) -> bool {
        self.0.values().all(|value| !matches!(value, Var::Number(number) if !number.is_in_range()))
    }
    fn make_finite(&mut self) {
        self.0.values_mut().for_each(Var::make_finite);
    }
}

impl Field for crate::Destination {
    fn is_in_range(&self) -> bool {
        !matches!(self, Self::Point(point) if !point.is_in_range())
    }
    fn make_finite(&mut self) {
        if let Self::Point(point) = self {
            point.make_finite();
        }
    }
}

impl<T: Field> Field for Option<T> {
    fn is_in_range(&self) -> bool {
        self.as_ref().is_none_or(T::is_in_range)
    }
    fn make_finite(&mut self) {
        self.iter_mut().for_each(T::make_finite);
    }
}

/// Declares a struct for each command, and the enum of them all.
macro_rules! commands {
    ($(
        $(#[$meta:meta])* $name:ident = $word:literal
        { $($(#[$needed_meta:meta])* $needed:ident: $needed_type:ty,)* }
        optional { $($(#[$optional_meta:meta])* $optional:ident: $optional_type:ty,)* }
    )*) => {
        $(
            $(#[$meta])*
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
            #[non_exhaustive]
            pub struct $name {
                $($(#[$needed_meta])* pub $needed: $needed_type,)*
                $(
                    $(#[$optional_meta])*
                    #[serde(skip_serializing_if = "Option::is_none")]
                    pub $optional: Option<$optional_type>,
                )*
            }

            #[allow(clippy::new_without_default)]
            impl $name {
                /// The command with every optional field left out.
                pub fn new($($needed: impl Into<$needed_type>),*) -> Self {
                    Self { $($needed: $needed.into(),)* $($optional: None,)* }
                }

                $(
                    $(#[$optional_meta])*
                    #[must_use]
                    pub fn $optional(mut self, $optional: impl Into<$optional_type>) -> Self {
                        self.$optional = Some($optional.into());
                        self
                    }
                )*
            }

            impl From<$name> for Command {
                fn from(command: $name) -> Self {
                    Self::$name(command)
                }
            }
        )*

        /// Anything that can be asked of a simulation. In JSON, `cmd` says which.
        #[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
        #[serde(tag = "cmd")]
        #[non_exhaustive]
        pub enum Command {
            $($(#[$meta])* #[serde(rename = $word)] $name($name),)*
        }

        impl Command {
            /// Every [`Command::name`].
#[doc(hidden)]
pub const NAMES: &[&str] = &[$($word),*];

            /// Its `cmd`, such as `execute`.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => $word,)*
                }
            }

            /// Whether the command called `name` must name an object.
            #[doc(hidden)]
            pub fn needs_object(name: &str) -> bool {
                [$(($word, &[$(stringify!($needed)),*] as &[&str])),*]
                    .iter()
                    .any(|(word, needed)| word.eq_ignore_ascii_case(name) && needed.contains(&"object"))
            }

            /// The object that it must name, if there is one.
            #[doc(hidden)]
            #[allow(unused_variables, unreachable_code)]
            pub fn object(&self) -> Option<&Name> {
                match self {
                    $(Self::$name(command) => { $(object_field!($needed, return Some(&command.$needed));)* None })*
                }
            }

            /// [`Command::object`], to change it.
            #[doc(hidden)]
            #[allow(unused_variables, unreachable_code)]
            pub fn object_mut(&mut self) -> Option<&mut Name> {
                match self {
                    $(Self::$name(command) => { $(object_field!($needed, return Some(&mut command.$needed));)* None })*
                }
            }

            /// The first field that holds a number out of bounds.
            #[doc(hidden)]
            #[allow(unused_variables)]
            pub fn out_of_range_field(&self) -> Option<&'static str> {
                match self {$(
                    Self::$name(command) => {
                        $(if !command.$needed.is_in_range() { return Some(stringify!($needed)); })*
                        $(if !command.$optional.is_in_range() { return Some(stringify!($optional)); })*
                    }
                )*}
                None
            }

            /// Makes it survive JSON unchanged, so that a log holds exactly what ran.
            #[doc(hidden)]
            #[allow(unused_variables)]
            pub fn make_finite(&mut self) {
                match self {$(
                    Self::$name(command) => {
                        $(command.$needed.make_finite();)*
                        $(command.$optional.make_finite();)*
                    }
                )*}
            }

            fn decode_as(name: &str, decoder: Decoder<'_>, doc: &Doc, problems: &mut Vec<Problem>) -> Option<Self> {
                match name {
                    $($word => decoder.decode(doc, name, problems).map(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

/// Expands to `$code` for the field called `object`, and to nothing for any other.
macro_rules! object_field {
    (object, $code:expr) => {
        $code
    };
    ($other:ident, $code:expr) => {};
}
