//! A bound on the memory that one file's description may take, however it is put together.

use super::Entry;
use super::fault::Fault;

const MAX_NAME_BYTES: usize = 4096;
/// A text that is cut to this is still too long for a name, and is refused as one.
pub(super) const LONGEST_TEXT: usize = MAX_NAME_BYTES + 1;

/// What a listed tensor takes beside its name and its axes.
const ENTRY_BYTES: usize = 440;
const PAIR_BYTES: usize = 256;

pub(super) struct Budget {
    spent: usize,
    most: usize,
    /// What `most` comes to in an ordinary file.
    tensors: &'static str,
}

impl Default for Budget {
    fn default() -> Self {
        Self { spent: 0, most: 256 << 20, tensors: "500,000" }
    }
}

impl Budget {
    /// For the objects of a pickle, of which one tensor takes about ten.
    pub fn for_pickle() -> Self {
        Self { spent: 0, most: 512 << 20, tensors: "150,000" }
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        self.spent = self.spent.saturating_add(bytes);
        self.allows(0)
    }

    /// Fails if this many more bytes would be too many. It spends nothing.
    pub fn allows(&self, bytes: usize) -> Result<(), Fault> {
        if self.spent.saturating_add(bytes) <= self.most {
            Ok(())
        } else {
            Err(Fault::OverLimit(format!(
                "listing what it holds would take over {} MiB, the limit; that is about {} tensors",
                self.most >> 20,
                self.tensors
            )))
        }
    }

    pub fn tensor(&mut self, name: &str, rank: usize) -> Result<(), Fault> {
        require_short(name)?;
        self.spend(ENTRY_BYTES + name.len() + 16 * rank)
    }

    pub fn entry(&mut self, entry: Entry) -> Result<Entry, Fault> {
        self.tensor(entry.name(), entry.shape().len()).map(|()| entry)
    }

    /// For metadata.
    pub fn pair(&mut self, key: &str, value_bytes: usize) -> Result<(), Fault> {
        require_short(key)?;
        self.spend(PAIR_BYTES + key.len() + value_bytes)
    }
}

pub(super) fn require_short(name: &str) -> Result<(), Fault> {
    if name.len() <= MAX_NAME_BYTES {
        Ok(())
    } else {
        Err(Fault::OverLimit(format!(
            "a name in it is longer than {MAX_NAME_BYTES} bytes, the limit"
        )))
    }
}
