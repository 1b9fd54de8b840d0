//! What is done alike with the fields of every command.

use std::any::Any;

use crate::limits::MAX_NUMBER;
use crate::{Name, Var};

/// What commands do alike with a field of any type.
#[doc(hidden)]
pub trait Field {
    /// Whether every number in it is within bounds.
    fn is_in_range(&self) -> bool {
        true
    }

    /// Replaces what JSON cannot hold by a number that is just as far out of bounds.
    fn make_finite(&mut self) {}
}

/// The fields of one command, taken together.
pub trait CommandFields: Any {
    /// The object that it must name, if there is one.
    fn object(&self) -> Option<&Name>;

    /// The object that it must name, to change it.
    fn object_mut(&mut self) -> Option<&mut Name>;

    /// The `id` that the reply to a read carries.
    fn read_id(&self) -> Option<Var>;

    /// The first field that holds a number out of bounds.
    fn out_of_range_field(&self) -> Option<&str>;

    /// Makes it survive JSON unchanged, so that a log holds exactly what ran.
    fn make_finite(&mut self);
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
