//! One file for each command: it parses the arguments, calls one operation, and renders the result.

pub mod accept;
pub mod audit;
pub mod check;
pub mod claims;
pub mod completions;
pub mod demo;
pub mod doctor;
pub mod export;
pub mod fetch;
pub mod guard;
pub mod hook;
pub mod hook_agent;
pub mod import;
pub mod init;
pub mod key;
pub mod ledger;
pub mod lesson;
pub mod log;
pub mod man;
pub mod purge;
pub mod push;
pub mod rollback;
pub mod run;
pub mod show;
pub mod status;
pub mod verify;
