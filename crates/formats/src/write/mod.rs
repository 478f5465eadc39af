mod atomic;
mod csv;
mod npy;

pub use atomic::{Existing, write_atomically};
pub use csv::write_csv;
pub use npy::write_npy;
