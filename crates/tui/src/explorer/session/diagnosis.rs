//! A stop at the operation that made a NaN: its cause, its source, and the way to its operands.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use tensor_tui_probe::protocol::{Diagnosis, Operand, Stop};

use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, Performed};
use crate::explorer::plane::is_within;
use crate::explorer::widgets::{padded, row};
use crate::text::{clip_end, clip_start, printable};

const MOST_SOURCE_LINES: usize = 3;

/// The rows that it would fill.
pub fn height(diagnosis: &Diagnosis) -> u16 {
    1 + diagnosis.source.len().min(MOST_SOURCE_LINES) as u16
}

pub fn draw(cx: &Context<'_>, area: Rect, screen: &mut Buffer) {
    let Some(diagnosis) = cx.session.diagnosis().filter(|_| !area.is_empty()) else { return };
    let area = padded(area);
    let width = usize::from(area.width);
    let headline = format!("{}:", clip_end(&printable(&diagnosis.headline), width / 2));
    let headline = Span::styled(headline, cx.theme.warning());
    let cause = clip_end(&printable(&diagnosis.cause), width.saturating_sub(headline.width() + 1));
    Line::from(vec![headline, format!(" {cause}").into()]).render(row(area, 0), screen);

    let room = usize::from(area.height) - 1;
    // With too few rows for all the lines, the marked one is the last to go.
    let first = diagnosis.marked.saturating_add(1).saturating_sub(room);
    let shown: Vec<_> = diagnosis.source.iter().enumerate().skip(first).take(room).collect();
    let longest_label = shown.iter().map(|(_, (label, _))| label.chars().count()).max();
    let label_width = longest_label.unwrap_or(0).min(width / 3);
    for (nth, (position, (label, code))) in shown.into_iter().enumerate() {
        let (mark, style) = if position == diagnosis.marked {
            ("▸", Style::new())
        } else {
            (" ", cx.theme.faint())
        };
        let label = clip_start(&printable(label), label_width);
        let code = clip_end(&printable(code), width.saturating_sub(label_width + 5));
        let line = Line::from(vec![
            Span::styled(mark, cx.theme.warning()),
            Span::styled(format!(" {label:>label_width$} │ "), cx.theme.faint()),
            Span::styled(code, style),
        ]);
        line.render(row(area, nth + 1), screen);
    }
}

/// From a cell of the result to each operand's cell behind it in turn, and then back.
pub fn next_operand(stop: &Stop, cx: &Context<'_>) -> Performed {
    let diagnosis = stop.diagnosis.as_ref().ok_or("only the stop of a watch has operands")?;
    let result = diagnosis.result.ok_or("this stop does not have the operation's tensors")?;
    if *cx.document.lens() != cx.document.lens().reset() {
        return Err("this needs the whole tensor, with no slice, shape or dtype set".into());
    }
    let selected = cx.document.selected();
    let result_shape = shape_of(stop, result).ok_or("the result cannot be read")?;
    let hit = stop.hit.as_ref().filter(|hit| hit.tensor == result).map(|hit| &hit.index[..]);
    let earlier = cx.navigation.last_place_in(result);
    let cell = [(selected == result).then(|| cx.view.cursor()), earlier, hit]
        .into_iter()
        .flatten()
        .find(|cell| is_within(cell, result_shape))
        .map_or_else(|| vec![0; result_shape.len()], <[usize]>::to_vec);

    let operands = &diagnosis.operands;
    let next = match operands.iter().position(|operand| operand.tensor == selected) {
        Some(present) => operands.get(present + 1),
        None if selected == result => Some(operands.first().ok_or("it has no tensor operand")?),
        None => None,
    };
    let (tensor, index) = match next {
        Some(operand) => (operand.tensor, cell_behind(operand, &cell)),
        None => (result, cell.clone()),
    };
    if !shape_of(stop, tensor).is_some_and(|shape| is_within(&index, shape)) {
        return Err("that tensor has no such cell".into());
    }
    let mut effects = vec![Effect::LeapToTensor(tensor, Some(index.clone()))];
    if let Some(operand) = next {
        let name = &stop.tensors[tensor].name;
        let cells = cells_text(operand, &index, shape_of(stop, tensor).unwrap_or_default());
        effects.push(Effect::notify(format!("{name}[{cells}] went into the result's {cell:?}")));
    }
    Ok(effects)
}

fn shape_of(stop: &Stop, tensor: usize) -> Option<&[usize]> {
    Some(stop.tensors.get(tensor)?.values.as_ref()?.layout.shape())
}

fn cell_behind(operand: &Operand, result_cell: &[usize]) -> Vec<usize> {
    let along = |(axis, blamed): (&Option<usize>, &usize)| {
        *axis.and_then(|axis| result_cell.get(axis)).unwrap_or(blamed)
    };
    operand.axes.iter().zip(&operand.index).map(along).collect()
}

/// As a slice, such as `1, 3, :`.
fn cells_text(operand: &Operand, index: &[usize], shape: &[usize]) -> String {
    let term = |axis: usize| match operand.axes[axis] {
        None if shape[axis] > 1 => ":".to_string(),
        _ => index[axis].to_string(),
    };
    (0..index.len()).map(term).collect::<Vec<_>>().join(", ")
}
