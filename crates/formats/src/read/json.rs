//! Reading JSON: a large object one member at a time, so that a huge one can be refused early.

use std::fmt;
use std::path::Path;

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::fault::Fault;
use super::text::read_text;

/// Well above a model of 200,000 tensors.
pub(super) const MAX_JSON_BYTES: usize = 100 << 20;
/// A parsed document takes many times its size. Only a Zarr store's consolidated metadata comes near.
const MAX_DOCUMENT_BYTES: usize = 32 << 20;

/// `what` names the object in an error of syntax. An error of `visit` is passed on as it is.
pub(super) fn for_each_member<'a>(
    json: &'a [u8],
    what: &str,
    mut visit: impl FnMut(String, &'a RawValue) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut refusal = None;
    let members = Members(|key, value| visit(key, value).map_err(|why| refusal = Some(why)));
    let mut parser = serde_json::Deserializer::from_slice(json);
    let parsed = parser.deserialize_map(members).and_then(|()| parser.end());
    parsed.map_err(|error| {
        refusal.unwrap_or_else(|| Fault::Damaged(format!("{what} is not valid: {error}")))
    })
}

struct Members<F>(F);

impl<'a, F: FnMut(String, &'a RawValue) -> Result<(), ()>> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<(), M::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.0(key, value).map_err(|()| M::Error::custom("refused"))?;
        }
        Ok(())
    }
}

/// A small document, as Python writes it.
pub(super) fn read_leniently(path: &Path) -> Result<Value, Fault> {
    let name = path.file_name().unwrap_or_default().display();
    let text =
        read_text(path, MAX_DOCUMENT_BYTES).map_err(|error| Fault::from(error).within(&name))?;
    serde_json::from_str(&with_special_numbers_quoted(&text))
        .map_err(|error| Fault::Damaged(format!("{name} is not valid: {error}")))
}

/// Python writes NaN and Infinity as bare words, which JSON does not allow.
fn with_special_numbers_quoted(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    let mut rest = text;
    let mut is_in_string = false;
    while let Some(next) = rest.chars().next() {
        let mut words = ["NaN", "Infinity", "-Infinity"].into_iter();
        let special = words.find(|word| !is_in_string && rest.starts_with(word));
        let len = match (special, next) {
            (Some(word), _) => word.len(),
            (_, '\\') => rest.chars().take(2).map(char::len_utf8).sum(),
            _ => next.len_utf8(),
        };
        is_in_string ^= next == '"';
        let quote = if special.is_some() { "\"" } else { "" };
        quoted.extend([quote, &rest[..len], quote]);
        rest = &rest[len..];
    }
    quoted
}
