/// Says what a file that is in no supported format appears to be, from its first bytes.
pub(super) fn refusal(start: &[u8]) -> String {
    const KNOWN: [(&[u8], &str); 7] = [
        (b"PK", "a zip archive, such as an .npz or a PyTorch checkpoint"),
        (b"GGUF", "a GGUF model"),
        (b"\x89HDF", "an HDF5 file"),
        (b"\x1f\x8b", "compressed with gzip"),
        (b"\x80", "a Python pickle"),
        (b"<!DOCTYPE", "a web page, so its download probably failed"),
        (b"\xef\xbf\xbdNUMPY", "an .npy file that was damaged by being saved as text"),
    ];
    if start.is_empty() {
        return "the file is empty; whatever writes it may have failed or not finished".into();
    }
    if start.starts_with(b"version https://git-lfs") {
        return "this is a Git LFS pointer, not the data; fetch the data with `git lfs pull`"
            .into();
    }
    match KNOWN.iter().find(|(magic, _)| start.starts_with(magic)) {
        Some((_, what)) => format!("not an .npy file: it is {what}"),
        None => "not an .npy file: it does not start with NumPy's signature".into(),
    }
}
