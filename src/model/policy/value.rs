//! Converts the values of a policy file, and keeps the place of one that is wrong.

use glob::Pattern;
use std::ops::Range;
use std::time::Duration;
use toml::Spanned;

/// A value that is wrong, and where it stands in the file.
pub(super) struct InvalidValue {
    pub span: Range<usize>,
    pub cause: String,
}

pub(super) fn convert<T, U>(
    value: Spanned<T>,
    conversion: impl Fn(T) -> Result<U, String>,
) -> Result<U, InvalidValue> {
    let span = value.span();
    conversion(value.into_inner()).map_err(|cause| InvalidValue { span, cause })
}

pub(super) fn convert_each<T, U, C: FromIterator<U>>(
    values: Vec<Spanned<T>>,
    conversion: impl Fn(T) -> Result<U, String>,
) -> Result<C, InvalidValue> {
    values
        .into_iter()
        .map(|value| convert(value, &conversion))
        .collect()
}

pub(super) fn convert_optional<T, U>(
    value: Option<Spanned<T>>,
    conversion: impl Fn(T) -> Result<U, String>,
) -> Result<Option<U>, InvalidValue> {
    value.map(|value| convert(value, conversion)).transpose()
}

/// For a list that means something else when it is missing than when it is empty.
pub(super) fn convert_optional_list<T, U>(
    values: Option<Vec<Spanned<T>>>,
    conversion: impl Fn(T) -> Result<U, String>,
) -> Result<Option<Vec<U>>, InvalidValue> {
    values
        .map(|values| convert_each(values, conversion))
        .transpose()
}

pub(super) fn duration(text: String) -> Result<Duration, String> {
    humantime::parse_duration(&text)
        .map_err(|_| format!("`{text}` is not a duration such as 90s, 10m or 7d"))
}

/// `written` is what the file has, from which `pattern` was made.
pub(super) fn glob_pattern(pattern: &str, written: &str) -> Result<Pattern, String> {
    Pattern::new(pattern).map_err(|cause| format!("`{written}` is not a glob: {}", cause.msg))
}

/// The complaint about a path that is absolute or leads out of the repository.
pub(super) fn outside_repository(path: &str) -> String {
    format!("`{path}` must be a relative path inside the repository")
}
