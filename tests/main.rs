//! Runs of the real binary.

mod commands;
mod diff;
mod explorer;
mod live;
mod pty;
mod support;
