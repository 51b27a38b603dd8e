//! Tests through the real binary, with real git, real sshd and real test runners, in sealed temp folders.

mod support;

mod story;
