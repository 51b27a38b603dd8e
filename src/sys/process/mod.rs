//! Children: the commands under test, and the small tools that are asked for a fact.

mod cancellation;
mod finished;
mod launch;
mod sink;
mod ssh;
mod ssh_client;
mod supervise;
mod timed_reader;

pub use cancellation::Cancellation;
pub use finished::{ChildStatus, Finished, StopCause};
pub use launch::{Launch, Streams, Variables};
pub use sink::{Silent, Sink};
pub use ssh::Ssh;
pub use ssh_client::SshClient;
pub use supervise::{supervise, supervise_until_stop};
pub use timed_reader::TimedReader;
