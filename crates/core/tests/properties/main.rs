//! Seeded property tests: the fast paths against naive twins.

mod awkward;
mod causes;
mod checks;
mod chunks;
mod compare;
mod expressions;
mod formats;
mod histograms;
mod large;
mod masks;
mod patterns;
mod reductions;
mod scales;
mod stats;
mod views;
