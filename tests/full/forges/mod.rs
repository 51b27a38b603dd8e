//! `publish` and the CI workflows, with a real Gitea and with the programs that run workflows.

mod act;
mod gitea;
mod github;
mod gitlab;
mod install;
mod team;
mod tls;
