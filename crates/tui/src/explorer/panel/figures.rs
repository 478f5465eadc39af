//! The figures of the panel, whether it shows them as a card or folded into a line.

use ratatui::text::Span;
use tensor_tui_core::internal::compare::{Comparison, Worst, figure, float_steps};
use tensor_tui_core::{Scalar, Stats};

use crate::colour::Class;
use crate::explorer::context::Context;
use crate::text::{brief, digits_to_tell_apart, grouped, percent};

/// A label and a value.
pub type Figure = (&'static str, Span<'static>);

/// The counts that are not zero.
pub fn counts(stats: &Stats, cx: &Context<'_>) -> Vec<Figure> {
    let counts = [
        ("NaN", stats.nan, Class::Nan),
        ("+Inf", stats.pos_inf, Class::PosInf),
        ("-Inf", stats.neg_inf, Class::NegInf),
        ("no data", stats.missing, Class::Plain),
        ("masked, left out", cx.measures.masked(), Class::Plain),
    ];
    let present = counts.into_iter().filter(|(_, count, _)| *count > 0);
    present
        .map(|(label, count, class)| (label, Span::styled(grouped(count), cx.theme.ink(class))))
        .collect()
}

pub fn zeros(stats: &Stats) -> Option<Figure> {
    let text = format!("{} ({})", grouped(stats.zero), percent(stats.zero, stats.scanned));
    (stats.zero > 0).then(|| ("zeros", text.into()))
}

/// With `digits` significant digits, or more where the ends need them, in at most `room` columns each.
pub fn measures(stats: &Stats, digits: usize, room: usize) -> Vec<Figure> {
    let [min, max] = [&stats.min, &stats.max].map(|end| end.as_ref().map(|end| &end.value));
    let enough = min.zip(max).map_or(digits, |(min, max)| digits_to_tell_apart(min, max, digits));
    let text = |value: &Scalar, enough: usize| {
        let mut texts = [enough, digits, 3].into_iter().map(|digits| brief(value, digits));
        Span::raw(texts.find(|text| text.len() <= room).unwrap_or("…".into()))
    };
    let std = stats.std.map(Scalar::from);
    let all = [
        ("min", min, enough),
        ("max", max, enough),
        ("mean", stats.mean.as_ref(), enough),
        ("std", std.as_ref(), digits),
    ];
    all.into_iter()
        .filter_map(|(label, value, enough)| Some((label, text(value?, enough))))
        .collect()
}

/// How far the result is from its reference, the most telling first.
pub fn errors(pair: &Comparison) -> Vec<Figure> {
    let worst = |worst: &Option<Worst>, text: fn(f64) -> String| {
        worst.as_ref().map(|worst| text(worst.error))
    };
    let assumed = if pair.is_precision_inferred { "assumed" } else { "precision" };
    let lines = [
        ("NaN or Inf", (pair.non_finite > 0).then(|| grouped(pair.non_finite))),
        ("relative error", Some(figure(pair.rel_l2))),
        ("median row", Some(figure(pair.row_rel_l2))),
        ("largest gap", worst(&pair.max_abs, figure)),
        ("relative gap", worst(&pair.max_rel, figure)),
        ("float steps", worst(&pair.max_ulp, float_steps)),
        ("cosine", pair.cosine_text()),
        (assumed, Some(pair.precision.to_string())),
    ];
    lines.into_iter().filter_map(|(label, text)| Some((label, text?.into()))).collect()
}
