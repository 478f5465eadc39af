//! Seeded property tests: the fast paths against naive twins.

mod checks;
mod compare;
mod formats;
mod large;
mod masks;
mod patterns;
mod reductions;
mod stats;
mod twin;
mod views;
