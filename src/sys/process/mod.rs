//! Children: the commands under test, and the small tools that are asked for a fact.

mod cancellation;
mod finished;
mod launch;
mod pager;
mod patient;
mod sink;
mod ssh;
mod supervise;

pub use cancellation::Cancellation;
pub use finished::{ChildStatus, Finished, StopCause};
pub use launch::{Launch, Streams, Variables};
pub use pager::page;
pub use patient::PatientReader;
pub use sink::{Silent, Sink};
pub use ssh::Ssh;
pub use supervise::supervise;
