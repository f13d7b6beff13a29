//! Symbols within labels. Whatever would be taken for syntax is written as a character entity,
//! which Graphviz draws as the character.

use std::fmt::Write;

/// The empty string.
pub(super) const EMPTY: &str = "ε";
const ENTITIES: [(&str, char); 5] = [("quot", '"'), ("amp", '&'), ("lt", '<'), ("gt", '>'), ("epsilon", 'ε')];

/// `name` as it stands between quotes, in a place where the `special` characters have a meaning.
pub(super) fn escape(name: &str, special: &str) -> String {
    let mut text = String::with_capacity(name.len());
    for (at, letter) in name.char_indices() {
        let is_outermost = at == 0 || at + letter.len_utf8() == name.len();
        let misleads = match letter {
            '"' => true,
            '&' => name[at + 1..]
                .trim_start_matches(|c: char| c == '#' || c.is_ascii_alphanumeric())
                .starts_with(';'),
            // AALpy strips braces from around a label.
            '{' => at == 0,
            'ε' => name == EMPTY,
            _ => letter.is_control() || letter.is_whitespace() && is_outermost,
        };
        match letter {
            '\\' => text.push_str(r"\\"),
            _ if misleads || special.contains(letter) => _ = write!(text, "&#{};", u32::from(letter)),
            _ => text.push(letter),
        }
    }
    text
}

/// The lines of a quoted label, with its backslash escapes turned into text or entities.
pub(super) fn lines(quoted: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    let mut letters = quoted.chars();
    while let Some(letter) = letters.next() {
        match (letter, (letter == '\\').then(|| letters.next()).flatten()) {
            ('\n', _) | (_, Some('n' | 'l')) => lines.push(std::mem::take(&mut line)),
            (_, Some('\n')) => {}
            (_, Some(escaped @ ('"' | '\\'))) => line.push(escaped),
            (_, other) => line.extend([letter].into_iter().chain(other)),
        }
    }
    lines.push(line);
    lines.retain(|line| !line.trim().is_empty());
    lines
}

/// The name that a part of a line stands for.
pub(super) fn unescape(part: &str) -> String {
    let mut pieces = part.trim().split('&');
    let mut name = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let entity = piece.split_once(';').and_then(|(entity, rest)| Some((character(entity)?, rest)));
        let (letter, rest) = entity.unwrap_or(('&', piece));
        name.push(letter);
        name.push_str(rest);
    }
    name
}

fn character(entity: &str) -> Option<char> {
    match entity.strip_prefix('#') {
        Some(number) => char::from_u32(match number.strip_prefix('x') {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => number.parse().ok()?,
        }),
        None => ENTITIES.iter().find(|(name, _)| *name == entity).map(|&(_, letter)| letter),
    }
}

/// As [`unescape`], for a part that may stand for the empty string.
pub(super) fn symbol(part: &str) -> Option<String> {
    (!matches!(part.trim(), "" | EMPTY | "&epsilon;")).then(|| unescape(part))
}

/// The lines of an HTML label, without their tags.
pub(super) fn html_lines(html: &str) -> Vec<String> {
    let mut lines = vec![String::new()];
    for (index, piece) in html.split('<').enumerate() {
        let (tag, text) = if index == 0 { ("", piece) } else { piece.split_once('>').unwrap_or(("", piece)) };
        if tag.get(..2).is_some_and(|name| name.eq_ignore_ascii_case("br")) {
            lines.push(String::new());
        }
        let last = lines.len() - 1;
        lines[last].push_str(text);
    }
    lines
}
