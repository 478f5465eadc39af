//! Folders that are read as one file is: Zarr stores, and PyTorch's distributed checkpoints.

use std::path::{Path, PathBuf};

use super::fault::Fault;
use super::torch::CHECKPOINT_INDEX;
use super::zarr_node::{ZARR_DOCUMENTS, zarr_node};
use super::{Contents, torch};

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
