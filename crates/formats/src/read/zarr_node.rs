//! Telling a Zarr array or group from other folders, which a build without Zarr must do too.

use std::path::{Path, PathBuf};

pub(super) const ZARR_DOCUMENTS: [&str; 3] = ["zarr.json", ".zarray", ".zgroup"];

pub(super) struct ZarrNode {
    /// The file that describes it.
    #[cfg_attr(not(feature = "zarr"), expect(dead_code))]
    pub document: PathBuf,
    pub is_array: bool,
}

/// Whether a file of this name holds only metadata of a store.
pub(super) fn describes_zarr(name: &str) -> bool {
    ZARR_DOCUMENTS.contains(&name) || [".zattrs", ".zmetadata"].contains(&name)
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
