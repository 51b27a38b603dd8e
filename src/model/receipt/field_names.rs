//! The field names that serde derived for `Receipt`, so that no second list can fall behind.

use super::Receipt;
use serde::de::value::Error;
use serde::de::{Deserialize, Deserializer, Error as _, Visitor};

pub fn known_fields() -> &'static [&'static str] {
    let mut fields: &[&str] = &[];
    Receipt::deserialize(NameRecorder(&mut fields)).expect_err("it has no data to give");
    fields
}

/// A deserializer that notes which fields it is asked for, and then fails.
struct NameRecorder<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for NameRecorder<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("only the names are wanted"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
