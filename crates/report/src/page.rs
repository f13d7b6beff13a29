//! The HTML report: one page that needs no other file.

use askama::Template;
use fsinfer::Model;
use fsinfer::evaluate::evaluate;
use fsinfer::graph::Status;
use fsinfer::sample::read::Rows;

use crate::chart::{self, Chart};
use crate::label::clipped;
use crate::mistakes::{self, Confusion};
use crate::{DrawOptions, Figure, svg, tracer};

/// The most lines of `show`, and characters a line, that a page repeats.
const DETAILS: [usize; 2] = [400, 400];

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: &'a str,
    model: &'a Model,
    /// Headline figures, each with its name.
    figures: Vec<(String, &'static str)>,
    machine: Option<Machine>,
    charts: Vec<Chart>,
    merges: Vec<String>,
    errors: Option<Errors<'a>>,
    details: Vec<String>,
}

struct Machine {
    svg: String,
    caption: Vec<String>,
    /// JSON for the script.
    data: String,
    /// An input to start with.
    example: String,
}

struct Errors<'a> {
    file: &'a str,
    wrong: usize,
    examples: usize,
    confusions: Vec<Confusion>,
}

pub(crate) fn render(model: &Model, figure: Option<&Figure>, options: &DrawOptions) -> String {
    let description = model.describe();
    let count = |name: &'static str| {
        description.fields[name].as_u64().filter(|&count| count > 0).map(|count| (grouped(count), name))
    };
    let mut figures: Vec<_> = ["states", "transitions", "examples"].into_iter().filter_map(count).collect();
    for (status, name) in [(Status::Known, "known"), (Status::Open, "open"), (Status::Unseen, "unseen")] {
        let effects = figure.iter().flat_map(|figure| figure.graph.effects());
        let count = effects.filter(|effect| effect.status == Some(status)).count();
        figures.extend((count > 0).then(|| (grouped(count as u64), name)));
    }
    if let Some(bits) = chart::history::<[f64; 2]>(&model.record, "code_lengths").last() {
        figures.extend(
            bits.map(|bits| grouped(bits.round() as u64)).into_iter().zip(["machine bits", "data bits"]),
        );
    }
    let errors = options.data.map(|data| errors(model, data, &mut figures));
    let [lines, width] = DETAILS;
    let mut details: Vec<_> = description
        .lines
        .iter()
        .take(lines)
        .map(|line| clipped(&line.replace('\t', "    "), width))
        .collect();
    details.extend((description.lines.len() > lines).then(|| "… `fsinfer show` prints the rest".to_owned()));
    let page = Page {
        title: options.title.unwrap_or(model.machine().kind()),
        model,
        figures,
        machine: figure.map(|figure| machine(model, figure, options.data)),
        charts: chart::charts(&model.record),
        merges: chart::history(&model.record, "merges"),
        errors,
        details,
    };
    page.render().expect("writing to a string succeeds") + "\n"
}

/// `number` with commas between thousands.
fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

fn machine(model: &Model, figure: &Figure, data: Option<&Rows>) -> Machine {
    let (json, is_whole) = tracer::data(figure, model.signature());
    let mut caption = figure.scene.caption();
    caption.extend(
        figure.graph.caveat.iter().map(|caveat| format!("The box follows the exported machine: {caveat}.")),
    );
    caption.extend(
        (!is_whole).then(|| {
            "The box holds only the busiest states, so `fsinfer apply` may answer otherwise.".into()
        }),
    );
    let inputs: Vec<String> = match data {
        Some(data) => data.rows.iter().take(20).map(|row| row.input.to_string()).collect(),
        None => model.samples(0).take(20).map_while(|row| row.ok()?.into_iter().next()).collect(),
    };
    let length =
        |input: &String| model.read_input(input).map_or(usize::MAX, |symbols| symbols.len().abs_diff(5));
    let example = inputs.into_iter().min_by_key(length).unwrap_or_default();
    Machine { svg: svg::machine(&figure.scene, &[]), caption, data: json, example }
}

/// Measures `model` on `data`, and adds the results to `figures`.
fn errors<'a>(model: &Model, data: &'a Rows, figures: &mut Vec<(String, &'static str)>) -> Errors<'a> {
    let evaluation = evaluate(model, data);
    let percent = |rate: f64| format!("{:.1}%", 100.0 * rate);
    figures.push((percent(evaluation.accuracy), "accuracy"));
    figures.extend(evaluation.symbol_error_rate.map(|rate| (percent(rate), "symbol errors")));
    figures.extend(evaluation.perplexity.map(|perplexity| (format!("{perplexity:.2}"), "perplexity")));
    Errors {
        file: &data.source.name,
        wrong: evaluation.mistakes.len(),
        examples: evaluation.examples,
        confusions: mistakes::commonest(&evaluation.mistakes, model.signature().output.as_ref()),
    }
}
