#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DocumentAction {
    Slice,
    Shape,
    Dtype,
    Part,
    SelectByName,
    Compute,
    Missing,
    Labels,
    Stack,
}
