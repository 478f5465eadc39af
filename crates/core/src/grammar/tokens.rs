//! Cutting text into words, numbers and signs.

use super::Property;

/// Words that mean something of their own, so that a tensor of such a name needs backticks.
const RESERVED: [&str; 7] = ["x", "nan", "inf", "infinity", "and", "or", "not"];
const TWO_CHARACTER_SIGNS: [&str; 7] = ["<=", ">=", "==", "!=", "&&", "||", "**"];

/// The token that `text` starts with. It is empty only at the end.
pub(super) fn first_token(text: &str) -> &str {
    let len = match text.chars().next() {
        None => 0,
        Some('`') => quoted_len(text),
        Some(_) if starts_number(text) => number_len(text),
        Some(c) if starts_word(c) => word_len(text),
        Some(_) if TWO_CHARACTER_SIGNS.iter().any(|sign| text.starts_with(sign)) => 2,
        Some(c) => c.len_utf8(),
    };
    &text[..len]
}

pub(super) fn starts_word(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

pub(super) fn starts_number(text: &str) -> bool {
    text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit())
}

fn continues_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

fn len_while(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// A hyphen is a minus sign, except within a name such as `pos-inf`.
fn word_len(text: &str) -> usize {
    let hyphenated = &text[..len_while(text, |c| continues_word(c) || c == '-' || c == '−')];
    if hyphenated.ends_with(continues_word) && Property::named(hyphenated).is_some() {
        return hyphenated.len();
    }
    len_while(text, continues_word)
}

/// It takes in any letters that follow, so that `2x` is refused whole.
fn number_len(text: &str) -> usize {
    let len = len_while(text, continues_word);
    let (digits, rest) = text.split_at(len);
    let awaits_exponent = digits.ends_with(['e', 'E']) && !digits.contains(['x', 'X']);
    match rest.strip_prefix(['-', '+', '−']) {
        Some(exponent) if awaits_exponent => {
            text.len() - exponent.len() + len_while(exponent, continues_word)
        }
        _ => len,
    }
}

/// Up to the closing backtick, or else to the end. Two backticks in a row stand for one.
fn quoted_len(text: &str) -> usize {
    let mut len = 0;
    while text[len..].starts_with('`') {
        let Some(inside) = text[len + 1..].find('`') else { return text.len() };
        len += inside + 2;
    }
    len
}

/// The name in a token that starts with a backtick, if the token is closed.
pub(super) fn unquoted(token: &str) -> Option<String> {
    let is_closed = token.matches('`').count().is_multiple_of(2);
    is_closed.then(|| token[1..token.len() - 1].replace("``", "`"))
}

/// A tensor's name as an expression must spell it: in backticks if it needs them.
pub fn quoted_name(name: &str) -> String {
    let is_plain = name.starts_with(starts_word)
        && name.chars().all(continues_word)
        && !RESERVED.contains(&name.to_lowercase().as_str())
        && ![".nan", ".inf"].iter().any(|constant| name.to_lowercase().ends_with(constant))
        && Property::named(name).is_none();
    if is_plain { name.into() } else { format!("`{}`", name.replace('`', "``")) }
}
