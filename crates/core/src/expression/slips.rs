//! What a misspelt name was meant to be.

use crate::grammar::quoted_name;

/// The name that `typed` is most likely a slip for: one that ends in it, or is a few letters off.
pub(super) fn nearest<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let most_slips = typed.len().div_ceil(4).min(3);
    let slips = |name: &str| {
        let name = name.to_lowercase();
        if name.ends_with(&format!(".{typed}")) {
            return Some(1);
        }
        // The distance takes time for each pair of letters, and there may be 200,000 names.
        let is_close = name.len().abs_diff(typed.len()) <= most_slips;
        is_close.then(|| strsim::osa_distance(&name, &typed)).filter(|slips| *slips <= most_slips)
    };
    let ranked = names.into_iter().filter_map(|name| Some((slips(name)?, name)));
    ranked.min_by_key(|(slips, _)| *slips).map(|(_, name)| name)
}

/// What to say of a name that none of the tensors has.
pub fn no_such_tensor<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> String {
    match nearest(name, names) {
        _ if name == "None" => "leave the axis out to work on everything".into(),
        Some(meant) => format!("no tensor is named {name}; did you mean {}?", quoted_name(meant)),
        None if name.starts_with("x.") => {
            "x has no attributes; for x.T write permute(x), and write lengths as numbers".into()
        }
        None => format!("no tensor is named {name}; x is the selected one"),
    }
}
