mod arithmetic;
mod axis;
mod budget;
mod bytes;
mod catalogue;
mod chunked;
mod entry;
mod fault;
mod field;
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
mod names;
mod npy;
mod npz;
mod onnx;
mod options;
mod packed;
mod paths;
#[cfg(feature = "hdf5")]
mod records;
mod safetensors;
mod scales;
mod series;
mod shards;
mod sparse;
mod stamp;
mod stores;
mod table;
mod text;
mod torch;
mod type_code;
mod watch;
#[cfg(feature = "zarr")]
mod zarr;
mod zarr_node;
mod zip;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use axis::{Axis, AxisLabels};
pub use catalogue::Catalogue;
pub use entry::{Entry, Unreadable, Visit};
pub use fault::{OpenError, OpenErrorKind};
pub use file::map_files;
pub use folder::PassedOver;
pub use labels::read_labels;
pub use listed::listed_places;
pub use names::natural_key;
pub use options::{Options, Order, Sorting};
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
    /// Where names clash, these take the `#2`. A tensor of `.npy`, `.npz`, safetensors, GGUF or
    /// `torch.save` keeps the plain name, by which scripts know it.
    fn giving_way(mut self) -> Self {
        self.entries.iter_mut().for_each(Entry::give_way);
        self
    }
}
