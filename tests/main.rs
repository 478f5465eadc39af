//! Runs of the real binary.

mod commands;
mod explorer;
mod live;
mod pty;
mod support;
