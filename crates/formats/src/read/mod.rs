mod arithmetic;
mod axis;
mod budget;
mod bytes;
mod catalogue;
mod chunked;
mod entry;
mod fault;
#[cfg(feature = "hdf5")]
mod fields;
mod file;
mod folder;
mod foreign;
mod gguf;
#[cfg(feature = "hdf5")]
mod hdf5;
mod identify;
mod json;
mod labels;
mod listed;
pub(crate) mod monitor;
mod npy;
mod npz;
mod onnx;
mod packed;
mod safetensors;
mod scales;
mod series;
mod shards;
mod sparse;
mod stores;
mod table;
mod text;
mod torch;
mod watch;
#[cfg(feature = "zarr")]
mod zarr;
mod zip;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use axis::{Axis, AxisLabels};
pub use catalogue::{Catalogue, Options, Order, Sorting};
pub use entry::{Entry, Unreadable, Visit};
pub use fault::{OpenError, OpenErrorKind};
pub use file::map_files;
pub use folder::{PassedOver, natural_key};
pub use labels::read_labels;
pub use listed::listed_places;
pub use series::stack_series;
pub use text::read_text;
pub use watch::Watch;

/// Lists the tensors in some files and folders. It is [`Catalogue::open`] with the default options.
pub fn open(paths: &[impl AsRef<Path>]) -> Result<Vec<Entry>, OpenError> {
    Catalogue::open(paths, &Options::default()).map(|catalogue| catalogue.entries)
}

/// What one file, or the shards of one model, hold.
#[derive(Default)]
struct Contents {
    /// A name that is empty, or starts with `#` or `.`, follows on from the file's.
    entries: Vec<Entry>,
    metadata: Vec<(String, String)>,
    /// Whether the entries are in the order in which they were saved.
    is_in_order: bool,
    /// The files that were read as shards.
    shards: Vec<PathBuf>,
    /// Other files that hold some of its values, and are nothing by themselves.
    companions: Vec<PathBuf>,
    /// What a monitor wrote, of which the entries are views.
    history: Option<Arc<monitor::History>>,
}

impl Contents {
    /// For a format that the first release did not read, so that no older tensor loses its name.
    fn giving_way(mut self) -> Self {
        self.entries.iter_mut().for_each(Entry::give_way);
        self
    }
}
