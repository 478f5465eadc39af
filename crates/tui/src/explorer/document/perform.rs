use super::PARTS;
use super::action::DocumentAction;
use super::expressions::spell_out;
use crate::explorer::choice::{optional, pick};
use crate::explorer::context::Context;
use crate::explorer::effect::{Effect, Performed};
use crate::explorer::labels;
use crate::lens::Lens;

pub fn perform(action: DocumentAction, argument: Option<&str>, cx: &Context<'_>) -> Performed {
    let typed = argument.unwrap_or_default();
    let lens = cx.document.lens().clone();
    let effect = match action {
        DocumentAction::Dtype => Effect::SetLens(Lens { dtype: optional(typed)?, ..lens }),
        DocumentAction::Shape => {
            Effect::SetLens(Lens { shape: optional(typed)?, slice: None, ..lens })
        }
        DocumentAction::Slice => Effect::SetLens(Lens { slice: optional(typed)?, ..lens }),
        DocumentAction::Missing => Effect::SetLens(Lens { missing: optional(typed)?, ..lens }),
        DocumentAction::Labels => return labels::perform::perform(typed, cx),
        DocumentAction::Stack if cx.comparing.has_reference() => {
            return Err("to stack both sides of a comparison, open them with --stack".into());
        }
        DocumentAction::Stack if cx.document.can_stack() || cx.document.is_stacked() => {
            Effect::ToggleStacked
        }
        DocumentAction::Stack => {
            return Err("no two tensors here differ only in a step's number".into());
        }
        DocumentAction::Compute if typed.is_empty() => {
            let expression = cx.document.selected_expression();
            Effect::RemoveExpression(
                expression.ok_or("type an expression, such as softmax(x, -1)")?.clone(),
            )
        }
        DocumentAction::Compute => {
            let selected = cx.document.selected_item().ok_or("there is no tensor")?;
            spell_out(typed, cx.document.stored(), selected, &lens)
                .map_or_else(|mistake| Effect::Refuse(typed.into(), mistake), Effect::AddExpression)
        }
        DocumentAction::Part => {
            let part_dtype = cx.document.numbers().and_then(|values| values.dtype().complex_part());
            if lens.part.is_none() && part_dtype.is_none() {
                return Err("this tensor is not complex".into());
            }
            Effect::SetLens(Lens { part: pick(&PARTS, lens.part, typed)?.0, ..lens })
        }
        DocumentAction::SelectByName => match argument {
            Some(name) => Effect::SelectTensor(position_of(name, cx)?),
            None => Effect::BeginCommand(action.into(), ""),
        },
    };
    Ok(vec![effect])
}

/// Of the tensor with this name, or else of the first whose name holds it.
fn position_of(name: &str, cx: &Context<'_>) -> Result<usize, String> {
    let names = || cx.document.items().iter().map(|item| item.entry.name());
    let holds_it = |known: &str| known.to_lowercase().contains(&name.to_lowercase());
    let position = names().position(|known| known == name).or_else(|| names().position(holds_it));
    position.ok_or_else(|| format!("no tensor is named {name:?}"))
}
