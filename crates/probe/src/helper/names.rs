//! Naming tensors after the text of a macro's arguments.

/// At the commas that lie outside brackets and quotes.
pub(super) fn split_arguments(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let mut is_quoted = false;
    let separates = |c: char| {
        match c {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' if !is_quoted => depth += 1,
            ')' | ']' | '}' if !is_quoted => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0 && !is_quoted
    };
    text.split(separates).map(|argument| argument.trim().trim_start_matches('&')).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_outermost_commas_separate() {
        let text = r#"&q, TT_NAMED("a, (b", k), m.block(0, 1)[2]"#;
        assert_eq!(
            super::split_arguments(text),
            ["q", r#"TT_NAMED("a, (b", k)"#, "m.block(0, 1)[2]"]
        );
    }
}
