//! A field that has its default value is mostly left out of the stored bytes.

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
