use std::cmp::Reverse;
use std::io::{self, Write};

use tensor_tui_core::internal::compare::{Comparison, Precision, figure};
use tensor_tui_formats::internal::natural_key;

use super::findings::{Conclusion, Findings, Row};
use super::{layers, remarks};
use crate::cli::args::DiffCommand;
use crate::cli::output::{ALARM, FAINT, Output, PLAIN, STRONG};
use crate::diff::{PairedBy, Unfit, Verdict, excess, rank};
use crate::text::{counted, grouped};

const TABLE_ROWS: usize = 6;
const ROWS_BEFORE: usize = 3;

pub fn write(
    command: &DiffCommand,
    findings: &Findings<'_>,
    output: &Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = &findings.rows;
    let culprit = findings.culprit();
    let is_identical = findings.conclusion() == Conclusion::Identical;
    let style = if culprit.is_some() { ALARM } else { STRONG };
    writeln!(out, "{}", output.paint(style, &headline(findings)))?;
    if command.all || rows.len() > 1 && (!is_identical || rows.iter().any(is_inferred)) {
        writeln!(out)?;
        write_table(findings, command.all, output, out)?;
    }
    if command.all {
        writeln!(out)?;
        write_layers(findings, output, out)?;
    }
    if let (Some(place), false) = (culprit.or((rows.len() == 1).then_some(0)), is_identical) {
        write_detail(command, &rows[place], output, out)?;
    }
    let mut remarks = remarks::all(findings);
    if let [row] = &rows[..]
        && row.result.name() != row.reference.name()
        && !command.choice.tensors.is_empty()
    {
        let [result, reference] = [row.result.name(), row.reference.name()];
        remarks.insert(0, format!("{result} was compared with the reference's {reference}."));
    }
    for (nth, remark) in remarks.iter().enumerate() {
        writeln!(out, "{}{}", if nth == 0 { "\n" } else { "" }, output.paint(PLAIN, remark))?;
    }
    findings.unread.write(output, out)?;
    match opening_command(command, findings) {
        Some(line) if !is_identical => {
            writeln!(out, "{}  {line}", if remarks.is_empty() { "\n" } else { "" })
        }
        _ => Ok(()),
    }
}

/// Whether the pair's two names do not show that they belong together.
fn is_inferred(row: &Row<'_>) -> bool {
    !matches!(row.counterpart.link.paired_by, PairedBy::Name | PairedBy::Visit)
}

fn write_detail(
    command: &DiffCommand,
    row: &Row<'_>,
    output: &Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let lens = command.choice.lens_for_sides();
    let [got, want] = [(row.result, row.result), (row.reference, &row.counterpart.entry)].map(
        |(stored, entry)| {
            let is_raw = entry.tensor().is_ok_and(|tensor| stored.shaped_like(tensor).is_some());
            let stored = if is_raw { entry } else { stored };
            format!(
                "{} {:?}",
                stored.dtype_name(),
                lens.apply(entry).as_ref().unwrap_or(entry).shape()
            )
        },
    );
    let slice = lens.slice.map(|slice| slice.to_string()).unwrap_or_default();
    let name = output.paint(STRONG, &format!("{}{slice}", row.result.name()));
    writeln!(out, "\n{name}  {}", output.paint(PLAIN, &format!("{got}, against {want}")))?;

    let mut lines = row.detail.lines.clone();
    let after_place =
        lines.iter().take_while(|line| ["mismatches", "where"].contains(&line.0)).count();
    if let Some(cause) = &row.detail.cause.text {
        lines.insert(after_place, ("likely cause", cause.clone()));
    }
    let line = |(label, text): (&str, String)| {
        let style = if ["where", "likely cause"].contains(&label) { STRONG } else { PLAIN };
        vec![(FAINT, format!("  {label}")), (style, text)]
    };
    output.table(out, usize::MAX, &Vec::from_iter(lines.into_iter().map(line)))
}

fn coarsest<'a>(findings: &'a Findings<'_>) -> Option<&'a Comparison> {
    let key = |pair: &&Comparison| {
        (
            matches!(pair.precision, Precision::Quantised(_)),
            pair.tolerance.is_some() && pair.precision.noise() > 0.0,
            !pair.is_identical,
            pair.precision.noise().to_bits(),
        )
    };
    findings.compared().max_by_key(key)
}

fn headline(findings: &Findings<'_>) -> String {
    let rows = &findings.rows;
    let tensors = counted(findings.compared().count(), "tensor");
    let standard = coarsest(findings).map(Comparison::standard).unwrap_or_default();
    let unread = rows.iter().filter(|row| matches!(row.outcome, Err(Unfit::Unreadable(_)))).count();
    let skipped =
        rows.iter().filter(|row| matches!(row.outcome, Err(Unfit::NotNumbers(_)))).count();
    let omitted = [
        (unread, "could not be compared"),
        (skipped, "skipped"),
        (findings.unpaired(), "unpaired"),
    ]
    .into_iter()
    .filter(|pair| pair.0 > 0);
    let omitted: String =
        omitted.map(|(count, why)| format!("; {} {why}", grouped(count))).collect();
    let omitted = omitted + &findings.unread.caveat();
    let Some(place) = findings.culprit() else {
        let omitted = match findings.unpaired_at_end().len() {
            0 => omitted,
            1 => format!("{omitted}; the last result was not compared"),
            count => format!("{omitted}; the last {} results were not compared", grouped(count)),
        };
        return match findings.conclusion() {
            Conclusion::Identical => format!("identical: every value of {tensors}{omitted}"),
            Conclusion::Close => {
                format!("close: every value of {tensors} is within {standard}{omitted}")
            }
            _ => format!("noise: nothing above {standard} in {tensors}{omitted}"),
        };
    };
    let row = &rows[place];
    let name = rows[place].result.name();
    let is_other_token =
        findings.parting.as_ref().is_some_and(|parting| parting.explains.is_some());
    let how = match (&row.outcome, row.verdict) {
        _ if is_other_token => "the runs chose different tokens".into(),
        (Err(unfit), _) => unfit.to_string(),
        (Ok(pair), Verdict::Breaks(breach)) => excess(pair, &breach),
        (Ok(_), Verdict::Passes | Verdict::ShapesDiffer) => String::new(),
    };
    match findings.order {
        _ if rows.len() == 1 => format!("diverged: {how}"),
        Some(_) => format!("diverged first at {name}: {how}{omitted}"),
        None => format!(
            "diverged in {} of {}, most in {name}: {how}{omitted}",
            grouped(rows.iter().filter(|row| row.verdict.diverges()).count()),
            counted(rows.len(), "tensor")
        ),
    }
}

/// All the tensors, or those around the divergence, or else the largest errors.
fn write_table(
    findings: &Findings<'_>,
    lists_all: bool,
    output: &Output,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows = &findings.rows;
    let culprit = findings.culprit();
    let mut places: Vec<_> = (0..rows.len()).collect();
    match culprit {
        _ if lists_all && findings.order.is_none() => {
            places.sort_by_cached_key(|place| natural_key(rows[*place].result.name()));
        }
        _ if lists_all => {}
        Some(culprit) => drop(places.drain(..culprit.saturating_sub(ROWS_BEFORE))),
        None => places.sort_by_key(|place| Reverse(rank(&rows[*place].outcome, false))),
    }
    places.truncate(if lists_all { usize::MAX } else { TABLE_ROWS });
    let is_ranked =
        culprit.is_none() && !lists_all && findings.conclusion() != Conclusion::Identical;
    let shows_partners = places.iter().any(|place| is_inferred(&rows[*place]));

    let mut titles = vec![if is_ranked { "  largest errors" } else { "  tensor" }];
    titles.extend(shows_partners.then_some("reference"));
    let text_columns = titles.len();
    titles.extend(["rel L2", "median row", "max abs", "mismatches"]);
    let mut table = vec![Vec::from_iter(titles.into_iter().map(|title| (FAINT, title.into())))];
    for place in places {
        let row = &rows[place];
        let (mark, style) = if culprit == Some(place) {
            ("▸", ALARM)
        } else {
            (" ", if row.verdict.diverges() { STRONG } else { PLAIN })
        };
        let mut cells = vec![format!("{mark} {}", row.result.name())];
        if shows_partners {
            let is_guess = row.counterpart.link.paired_by == PairedBy::Order;
            cells.push(format!(
                "{}{}",
                row.reference.name(),
                if is_guess { " (by order)" } else { "" }
            ));
        }
        cells.extend(figures(row));
        table.push(cells.into_iter().map(|cell| (style, cell)).collect());
    }
    output.table(out, text_columns, &table)
}

fn figures(row: &Row<'_>) -> [String; 5] {
    let dashes = |why: &str| ["-", "-", "-", "-", why].map(String::from);
    let pair = match &row.outcome {
        Ok(pair) => pair,
        Err(Unfit::Shapes(_)) => return dashes("unequal shapes"),
        Err(_) => return dashes("not compared"),
    };
    let remark = match row.detail.has_same_bits {
        _ if pair.non_finite > 0 => format!("{} NaN or Inf", grouped(pair.non_finite)),
        Some(true) => "bit-identical".into(),
        Some(false) if pair.is_identical => "equal values".into(),
        _ => String::new(),
    };
    let largest = pair.max_abs.as_ref().map_or(0.0, |worst| worst.error);
    [
        figure(pair.rel_l2),
        figure(pair.row_rel_l2),
        figure(largest),
        grouped(pair.mismatches),
        remark,
    ]
}

fn write_layers(findings: &Findings<'_>, output: &Output, out: &mut dyn Write) -> io::Result<()> {
    let titles = ["  layer", "bit-identical", "diverged", "largest rel L2"];
    let mut table = vec![titles.map(|title| (FAINT, title.into())).to_vec()];
    for layer in layers::of(&findings.rows) {
        let cells = [
            format!("  {}", layer.name),
            format!("{} of {}", grouped(layer.identical), grouped(layer.tensors)),
            grouped(layer.diverged),
            figure(layer.max_rel_l2),
        ];
        let style = if layer.diverged > 0 { STRONG } else { PLAIN };
        table.push(cells.map(|cell| (style, cell)).into());
    }
    output.table(out, 1, &table)
}

fn opening_command(command: &DiffCommand, findings: &Findings<'_>) -> Option<String> {
    let DiffCommand { reference, result, choice, .. } = command;
    let mut opened = choice.opened_in_view(std::slice::from_ref(result));
    opened.flags.insert(0, ("--against", reference.display().to_string()));
    opened.flags.extend(findings.standard.flags());
    // The explorer goes to the divergence by itself, but only once it has compared what lies before.
    let row = findings.culprit().map(|place| &findings.rows[place]);
    let commands = Vec::from_iter(
        row.filter(|_| findings.rows.len() > 1).map(|row| format!("tensor {}", row.result.name())),
    );
    let index = row.and_then(|row| row.outcome.as_ref().ok()?.worst_index().cloned());
    opened.command(&commands, &index.unwrap_or_default()).ok()
}
