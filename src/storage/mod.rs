//! What is kept in a repository: receipts, the ledger and evidence.

pub mod backups;
pub mod evidence;
pub mod ledger;
pub mod receipts;
