//! What coding agents send to a hook.

pub mod event;
mod input;
mod plain;
mod tools;

pub use event::SessionEvent;
pub use input::Input;
