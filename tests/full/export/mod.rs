//! Exports, the CI recipes, completions and manual pages, tried with the tools that they are for.

mod ci;
mod countersign;
mod folder;
mod formats;
mod html;
mod schemas;
mod shells;
