//! One use case each, named as its command is. Each returns data, and prints nothing.

pub mod accept;
pub mod audit;
pub mod check;
pub mod context;
pub mod doctor;
pub mod export;
pub mod find_receipts;
pub mod import;
pub mod init;
pub mod key;
pub mod ledger;
pub mod lesson;
pub mod log;
pub mod publish;
pub mod purge;
pub mod push_gate;
pub mod record;
pub mod report;
pub mod retract;
pub mod run;
mod selected_files;
pub mod show;
pub mod status;
pub mod sync;
pub mod verify;
