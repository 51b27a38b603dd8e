//! The agent gate.

mod commands;
