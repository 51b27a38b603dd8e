//! Keeps secrets and local paths out of the words that a receipt holds.

use crate::model::secrets::Redactor;
use std::env;
use std::path::Path;

/// Masks the secrets of our own environment in a text.
pub fn masker() -> impl Fn(&str) -> String {
    let redactor = Redactor::new(env::vars_os());
    move |text| redactor.mask(text).into_owned()
}

/// Writes the workspace as `.` and the home folder as `~`, and cuts other paths to their last part.
pub fn without_absolute_paths(mut text: String, root: Option<&Path>) -> String {
    let home = env::home_dir();
    for (folder, short_form) in [(root, "."), (home.as_deref(), "~")] {
        // A folder that is just `/` would match every slash.
        if let Some(folder) = folder.and_then(Path::to_str)
            && folder.len() > 1
        {
            text = text.replace(folder, short_form);
        }
    }
    text.split_inclusive(char::is_whitespace)
        .map(shorten_path)
        .collect()
}

/// `'/usr/lib/x.so'` becomes `'…/x.so'`. A word without an absolute path stays as it is.
fn shorten_path(word: &str) -> String {
    if let Some((opening, path)) = word.split_once('/')
        && (opening.is_empty() || opening.ends_with(['\'', '"', '`', '(', '[', '=']))
        && let Some((_, name)) = path.rsplit_once('/')
    {
        return format!("{opening}…/{name}");
    }
    word.to_owned()
}
