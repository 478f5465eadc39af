//! Shortening names where they say least: in the words that many of them share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use crate::text::clip_middle;

#[derive(Default)]
pub struct Abbreviations {
    /// For each word, how often it occurs, and the bytes of the shortest start that no other has.
    words: BTreeMap<String, (usize, usize)>,
}

/// A part of a name, and whether it is abbreviated.
pub type Part = (String, bool);

impl Abbreviations {
    pub fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut counts = BTreeMap::new();
        for word in names.flat_map(runs).filter(|run| run.starts_with(char::is_alphabetic)) {
            *counts.entry(word).or_insert(0) += 1;
        }
        let sorted: Vec<_> = counts.into_iter().collect();
        let entry = |(nth, &(word, count)): (usize, &(&str, usize))| {
            // Only a word's neighbours in the alphabet can share its longest shared start.
            let neighbours = [nth.wrapping_sub(1), nth + 1].map(|other| sorted.get(other));
            let is_own = |len: &usize| {
                neighbours.iter().flatten().all(|(other, _)| !other.starts_with(&word[..*len]))
            };
            let len = word.char_indices().skip(1).map(|(at, _)| at).find(is_own);
            (word.to_owned(), (count, len.unwrap_or(word.len())))
        };
        Self { words: sorted.iter().enumerate().map(entry).collect() }
    }

    /// The commonest words go first, and only as many as must. Numbers are never shortened.
    pub fn fit(&self, name: &str, width: usize) -> Vec<Part> {
        let mut parts: Vec<_> = runs(name).map(|run| (run, false)).collect();
        let known = parts
            .iter()
            .enumerate()
            .filter_map(|(nth, (run, _))| Some((nth, *self.words.get(*run)?)));
        let mut known: Vec<_> = known.collect();
        known.sort_by_key(|(_, (count, _))| Reverse(*count));
        let mut taken = name.width();
        for (nth, (_, len)) in known {
            let whole = parts[nth].0;
            if taken > width && len < whole.len() {
                taken = taken.saturating_sub(whole[len..].width());
                parts[nth] = (&whole[..len], true);
            }
        }
        if taken > width {
            let shortest: String = parts.iter().map(|(run, _)| *run).collect();
            return vec![(clip_middle(&shortest, width), false)];
        }
        parts.into_iter().map(|(run, is_short)| (run.into(), is_short)).collect()
    }
}

/// A name cut into its words, and what lies between them.
fn runs(mut name: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_word = name.chars().next()?.is_alphabetic();
        let len = name.find(|c: char| c.is_alphabetic() != is_word).unwrap_or(name.len());
        let run;
        (run, name) = name.split_at(len);
        Some(run)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_distinct_and_keep_their_numbers() {
        let names = [
            "model.layers.12.query.weight",
            "model.layers.12.query.bias",
            "model.layers.13.key.weight",
            "model.logits",
        ];
        let abbreviations = Abbreviations::of(names.into_iter());
        let fit = |name, width| {
            abbreviations.fit(name, width).into_iter().map(|part| part.0).collect::<String>()
        };
        assert_eq!(
            names.map(|name| fit(name, 16)),
            ["m.la.12.q.weight", "m.la.12.q.bias", "m.la.13.key.w", "model.logits"]
        );
    }
}
