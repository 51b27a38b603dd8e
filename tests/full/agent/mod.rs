//! The agent gate.

mod commands;
mod mcp;
mod named_tests;
mod real_clients;
