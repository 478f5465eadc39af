//! Staying on one step and one layer when the tensor changes, though their indices differ.

use tensor_tui_formats::internal::{Axis, AxisLabels};

/// Sets `index` on each of `axes` that has a label like one at the `old_cursor`.
pub fn follow_labels(old_axes: &[Axis], old_cursor: &[usize], axes: &[Axis], index: &mut [usize]) {
    for (axis, at) in axes.iter().zip(index) {
        let mut old = old_axes.iter().zip(old_cursor);
        let found =
            old.find_map(|(old, at)| counterpart(old.labels.as_ref()?, *at, axis.labels.as_ref()?));
        *at = found.unwrap_or(*at);
    }
}

fn counterpart(old: &AxisLabels, at: usize, new: &AxisLabels) -> Option<usize> {
    match (old, new) {
        (AxisLabels::Steps(old), AxisLabels::Steps(new)) => {
            let step = old.get(at)?;
            Some(new.partition_point(|other| other <= step).saturating_sub(1))
        }
        (AxisLabels::Names(old), AxisLabels::Names(new)) => {
            let name = old.get(at)?.as_str();
            let is_inside = |inner: &str, outer: &str| {
                inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'))
            };
            // A module leads to its first parameter, and a parameter to its module.
            let module = name.rsplit_once('.').map(|(module, _)| module);
            (new.iter().position(|other| other == name))
                .or_else(|| new.iter().position(|other| is_inside(other, name)))
                .or_else(|| new.iter().position(|other| Some(other.as_str()) == module))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layer_leads_to_its_weight_and_back_at_the_same_step() {
        let table = |names: &[&str], steps: &[u64]| {
            let names = AxisLabels::Names(names.iter().map(|name| name.to_string()).collect());
            [names, AxisLabels::Steps(steps.into())]
                .map(|labels| Axis { name: None, labels: Some(labels) })
        };
        let layers = table(&["h.1", "h.10", "act"], &[0, 5, 10, 15, 20]);
        let weights = table(&["h.10.weight", "h.10.bias", "h.1.weight"], &[0, 10, 20]);
        let followed = |from: &[Axis], cursor: [usize; 2], to: &[Axis]| {
            let mut index = [9, 9];
            follow_labels(from, &cursor, to, &mut index);
            index
        };
        assert_eq!(followed(&layers, [0, 3], &weights), [2, 1]);
        assert_eq!(followed(&weights, [1, 2], &layers), [1, 4]);
        assert_eq!(followed(&layers, [2, 0], &weights), [9, 0]);
    }
}
