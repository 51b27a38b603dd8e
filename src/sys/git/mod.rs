//! The only code that touches gix or runs `git`.

mod add;
mod ancestry;
mod apply;
mod command;
mod config;
mod config_doubts;
mod conversion;
mod error;
mod filter;
mod head_mark;
mod history;
mod index;
mod installation;
mod integrity;
mod lineage;
mod object_format;
mod objects;
mod ownership;
mod pack;
mod pager;
mod partial;
mod path_rules;
mod refs;
mod reftable;
mod remote;
mod repo;
mod repo_command;
mod scratch;
mod search;
mod tree;

pub use command::is_repository_variable;
pub use config::{SettingType, colour_is_off, global_setting, version};

pub use crate::model::mode::Mode;
pub use filter::{Filter, LFS_FILTER};
pub use gix::bstr::{BStr, BString, ByteSlice};
pub use head_mark::HeadMark;
pub use index::{Index, IndexEntry};
pub use object_format::{Hashed, ObjectFormat};
pub use objects::Place;
pub use pager::page;
pub use path_rules::{Conversion, PathRules};
pub use refs::Head;
pub use repo::Repo;
pub use tree::{Change, Item, TreeEntry};
