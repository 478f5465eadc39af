use super::{Scalar, decode_scalar};
use crate::DType;

/// Elements copied out of a tensor. Looking at them reads no storage and cannot fail.
#[derive(Debug, Clone, PartialEq)]
pub struct Values {
    dtype: DType,
    /// Packed, in this machine's byte order.
    bytes: Vec<u8>,
}

impl Values {
    pub(crate) fn new(dtype: DType, bytes: Vec<u8>) -> Self {
        Self { dtype, bytes }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The bytes of one element, in this machine's order.
    pub fn bytes(&self, position: usize) -> Option<&[u8]> {
        self.bytes.chunks_exact(self.dtype.size()).nth(position)
    }

    /// One element.
    pub fn get(&self, position: usize) -> Option<Scalar> {
        self.bytes(position).map(|bytes| decode_scalar(self.dtype, bytes))
    }

    /// Every element in turn.
    pub fn iter(&self) -> impl Iterator<Item = Scalar> + '_ {
        self.bytes.chunks_exact(self.dtype.size()).map(|bytes| decode_scalar(self.dtype, bytes))
    }
}
