//! Finds a NaN in anything that can be serialised.

use serde::ser::{self, Serialize, Serializer};

/// The fields that lead to the first one, innermost first.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.iter().rev().copied().collect::<Vec<_>>().join("."))]
pub struct Place(Vec<&'static str>);

impl ser::Error for Place {
    fn custom<T>(_: T) -> Self {
        Self(vec!["(what cannot be serialised)"])
    }
}

/// Fails with the place of the first NaN in `value`.
pub fn refuse_nan(value: &(impl Serialize + ?Sized)) -> Result<(), Place> {
    value.serialize(Search)
}

struct Search;

type Word = &'static str;

/// Methods for what holds no number.
macro_rules! pass {
    ($result:ty = $value:expr; $($method:ident($($argument:ty),*))*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<$result, Place> {
            Ok($value)
        }
    )*};
}

/// Methods for what holds one value.
macro_rules! enter {
    ($this:ty; $($method:ident($($argument:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(self: $this, $(_: $argument,)* value: &T) -> Result<(), Place> {
            refuse_nan(value)
        }
    )*};
}

impl Serializer for Search {
    type Ok = ();
    type Error = Place;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f32(self, number: f32) -> Result<(), Place> {
        self.serialize_f64(number.into())
    }

    fn serialize_f64(self, number: f64) -> Result<(), Place> {
        if number.is_nan() { Err(Place(Vec::new())) } else { Ok(()) }
    }

    pass! { () = ();
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8]) serialize_i8(i8)
        serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128) serialize_u8(u8)
        serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128) serialize_none()
        serialize_unit() serialize_unit_struct(Word) serialize_unit_variant(Word, u32, Word)
    }

    pass! { Self = Self;
        serialize_seq(Option<usize>) serialize_tuple(usize) serialize_tuple_struct(Word, usize)
        serialize_tuple_variant(Word, u32, Word, usize) serialize_map(Option<usize>) serialize_struct(Word, usize)
        serialize_struct_variant(Word, u32, Word, usize)
    }

    enter! { Self; serialize_some() serialize_newtype_struct(Word) serialize_newtype_variant(Word, u32, Word) }
}

macro_rules! compounds {
    ($($kind:ident { $($methods:tt)* })*) => {$(
        impl ser::$kind for Search {
            type Ok = ();
            type Error = Place;

            $($methods)*

            pass! { () = (); end() }
        }
    )*};
}

macro_rules! fields {
    () => {
        fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Word, value: &T) -> Result<(), Place> {
            refuse_nan(value).map_err(|Place(within)| Place([within, vec![name]].concat()))
        }
    };
}

compounds! {
    SerializeSeq { enter! { &mut Self; serialize_element() } }
    SerializeTuple { enter! { &mut Self; serialize_element() } }
    SerializeTupleStruct { enter! { &mut Self; serialize_field() } }
    SerializeTupleVariant { enter! { &mut Self; serialize_field() } }
    SerializeMap { enter! { &mut Self; serialize_key() serialize_value() } }
    SerializeStruct { fields!(); }
    SerializeStructVariant { fields!(); }
}

#[test]
fn it_names_the_field() {
    let mut pose = cuework_config::Transform::IDENTITY;
    assert!(refuse_nan(&(Some(vec![pose]), f64::INFINITY)).is_ok());
    pose.scale.y = f32::NAN;
    assert_eq!(refuse_nan(&(Some(vec![pose]), 0)).unwrap_err().to_string(), "scale");
}
