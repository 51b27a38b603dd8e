//! Arguments in, text or JSON out. This is the only layer that prints.

mod advice;
mod arguments;
mod colour;
mod commands;
mod debug_log;
mod demo_script;
mod dispatch;
mod exit;
mod input;
mod job_output;
mod mcp;
mod overview;
mod render;
mod terminal;
mod values;

pub use dispatch::main;
