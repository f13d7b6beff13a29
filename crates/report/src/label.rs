//! The text on states and links, and the room that it needs.

use fsinfer::Symbol;
use fsinfer::graph::{Arc, Effect, Flavour, Graph, Node, Status};
use fsinfer::symbols::Spelling;

pub(crate) const FONT_SIZE: f64 = 13.0;
pub(crate) const LINE_HEIGHT: f64 = 15.0;

/// The most characters of one name or output.
const MAX_NAME: usize = 44;
/// A list of symbols wraps after this many characters.
const WRAP: usize = 26;
const MAX_LINES: usize = 8;
/// The arcs of a weighted link come likeliest first, so fewer of them suffice.
const MAX_WEIGHTED_LINES: usize = 4;
/// The most arcs that a tooltip lists.
const MAX_LISTED: usize = 60;

/// What a piece of text is, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tone {
    Plain,
    Output(Option<Status>),
    Faint,
}

#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub text: String,
    pub tone: Tone,
}

pub(crate) type Line = Vec<Span>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Label {
    pub lines: Vec<Line>,
}

impl Span {
    pub fn new(text: impl Into<String>, tone: Tone) -> Self {
        Self { text: text.into(), tone }
    }
}

impl Label {
    /// Its width and height.
    pub fn size(&self) -> [f64; 2] {
        let widths = self.lines.iter().map(|line| line.iter().map(|span| width(&span.text)).sum());
        [widths.fold(0.0, f64::max), self.lines.len() as f64 * LINE_HEIGHT]
    }

    /// Keeps the first lines, and says how much more there was. Each line stands for some items.
    fn cut(mut lines: Vec<(Line, usize)>, most: usize) -> Self {
        if lines.len() > most {
            let hidden: usize = lines.drain(most - 1..).map(|(_, items)| items).sum();
            lines.push((vec![Span::new(format!("+{hidden} more"), Tone::Faint)], 0));
        }
        Self { lines: lines.into_iter().map(|(line, _)| line).collect() }
    }
}

/// About how wide `text` is in Helvetica.
pub(crate) fn width(text: &str) -> f64 {
    let ems = text.chars().map(|letter| match letter {
        'i' | 'j' | 'l' | 'f' | 't' | 'I' | ' ' | ',' | '.' | ':' | ';' | '/' | '|' | '\'' | '!' => 0.28,
        'r' | '(' | ')' | '-' | '"' => 0.35,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.86,
        'A'..='Z' | '&' => 0.7,
        '\u{300}'..='\u{36f}' => 0.0,
        '\u{1100}'..='\u{11ff}' | '\u{2026}' | '\u{2e80}'.. => 1.0,
        '\u{80}'.. => 0.64,
        _ => 0.56,
    });
    ems.sum::<f64>() * FONT_SIZE
}

/// `text`, at most `most` characters long, and without those that XML forbids.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    let visible = |letter: char| match letter {
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(letter)).unwrap_or(' '),
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ => letter,
    };
    let is_long = text.chars().nth(most).is_some();
    text.chars().take(most - usize::from(is_long)).map(visible).chain(is_long.then_some('…')).collect()
}

/// How the empty string is written: not as ε where a symbol looks like that, as IPA's ɛ does.
pub(crate) fn empty_string(graph: &Graph) -> &'static str {
    if graph.inputs.names().chain(graph.outputs.names()).any(|name| name.starts_with(['ε', 'ɛ'])) {
        "λ"
    } else {
        "ε"
    }
}

/// A symbol or an output, as a picture shows it.
pub(crate) fn shown(text: &str, empty: &str) -> String {
    match text.chars().next() {
        None => empty.to_owned(),
        Some(' ') if text == " " => "␣".to_owned(),
        Some('\u{300}'..='\u{36f}') => clipped(&format!("◌{text}"), MAX_NAME),
        Some(_) if text == empty => format!("‘{empty}’"),
        Some(_) => clipped(text, MAX_NAME),
    }
}

/// `value` to two significant digits.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        ..0.001 | 1e6.. => format!("{value:.0e}"),
        size => {
            let text = format!("{value:.*}", (1.0 - size.log10().floor()).max(0.0) as usize);
            if text.contains('.') {
                text.trim_end_matches('0').trim_end_matches('.').to_owned()
            } else {
                text
            }
        }
    }
}

/// Writes the labels of one graph.
pub(crate) struct Labeller<'a> {
    pub graph: &'a Graph,
    /// How outputs are joined.
    pub spelling: &'a Spelling,
    /// The [`empty_string`].
    pub empty: &'static str,
}

impl Labeller<'_> {
    fn input(&self, input: Option<Symbol>) -> String {
        shown(input.map_or("", |symbol| self.graph.inputs.name(symbol)), self.empty)
    }

    /// Whether `arc` writes just what it reads, so that its label need show no output.
    pub fn copies(&self, arc: &Arc) -> bool {
        let read = arc.input.map(|symbol| self.graph.inputs.name(symbol));
        let written = arc.effect.output.iter().map(|&symbol| self.graph.outputs.name(symbol));
        self.graph.flavour == Flavour::Transducer && written.eq(read)
    }

    /// The output and the weight of `effect`, after whatever it reads.
    fn effect(&self, effect: &Effect, writes: bool) -> Line {
        let mut line = Vec::new();
        let separator = match self.graph.flavour {
            Flavour::Mealy => Some(" / "),
            Flavour::Transducer => Some(":"),
            Flavour::Acceptor | Flavour::Moore => None,
        };
        if let Some(separator) = separator.filter(|_| writes) {
            let output =
                self.spelling.join(effect.output.iter().map(|&symbol| self.graph.outputs.name(symbol)));
            line.extend([
                Span::new(separator, Tone::Faint),
                Span::new(shown(&output, self.empty), Tone::Output(effect.status)),
            ]);
        }
        let weight = effect.weight.map(number).filter(|weight| weight != "1");
        line.extend(weight.map(|weight| Span::new(format!(" ({weight})"), Tone::Faint)));
        line
    }

    /// What a start or a stop writes and weighs. It is silent on an empty output that is beyond doubt.
    fn boundary(&self, effect: &Effect) -> Line {
        self.effect(effect, !effect.output.is_empty() || effect.status == Some(Status::Open))
    }

    fn boundaries<'e>(&self, effects: impl IntoIterator<Item = &'e Effect>) -> Label {
        let lines = effects.into_iter().map(|effect| self.boundary(effect)).filter(|line| !line.is_empty());
        Label::cut(lines.map(|line| (line, 1)).collect(), 3)
    }

    pub fn start(&self, effects: &[&Effect]) -> Label {
        self.boundaries(effects.iter().copied())
    }

    pub fn state(&self, name: &str, node: &Node) -> Label {
        let mut lines = vec![vec![Span::new(shown(name, self.empty), Tone::Plain)]];
        lines.extend(
            node.label.iter().map(|label| vec![Span::new(shown(label, self.empty), Tone::Output(None))]),
        );
        lines.extend(self.boundaries(&node.stops).lines);
        Label { lines }
    }

    /// The label of parallel `arcs`, which come heaviest first. Those with one effect share it.
    pub fn link(&self, arcs: &[&Arc]) -> Label {
        let mut groups: Vec<(&Arc, Vec<Option<Symbol>>)> = Vec::new();
        let mut beyond = 0;
        for &arc in arcs {
            let alike = |first: &Arc| {
                let [a, b] = [first, arc]
                    .map(|arc| (arc.effect.weight.map(number), arc.effect.status, self.copies(arc)));
                a == b && (a.2 || first.effect.output == arc.effect.output)
            };
            match groups.iter().position(|(first, _)| alike(first)) {
                Some(group) => groups[group].1.push(arc.input),
                None if groups.len() > MAX_LINES => beyond += 1,
                None => groups.push((arc, vec![arc.input])),
            }
        }
        let mut lines = Vec::new();
        for (first, inputs) in groups {
            let copies = self.copies(first);
            let tone = if copies && first.effect.status.is_some() {
                Tone::Output(first.effect.status)
            } else {
                Tone::Plain
            };
            for (mut line, items) in self.inputs(inputs, tone) {
                line.extend(self.effect(&first.effect, !copies));
                lines.push((line, items));
            }
        }
        lines.push((Line::new(), beyond));
        lines.pop_if(|(_, hidden)| *hidden == 0);
        Label::cut(lines, if arcs[0].effect.weight.is_some() { MAX_WEIGHTED_LINES } else { MAX_LINES })
    }

    /// Lines that list `inputs`, or the symbols that are not among them if that is much shorter.
    fn inputs(&self, mut inputs: Vec<Option<Symbol>>, tone: Tone) -> Vec<(Line, usize)> {
        inputs.sort_unstable();
        inputs.dedup();
        let names: Vec<String> = inputs.iter().map(|&input| self.input(input)).collect();
        let lines = wrapped(&names);
        if lines.len() > 1 && inputs[0].is_some() && 3 * inputs.len() > 2 * self.graph.inputs.len() {
            let others =
                self.graph.inputs.symbols().map(Some).filter(|input| inputs.binary_search(input).is_err());
            let others = wrapped(&Vec::from_iter(others.map(|input| self.input(input))));
            match &others[..] {
                [] => return vec![(vec![Span::new("any", Tone::Faint)], inputs.len())],
                [(only, _)] => {
                    return vec![(
                        vec![Span::new("all but ", Tone::Faint), Span::new(only, tone)],
                        inputs.len(),
                    )];
                }
                _ => {}
            }
        }
        lines.into_iter().map(|(text, items)| (vec![Span::new(text, tone)], items)).collect()
    }

    /// A line for each of `arcs`, for a tooltip.
    pub fn details(&self, arcs: &[&Arc]) -> String {
        let line = |arc: &&Arc| {
            let effect: String = self.effect(&arc.effect, true).into_iter().map(|span| span.text).collect();
            let count = arc.effect.count.map(|count| format!(" (used {count:.0} times)"));
            format!("{}{effect}{}", self.input(arc.input), count.unwrap_or_default())
        };
        let more = (arcs.len() > MAX_LISTED).then(|| format!("and {} more", arcs.len() - MAX_LISTED));
        arcs.iter().take(MAX_LISTED).map(line).chain(more).collect::<Vec<_>>().join("\n")
    }
}

/// `names` between commas, in short lines, each with the number that it holds.
fn wrapped(names: &[String]) -> Vec<(String, usize)> {
    let mut lines: Vec<(String, usize)> = Vec::new();
    for name in names {
        match lines.last_mut() {
            Some((line, items)) if line.chars().count() + name.chars().count() < WRAP => {
                line.extend([", ", name]);
                *items += 1;
            }
            _ => lines.push((name.clone(), 1)),
        }
    }
    lines
}
