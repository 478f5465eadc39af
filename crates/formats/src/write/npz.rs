use std::io::{self, Write};

use rawzip::ZipArchiveWriter;
use rawzip::path::ZipFilePath;
use tensor_tui_core::Tensor;

use super::write_npy;

/// Streams named tensors, in order, as an uncompressed `.npz`. Each is written as by [`write_npy`].
///
/// It fails before writing anything if two have the same name, or if an archive cannot hold one's.
pub fn write_npz(tensors: &[(&str, &Tensor<'_>)], out: &mut dyn Write) -> io::Result<()> {
    let mut names = std::collections::HashSet::new();
    if let Some((name, _)) = tensors.iter().find(|(name, _)| !names.insert(name)) {
        return Err(io::Error::other(format!("two tensors are named {name:?}")));
    }
    let is_altered = |name: &str| {
        let member = format!("{name}.npy");
        name.contains('\0') || ZipFilePath::from_str(&member).as_str() != member
    };
    if let Some((name, _)) = tensors.iter().find(|(name, _)| is_altered(name)) {
        return Err(io::Error::other(format!(
            "an archive cannot hold the name {name:?}; write that tensor alone"
        )));
    }
    let mut archive = ZipArchiveWriter::new(out);
    for (name, tensor) in tensors {
        let name = format!("{name}.npy");
        let (member, config) = archive.new_file(name.as_str()).start().map_err(io::Error::other)?;
        let mut data = config.wrap(member);
        write_npy(tensor, &mut data)?;
        data.finish()
            .and_then(|(member, written)| member.finish(written))
            .map_err(io::Error::other)?;
    }
    archive.finish().map(drop).map_err(io::Error::other)
}
