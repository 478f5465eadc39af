//! Readers and writers of tensor files.
//!
//! ```
//! use tensor_tui_core::Tensor;
//! use tensor_tui_formats::{Existing, open, write_atomically, write_npy};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("bias.npy");
//! let bias = Tensor::from_slice(&[0.5_f32, -1.0], &[2])?;
//! write_atomically(&path, Existing::Keep, |out| write_npy(&bias, out))?;
//!
//! let entries = open(&[path])?;
//! assert_eq!(entries[0].name(), "bias");
//! assert_eq!(entries[0].tensor()?.to_vec::<f32>()?, [0.5, -1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The readers, and the writer of `.npz`, are behind the default feature `read`.

mod monitor;
mod write;

pub use write::{Existing, write_atomically, write_csv, write_npy};

#[cfg(feature = "read")]
mod read;

#[cfg(feature = "read")]
pub use read::{
    Catalogue, Entry, OpenError, OpenErrorKind, Options, Order, PassedOver, Sorting, Unreadable,
    open,
};

#[cfg(feature = "read")]
pub use write::write_npz;

/// For tensor-tui's own crates, as are the hidden methods of [`Entry`]. Any release may change them.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "read")]
    pub use crate::read::{Axis, AxisLabels, stack_series};
    #[cfg(feature = "read")]
    pub use crate::read::{
        Visit, Watch, listed_places, map_files, natural_key, read_labels, read_text,
    };
    pub use crate::write::remove_stale_parts;

    pub mod monitor {
        pub use crate::monitor::{INDEX, RECORDS, Record, VERSION_KEY};
        #[cfg(feature = "read")]
        pub use crate::read::monitor::{History, Kind, Series};
    }
}
