//! Runs of the real binary.

mod commands;
mod explorer;
mod pty;
mod support;
