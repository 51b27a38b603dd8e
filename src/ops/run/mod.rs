//! `run`: runs checks, signs a receipt for each, and judges them.

mod runner;

pub use runner::{Order, Runner};
