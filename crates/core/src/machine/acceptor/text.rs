//! How the machines of this family explain themselves.

use serde_json::json;

use super::Table;
use super::counts::Event;
use crate::machine::{Description, Size};
use crate::symbols::Alphabet;
use crate::{StateId, Symbol};

/// The most states that `show` lists, and the most arcs of each.
const LISTED: usize = 40;
/// The most events that a message names as expected.
const EXPECTED: usize = 6;

pub(super) fn size(table: &Table) -> Size {
    Size { states: table.state_count(), transitions: table.arc_count() }
}

/// The name of an event in a message: a symbol, or the end of the trace.
fn event(alphabet: &Alphabet, event: Event) -> String {
    event.map_or("the end".to_owned(), |symbol| format!("{:?}", alphabet.name(symbol)))
}

/// `events` as a phrase: `"a", "b" or the end`.
fn any_of(alphabet: &Alphabet, events: &[Event]) -> String {
    let mut names: Vec<String> = events.iter().take(EXPECTED).map(|&e| event(alphabet, e)).collect();
    if events.len() > EXPECTED {
        names.push(format!("{} more", events.len() - EXPECTED));
    }
    match names.pop() {
        None => "nothing".to_owned(),
        Some(only) if names.is_empty() => only,
        Some(last) => format!("{} or {last}", names.join(", ")),
    }
}

/// Says that `found` came after `done` events, in place of one of `expected`.
pub(super) fn departure(alphabet: &Alphabet, done: usize, found: Option<&str>, expected: &[Event]) -> String {
    let expected = any_of(alphabet, expected);
    match found {
        Some(name) => format!("event {} is {name:?}; expected {expected}", done + 1),
        None if done == 0 => format!("it is empty; expected {expected}"),
        None => format!("it ends after event {done}; expected {expected}"),
    }
}

/// A line for each state, with what `state_text` and `arc_text` say of it and its arcs.
pub(super) fn listing(
    table: &Table,
    state_text: impl Fn(StateId) -> Option<String>,
    arc_text: impl Fn(StateId, usize) -> String,
) -> Description {
    let line = |state: StateId| {
        let arc = |arc| format!("{} -> {}", arc_text(state, arc), table.target(arc).0);
        let mut arcs: Vec<String> = table.span(state).take(LISTED).map(arc).collect();
        if table.span(state).len() > LISTED {
            arcs.push(format!("and {} more", table.span(state).len() - LISTED));
        }
        let about = state_text(state).map(|text| format!(" ({text})")).unwrap_or_default();
        format!("state {}{about}: {}", state.0, arcs.join(", ")).trim_end_matches([':', ' ']).to_owned()
    };
    let mut lines: Vec<String> = table.states().take(LISTED).map(line).collect();
    if table.state_count() > LISTED {
        lines.push(format!("and {} more states; `fsinfer export` writes all", table.state_count() - LISTED));
    }
    Description { lines, ..Description::default() }
}

/// A line for each arc that `input` takes, and the states that it visits as the field `path`.
pub(super) fn walk(
    table: &Table,
    input: &[Symbol],
    arc_text: impl Fn(StateId, usize) -> String,
) -> Description {
    let mut description = Description::default();
    let mut states = vec![Table::START];
    for arc in table.path(input) {
        let (source, target) = (states[states.len() - 1], table.target(arc));
        description.lines.push(format!("state {}: {} -> {}", source.0, arc_text(source, arc), target.0));
        states.push(target);
    }
    description.fields.insert("path".into(), json!(states));
    description
}
