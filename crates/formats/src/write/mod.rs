mod atomic;
mod csv;
mod npy;
#[cfg(feature = "read")]
mod npz;

#[cfg(feature = "read")]
pub(crate) use atomic::is_part;
pub use atomic::{Existing, remove_stale_parts, write_atomically};
pub use csv::write_csv;
pub use npy::write_npy;

#[cfg(feature = "read")]
pub use npz::write_npz;
