//! The tensors that the user has computed from the others.
//!
//! Each is kept as an expression in names alone, with any `x` spelt out. That text is its name in
//! the list, and all that a reload, a later stop or a copied command needs.

use tensor_tui_core::internal::{ComplexPart, quoted_name};
use tensor_tui_core::{Expression, Mistake};
use tensor_tui_formats::{Entry, Unreadable};

use super::contents::Item;
use crate::computed::Computation;
use crate::lens::Lens;

/// One that does not fit these tensors is listed with the reason, since it may fit later ones.
pub fn item_of(expression: &Expression, stored: &[Item], lens: &Lens) -> Item {
    let entries = stored.iter().map(|item| &item.entry);
    let computed = Computation::new(expression, entries, lens.missing.as_ref());
    let entry =
        computed.and_then(|computation| computation.result(None)).unwrap_or_else(|mistake| {
            Entry::unreadable(expression.to_string(), Unreadable::NotNumbers(mistake.to_string()))
        });
    Item { expression: Some(expression.clone()), ..entry.into() }
}

/// What was typed, in names alone. `x` is the selected item as the lens shows it.
pub fn spell_out(
    typed: &str,
    stored: &[Item],
    selected: &Item,
    lens: &Lens,
) -> Result<Expression, Mistake> {
    let expression = Expression::parse(typed)?;
    let entries = stored.iter().map(|item| &item.entry);
    let computation = Computation::new(&expression, entries, lens.missing.as_ref())?;
    let whole = |message: String| Mistake::new(0..typed.len(), message);
    if !expression.uses_selected() {
        return computation.result(None).map(|_| expression.clone());
    }
    let x = lens.apply(&selected.entry).map_err(|error| whole(error.to_string()))?;
    x.tensor().map_err(|why| whole(format!("x cannot be read: {why}")))?;
    // Tried as typed, so that a mistake has its place in that text.
    computation.result(Some(&x))?;
    let text = expression.with_selected(&operand(selected, lens));
    Expression::parse(text.trim()).map_err(|mistake| whole(mistake.to_string()))
}

fn operand(item: &Item, lens: &Lens) -> String {
    let mut text = item
        .expression
        .as_ref()
        .map_or_else(|| quoted_name(item.entry.name()), Expression::as_operand);
    if let Some(dtype) = lens.dtype {
        let flat = if lens.shape.is_some() { format!("reshape({text}, -1)") } else { text };
        text = format!("view({flat}, {})", quoted_name(&dtype.to_string()));
    }
    if let Some(shape) = &lens.shape {
        text = format!("reshape({text}, {})", shape.to_string().trim_matches(['[', ']']));
    }
    if let Some(slice) = &lens.slice {
        text += &slice.to_string();
    }
    let without_part = Lens { part: None, ..lens.clone() }.apply(&item.entry);
    let is_complex = without_part.is_ok_and(|entry| {
        entry.tensor().is_ok_and(|tensor| tensor.dtype().complex_part().is_some())
    });
    match lens.part {
        Some(ComplexPart::Real) if is_complex => format!("real({text})"),
        Some(ComplexPart::Imaginary) if is_complex => format!("imag({text})"),
        Some(ComplexPart::Magnitude) if is_complex => format!("abs({text})"),
        Some(ComplexPart::Phase) if is_complex => format!("angle({text})"),
        _ => text,
    }
}
