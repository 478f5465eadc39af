#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OverlayAction {
    Help,
    Metadata,
    Values,
    TopK,
    PickAxes,
    UseAsRows,
    UseAsColumns,
    Palette,
    TypeCommand,
}
