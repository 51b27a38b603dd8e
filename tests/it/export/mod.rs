//! Exports and imports.

mod countersign;
mod folder;
mod formats;
mod schemas;
mod sessions;
