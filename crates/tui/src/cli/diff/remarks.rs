//! What was assumed, what was inferred, and what was not compared.

use tensor_tui_core::internal::compare::Agreement;
use tensor_tui_formats::{Entry, Order};

use super::findings::{Conclusion, Findings, Row};
use super::logits;
use crate::diff::{PairedBy, Unfit};
use crate::text::{counted, first_few, grouped};

const NAMES_LISTED: usize = 4;

pub fn all(findings: &Findings<'_>) -> Vec<String> {
    let mut remarks = on_tokens(findings);
    remarks.extend(on_judging(findings));
    remarks.extend(on_pairing(findings));
    remarks.extend(on_the_rest(findings));
    remarks
}

/// Logits after the runs have parted answer different questions, so they are left out.
fn on_tokens(findings: &Findings<'_>) -> Vec<String> {
    let mut series = logits::series(&findings.rows);
    series.truncate(findings.parting.as_ref().map_or(usize::MAX, |parting| parting.step));
    let agreements = series.iter().filter_map(|row| row.detail.logits.clone());
    let agreement = agreements.reduce(Agreement::merged).map(|agreement| {
        let more = if series.len() > 1 {
            format!(" to {}", series[series.len() - 1].result.name())
        } else {
            String::new()
        };
        format!("In {}{more}, {agreement}.", series[0].result.name())
    });
    findings.parting.iter().map(ToString::to_string).chain(agreement).collect()
}

fn on_judging(findings: &Findings<'_>) -> Vec<String> {
    let rows = &findings.rows;
    let mut remarks = Vec::new();
    let inferred = findings
        .compared()
        .find(|pair| pair.is_precision_inferred && pair.tolerance.is_none() && !pair.is_identical);
    if let Some(pair) = inferred {
        remarks.push(format!(
            "Assumed {}, because the values' low bits are all zero.",
            pair.precision
        ));
    }
    remarks.extend(match findings.order {
        _ if rows.len() == 1 || findings.conclusion() == Conclusion::Identical => None,
        Some(Order::Time) => {
            Some("The order of execution is a guess, from modification times.".into())
        }
        None => Some("The order of execution is unknown, so each tensor is judged alone.".into()),
        Some(_) => None,
    });
    if findings.conclusion() == Conclusion::Noise {
        remarks.push(
            "A bug smaller than the noise would not show; --rtol and --atol set a stricter test."
                .into(),
        );
    }
    if findings.culprit().is_some_and(|place| rows[place].detail.cause.kind == Some("rounding")) {
        remarks.push("If that precision is meant, state it with --noise.".into());
    }
    if findings.standard.valid.is_some() {
        remarks.push(format!(
            "In {} of {}, only the cells that --valid marks were compared.",
            grouped(findings.masked),
            counted(rows.len(), "pair")
        ));
    }
    remarks
}

fn on_pairing(findings: &Findings<'_>) -> Vec<String> {
    let rows = &findings.rows;
    let mut remarks = Vec::new();
    let count = |by| rows.iter().filter(|row| row.counterpart.link.paired_by == by).count();
    let [by_values, by_order] = [PairedBy::Values, PairedBy::Order].map(count);
    if findings.standard.aligns && rows.len() > 1 && by_values + by_order > 0 {
        remarks.push(format!(
            "Paired {} by their values, and {} by size and order. --all lists the pairs, and --save-map writes them.",
            counted(by_values, "tensor"),
            grouped(by_order)
        ));
    }
    let rearranged = rows.iter().filter(|row| row.counterpart.link.arrangement.is_some());
    let hows = rearranged.filter_map(|row| row.counterpart.aligned.as_deref());
    let hows = tally(hows.collect());
    for (how, count) in hows.iter().take(NAMES_LISTED) {
        remarks.push(format!("In {}, the reference was {how}.", counted(*count, "pair")));
    }
    if hows.len() > NAMES_LISTED {
        let others = hows[NAMES_LISTED..].iter().map(|(_, count)| count).sum();
        remarks
            .push(format!("In {}, it was laid out in other ways.", counted(others, "more pair")));
    }
    let notes = rows.iter().flat_map(|row| row.counterpart.notes.iter().copied());
    for (note, count) in tally(notes.collect()) {
        remarks.push(format!("In {}, {note}.", counted(count, "pair")));
    }
    remarks
}

/// Each text and how often it occurs, the commonest first.
fn tally(mut texts: Vec<&str>) -> Vec<(&str, usize)> {
    texts.sort_unstable();
    let mut counts: Vec<_> =
        texts.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}

fn on_the_rest(findings: &Findings<'_>) -> Vec<String> {
    let rows = &findings.rows;
    let is_unequal =
        |row: &&Row<'_>| rows.len() > 1 && matches!(row.outcome, Err(Unfit::Shapes(_)));
    let unequal: Vec<_> = rows.iter().filter(is_unequal).map(|row| row.result.name()).collect();
    let lists = [
        ("Unequal shapes", &unequal),
        ("Only in the reference", &findings.only_ref),
        ("Only in the result", &findings.only_got),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let mut remarks: Vec<_> =
        lists.map(|(label, names)| format!("{label}: {}", some(names))).collect();
    let before_culprit = findings.culprit().map(|culprit| unpaired_before(findings, culprit));
    remarks.extend(match before_culprit.as_deref() {
        None | Some([]) => None,
        Some([name]) => Some(format!(
            "{name} comes just before the divergence and has no partner, so the fault may lie there."
        )),
        Some(names) => Some(format!(
            "Just before the divergence these have no partner, so the fault may lie there: {}",
            some(names)
        )),
    });
    let at_end = findings.unpaired_at_end();
    if findings.culprit().is_none() && !at_end.is_empty() {
        remarks.push(format!("Nothing checks the end of the result's run: {}", some(at_end)));
    }
    if findings.could_align {
        remarks.push(String::from(if remarks.is_empty() {
            "Their sizes are equal: --align finds the layout in which they agree."
        } else {
            "Some of these have equal sizes: --align pairs and reshapes them by their values."
        }));
    }
    remarks
}

/// The results between this row and the one before it, the nearest first.
fn unpaired_before<'a>(findings: &Findings<'a>, row: usize) -> Vec<&'a str> {
    let name = findings.rows[row].result.name();
    let earlier = findings.results.iter().rev().map(Entry::name).skip_while(|each| *each != name);
    let unpaired = earlier.skip(1).take_while(|each| findings.only_got.contains(each));
    if findings.order.is_some() { unpaired.collect() } else { Vec::new() }
}

fn some(names: &[&str]) -> String {
    first_few(names.iter(), NAMES_LISTED)
}
