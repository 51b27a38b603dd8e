//! `git receipt mcp`: a Model Context Protocol server on standard input and output.

mod server;
mod tools;

pub use server::serve;
