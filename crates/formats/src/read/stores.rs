//! Folders that are read as one file is: Zarr stores, and PyTorch's distributed checkpoints.

use std::path::{Path, PathBuf};

use super::fault::Fault;
use super::{Contents, torch};

const ZARR_DOCUMENTS: [&str; 3] = ["zarr.json", ".zarray", ".zgroup"];
pub(super) const CHECKPOINT_INDEX: &str = ".metadata";

pub(super) struct ZarrNode {
    /// The file that describes it.
    #[cfg_attr(not(feature = "zarr"), expect(dead_code))]
    pub document: PathBuf,
    pub is_array: bool,
}

pub(super) fn zarr_node(folder: &Path) -> Option<ZarrNode> {
    let document =
        ZARR_DOCUMENTS.iter().map(|name| folder.join(name)).find(|path| path.is_file())?;
    let is_array = if document.ends_with("zarr.json") {
        !says_group(&document)
    } else {
        document.ends_with(".zarray")
    };
    Some(ZarrNode { document, is_array })
}

/// One that cannot be parsed counts as an array, so that it is listed as unreadable.
fn says_group(document: &Path) -> bool {
    super::json::read_leniently(document).is_ok_and(|document| document["node_type"] == "group")
}

pub(super) fn is_checkpoint_piece(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "distcp")
}

pub(super) fn is_checkpoint(folder: &Path) -> bool {
    const MARK: &[u8] = b"torch.distributed";
    let index = folder.join(CHECKPOINT_INDEX);
    let start = || super::bytes::Bytes::of_file(&index)?.read_up_to(0, 64);
    index.is_file() && start().is_ok_and(|start| start.windows(MARK.len()).any(|text| text == MARK))
}

/// The store that a file is a part of, and that naming the file opens.
pub(super) fn holding(file: &Path) -> Option<PathBuf> {
    let name = file.file_name()?.to_str()?;
    let folder = file.with_file_name(".");
    let is_part = ZARR_DOCUMENTS.contains(&name)
        || ((name == CHECKPOINT_INDEX || is_checkpoint_piece(file)) && is_checkpoint(&folder));
    (is_part && file.is_file()).then_some(folder)
}

/// `None` if the path is no store.
pub(super) fn read(folder: &Path) -> Option<Result<Contents, Fault>> {
    let contents = if is_checkpoint(folder) {
        torch::read_distributed(folder)
    } else {
        zarr_node(folder)?;
        read_zarr(folder)
    };
    Some(contents.map(Contents::giving_way))
}

#[cfg(feature = "zarr")]
use super::zarr::read as read_zarr;

#[cfg(not(feature = "zarr"))]
fn read_zarr(_: &Path) -> Result<Contents, Fault> {
    Err(Fault::Foreign("this is Zarr, and this build lacks the feature `zarr`".into()))
}
