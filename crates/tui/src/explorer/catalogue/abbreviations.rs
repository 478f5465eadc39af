//! Shortening names where they say least: in the words that many of them share.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use crate::text::clip_middle;

/// A first word that this share of the names have may be left out. `encoder` beside `decoder` may not.
const DISPENSABLE_FROM_PERCENT: usize = 75;

#[derive(Default)]
pub struct Abbreviations {
    /// For each word, how often it occurs, and the bytes of the shortest start that no other has.
    words: BTreeMap<String, (usize, usize)>,
    name_count: usize,
}

/// A part of a name, and whether it is abbreviated.
pub type Part = (String, bool);

impl Abbreviations {
    pub fn of<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let name_count = names.len();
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
        Self { words: sorted.iter().enumerate().map(entry).collect(), name_count }
    }

    /// The commonest words go first, and only as many as must. Numbers are never shortened.
    pub fn fit(&self, name: &str, width: usize) -> Vec<Part> {
        let whole: Vec<_> = runs(name).collect();
        let mut parts = whole.clone();
        let fits = |parts: &[&str]| parts.iter().map(|part| part.width()).sum::<usize>() <= width;
        let known =
            whole.iter().enumerate().filter_map(|(nth, run)| Some((nth, *self.words.get(*run)?)));
        let mut known: Vec<_> = known.collect();
        known.sort_by_key(|(_, (count, _))| Reverse(*count));
        for (step, &(nth, (_, least))) in known.iter().enumerate() {
            let is_rarest = step + 1 == known.len();
            // The rarest word says the most, so the start of the name goes before it does.
            if is_rarest && !fits(&parts) {
                let start = self.dispensable_runs(&whole).min(nth);
                for (place, part) in parts[..start].iter_mut().enumerate() {
                    *part = if place == 0 { "…" } else { "" };
                }
            }
            for len in
                (least..whole[nth].len()).rev().filter(|len| whole[nth].is_char_boundary(*len))
            {
                if !fits(&parts) {
                    parts[nth] = &whole[nth][..if is_rarest { len } else { least }];
                }
            }
        }
        if !fits(&parts) {
            return vec![(clip_middle(&parts.concat(), width), false)];
        }
        parts.into_iter().zip(whole).map(|(part, whole)| (part.into(), part != whole)).collect()
    }

    /// How many runs at the start of a name tell it from hardly any other.
    fn dispensable_runs(&self, runs: &[&str]) -> usize {
        let is_dispensable = |run: &&&str| match self.words.get(**run) {
            Some((count, _)) => 100 * count >= DISPENSABLE_FROM_PERCENT * self.name_count,
            None => !run.contains(char::is_alphanumeric),
        };
        runs.iter().take_while(is_dispensable).count()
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
        assert_eq!(fit(names[2], 12), "….13.key.w");
        assert_eq!(
            names.map(|name| fit(name, 16)),
            ["m.la.12.q.weight", "m.la.12.q.bias", "m.la.13.key.w", "model.logits"]
        );
    }
}
