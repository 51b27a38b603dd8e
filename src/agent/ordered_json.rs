//! JSON that keeps its keys in order and its numbers as written, for editing someone else's file.

use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

pub enum Json {
    Object(Vec<(String, Json)>),
    Array(Vec<Json>),
    Scalar(Box<RawValue>),
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

impl Json {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        // This pass bounds the depth, and gives errors their true line.
        serde_json::from_str::<serde_json::Value>(text)?;
        Self::of(serde_json::from_str(text)?)
    }

    fn of(raw: &RawValue) -> serde_json::Result<Self> {
        Ok(match raw.get().as_bytes().first() {
            Some(b'{') => {
                let members = serde_json::Deserializer::from_str(raw.get())
                    .deserialize_map(Members)?
                    .into_iter();
                Self::Object(
                    members
                        .map(|(key, raw)| Ok((key, Self::of(raw)?)))
                        .collect::<serde_json::Result<_>>()?,
                )
            }
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(raw.get())?;
                Self::Array(items.into_iter().map(Self::of).collect::<Result<_, _>>()?)
            }
            _ => Self::Scalar(raw.to_owned()),
        })
    }

    pub fn pretty(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Object(members) = self else {
            return None;
        };
        members
            .iter()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    /// The member `key`, added as `empty` if it is absent. Nothing if this is no object.
    pub fn entry(&mut self, key: &str, empty: Self) -> Option<&mut Self> {
        let Self::Object(members) = self else {
            return None;
        };
        if !members.iter().any(|(name, _)| name == key) {
            members.push((key.to_owned(), empty));
        }
        members
            .iter_mut()
            .rfind(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self {
            items
        } else {
            &[]
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Self>> {
        if let Self::Array(items) = self {
            Some(items)
        } else {
            None
        }
    }

    pub fn text(&self) -> Option<String> {
        if let Self::Scalar(raw) = self {
            serde_json::from_str(raw.get()).ok()
        } else {
            None
        }
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Object(members) => {
                serializer.collect_map(members.iter().map(|(key, value)| (key, value)))
            }
            Self::Array(items) => items.serialize(serializer),
            Self::Scalar(raw) => raw.serialize(serializer),
        }
    }
}
