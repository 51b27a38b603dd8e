//! `rollback` with git-lfs, and under stress.

mod random;
mod rollback;
