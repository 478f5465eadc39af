//! The names of an axis's indices: a vocabulary, or a list of classes.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::bytes::Bytes;
use super::fault::{Fault, OpenError};
use super::gguf;
use super::paths::has_extension;
use super::text::read_text;

/// The largest `tokenizer.json` in use, Gemma's, has 33 MiB.
const MAX_BYTES: usize = 64 << 20;
/// Eight times the largest vocabulary in use.
const MAX_LABELS: usize = 1 << 21;

/// From a `tokenizer.json`, a GGUF file, a JSON list or map, or a text with one label on each line.
/// Tokens are given as the text that they stand for.
pub fn read_labels(path: &Path) -> Result<Vec<String>, OpenError> {
    read(path).map_err(|fault| OpenError::new(path, fault))
}

fn read(path: &Path) -> Result<Vec<String>, Fault> {
    if path.is_file() {
        let bytes = Bytes::of_file(path)?;
        if bytes.read_up_to(0, 4)? == b"GGUF" {
            return gguf::vocabulary(&bytes, MAX_LABELS).map(decode_tokens);
        }
    }
    let text = read_text(path, MAX_BYTES)?;
    if text.contains(['\0', char::REPLACEMENT_CHARACTER]) && !text.trim_start().starts_with('{') {
        return Err("it is not UTF-8 text, a tokenizer.json or a GGUF file".into());
    }
    let is_named_json = has_extension(path, &["json"]);
    // BERT's vocab.txt starts with `[PAD]`, so a bracket alone does not make a text JSON.
    let labels = match serde_json::from_str(&text) {
        Ok(json @ (Value::Array(_) | Value::Object(_))) => from_json(&json)?,
        Err(error) if is_named_json => {
            return Err(Fault::Damaged(format!("it is not valid JSON: {error}")));
        }
        _ => from_lines(&text)?,
    };
    if labels.is_empty() { Err("it holds no labels".into()) } else { Ok(labels) }
}

fn too_many() -> Fault {
    Fault::OverLimit(format!("it has more than {MAX_LABELS} labels, the limit"))
}

/// An empty line is a label, except at the end.
fn from_lines(text: &str) -> Result<Vec<String>, Fault> {
    let text = text.trim_end_matches(['\r', '\n']);
    let lines: Vec<_> = match text {
        "" => Vec::new(),
        _ if text.contains('\n') => text.lines().take(MAX_LABELS + 1).map(String::from).collect(),
        _ => text.split('\r').take(MAX_LABELS + 1).map(String::from).collect(),
    };
    if lines.len() > MAX_LABELS { Err(too_many()) } else { Ok(lines) }
}

fn from_json(json: &Value) -> Result<Vec<String>, Fault> {
    let unknown = || Fault::from("this JSON holds no labels");
    let listed = json.pointer("/model/vocab").or(json.get("id2label")).unwrap_or(json);
    // A Unigram model lists each token with its score.
    let text =
        |item: &Value| item.as_str().or(item.get(0).and_then(Value::as_str)).map(String::from);
    let numbered = |(key, value): (&String, &Value)| match value.as_u64() {
        Some(id) => Some((id, key.clone())),
        None => Some((
            key.parse().ok()?,
            text(value.as_array().and_then(|names| names.last()).unwrap_or(value))?,
        )),
    };
    let by_id: Option<BTreeMap<u64, String>> = match listed {
        Value::Array(items) => (0..).zip(items).map(|(id, item)| Some((id, text(item)?))).collect(),
        Value::Object(members) => members.iter().map(numbered).collect(),
        _ => None,
    };
    let mut by_id = by_id.ok_or_else(unknown)?;
    let added = json.get("added_tokens").and_then(Value::as_array).into_iter().flatten();
    by_id.extend(added.filter_map(|token| Some((token["id"].as_u64()?, text(&token["content"])?))));

    let last = by_id.last_key_value().map(|(id, _)| *id);
    if last.is_some_and(|last| last >= MAX_LABELS as u64) {
        return Err(too_many());
    }
    let ids = 0..last.map_or(0, |last| last + 1);
    Ok(decode_tokens(ids.map(|id| by_id.remove(&id).unwrap_or_default()).collect()))
}

/// A byte-level vocabulary spells each byte as a visible letter, and SentencePiece a space as `▁`.
fn decode_tokens(tokens: Vec<String>) -> Vec<String> {
    let spells_space_and_newline =
        ["Ġ", "Ċ"].iter().all(|letter| tokens.iter().any(|token| token == letter));
    if !spells_space_and_newline {
        return tokens.iter().map(|token| token.replace('▁', " ")).collect();
    }
    // The bytes that are not visible in Latin-1 take the letters from U+0100 on, in order.
    let moved: Vec<u8> = (0..=b' ').chain(0x7f..=0xa0).chain([0xad]).collect();
    let byte_of = |letter: char| {
        u8::try_from(letter).ok().or_else(|| moved.get(letter as usize - 0x100).copied())
    };
    let decode = |token: String| match token.chars().map(byte_of).collect::<Option<Vec<u8>>>() {
        Some(bytes) => {
            let parts = bytes
                .utf8_chunks()
                .map(|part| format!("{}{}", part.valid(), part.invalid().escape_ascii()));
            parts.collect()
        }
        None => token,
    };
    tokens.into_iter().map(decode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(name: &str, bytes: impl AsRef<[u8]>) -> String {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
        read_labels(&folder.path().join(name))
            .map_or_else(|error| error.to_string(), |all| all.join("|"))
    }

    #[test]
    fn lines_are_read_however_they_were_saved() {
        for text in ["[PAD]\n\ncafé", "\u{feff}[PAD]\r\n\r\ncafé\r\n\r\n", "[PAD]\r\rcafé\r"] {
            assert_eq!(labels("vocab.txt", text), "[PAD]||café");
        }
        assert!(labels("latin.txt", b"caf\xe9\n").contains("not UTF-8"));
    }

    #[test]
    fn tokens_become_the_text_that_they_stand_for() {
        let byte_level = r#"{"added_tokens": [{"id": 5, "content": "<end>"}],
            "model": {"vocab": {"Ċ": 1, "Ġ": 0, "ĠcafÃ©": 2, "Ã": 3}}}"#;
        assert_eq!(labels("tokenizer.json", byte_level), " |\n| café|\\xc3||<end>");
        assert_eq!(labels("t.json", r#"{"model": {"vocab": [["▁a", -1.5], ["b", 0]]}}"#), " a|b");
        assert_eq!(labels("config.json", r#"{"id2label": {"1": "dog", "0": "cat"}}"#), "cat|dog");
        assert!(labels("t.json", r#"{"a": 4000000000}"#).contains("the limit"));
        assert!(labels("t.json", r#"{"a": 1"#).contains("not valid JSON"));
    }

    #[test]
    fn a_gguf_file_gives_its_vocabulary() {
        let string =
            |text: &str| [&(text.len() as u64).to_le_bytes()[..], text.as_bytes()].concat();
        let counts = [0_u64, 2].map(u64::to_le_bytes).concat();
        let other = [string("general.name"), 8_u32.to_le_bytes().into(), string("toy")].concat();
        let kinds = [9_u32, 8].map(u32::to_le_bytes).concat();
        let tokens = [
            string("tokenizer.ggml.tokens"),
            kinds,
            2_u64.to_le_bytes().into(),
            string("▁a"),
            string("b"),
        ];
        let file = [b"GGUF\x03\0\0\0".to_vec(), counts, other, tokens.concat()].concat();
        assert_eq!(labels("toy.gguf", &file), " a|b");
        assert!(labels("toy.gguf", &file[..file.len() - 1]).contains("truncated"));
    }
}
