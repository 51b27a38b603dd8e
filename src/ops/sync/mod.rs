//! `push` and `fetch`. Merging is set union and no push is forced, so nothing is ever lost.

mod destinations;
mod download;
mod evidence;
mod fetch;
mod push;
mod remote;
mod trial;
mod upload;

pub use evidence::{fetch_evidence, find_evidence, purge_remote_evidence};
pub use fetch::fetch;
pub use push::{Pushed, Share, push};
pub use remote::{Remote, Transfer};
