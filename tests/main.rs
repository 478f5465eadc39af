//! Runs of the real binary.
#![cfg(unix)]

mod commands;
mod diff;
mod explorer;
mod expressions;
mod folders;
mod limits;
mod live;
mod manual;
mod mishaps;
mod porting;
mod release;
mod steps;
mod support;
mod typed;
mod vectors;
