//! The agent gate.

mod commands;
mod mcp;
mod real_clients;
