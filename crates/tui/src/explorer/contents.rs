//! What there is to explore.

use std::sync::{Arc, Mutex};

use tensor_tui_core::Tensor;
use tensor_tui_formats::{Catalogue, Entry, Order};

use super::lens::Lens;
use super::query::Standing;

#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub items: Vec<Item>,
    pub metadata: Vec<(String, String)>,
    /// `None` for tensors that come from no file.
    pub order: Option<Order>,
}

#[derive(Debug, Clone)]
pub struct Item {
    pub entry: Entry,
    /// Truth values of the same shape, which mark hits that no check can express.
    pub mask: Option<Tensor<'static>>,
    /// Its last measurement. It outlives a reload, so a growing run is not scanned from its start.
    pub standing: Arc<Mutex<Option<(Lens, Standing)>>>,
}

impl From<Entry> for Item {
    fn from(entry: Entry) -> Self {
        Self { entry, mask: None, standing: Arc::default() }
    }
}

impl From<Vec<Entry>> for Contents {
    fn from(entries: Vec<Entry>) -> Self {
        Self { items: entries.into_iter().map(Item::from).collect(), ..Self::default() }
    }
}

impl From<Catalogue> for Contents {
    fn from(mut catalogue: Catalogue) -> Self {
        // A checkpoint's epoch matters more than its optimiser's many settings.
        catalogue.metadata.sort_by_key(|(key, _)| key.matches('.').count() > 2);
        Self {
            metadata: catalogue.metadata,
            order: Some(catalogue.order),
            ..catalogue.entries.into()
        }
    }
}
