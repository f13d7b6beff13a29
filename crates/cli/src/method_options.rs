//! The options of `learn` that come from the catalog.

use std::ffi::OsString;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Arg, ArgMatches, Command};
use fsinfer::catalog::{self, Method, OptionSpec, OptionType};
use fsinfer::{Error, Result};
use serde_json::{Map, Value};

/// Keeps the ids of these options apart from those of the command's own.
const PREFIX: &str = "method:";

/// Adds `--method` and every method's options to `learn`. Help shows those of the method that
/// `words` name. Other verbs skip this work.
pub fn add_to(command: Command, words: &[OsString]) -> Command {
    if !words.iter().any(|word| word == "learn" || word == "completions") {
        return command;
    }
    let names = |method: &Method| {
        words.windows(2).any(|pair| (pair[0] == "--method" || pair[0] == "-m") && pair[1] == method.name)
            || words.iter().any(|word| *word == *format!("--method={}", method.name))
    };
    let named = catalog::methods().find(|method| names(method));
    command.mut_subcommand("learn", |mut learn| {
        let choices = catalog::methods().map(|method| PossibleValue::new(method.name).help(method.summary()));
        learn = learn.mut_arg("method", |arg| {
            arg.value_parser(PossibleValuesParser::new(choices)).hide_possible_values(named.is_some())
        });
        for method in named.into_iter().chain(catalog::methods()) {
            for spec in method.options() {
                if !learn.get_arguments().any(|arg| arg.get_long() == Some(&spec.flag()[2..])) {
                    let shown = named.is_some_and(|named| named.name == method.name);
                    learn = learn.arg(
                        argument(&spec).help_heading(format!("Options of {}", method.name)).hide(!shown),
                    );
                }
            }
        }
        learn
    })
}

fn argument(spec: &OptionSpec) -> Arg {
    let default = match &spec.default {
        Value::Null | Value::Bool(false) => String::new(),
        Value::String(text) => format!(" [default: {text}]"),
        value => format!(" [default: {value}]"),
    };
    let arg = Arg::new(format!("{PREFIX}{}", spec.name))
        .long(spec.flag()[2..].to_owned())
        .help(format!("{}{default}", spec.help.trim_end_matches('.')));
    match &spec.value_type {
        OptionType::Flag => {
            arg.num_args(0..=1).require_equals(true).default_missing_value("true").value_name("false")
        }
        OptionType::Integer => arg.value_name("N").allow_negative_numbers(true),
        OptionType::Number => arg.value_name("X").allow_negative_numbers(true),
        OptionType::Text => arg.value_name("TEXT"),
        OptionType::Choice(words) => arg.value_name(words.join("|")),
    }
}

/// The options that were given to `learn`, checked against `method`.
pub fn given(matches: &ArgMatches, method: Option<&Method>) -> Result<Map<String, Value>> {
    let specs = method.map(Method::options).unwrap_or_default();
    let mut options = Map::new();
    for id in matches.ids().map(clap::Id::as_str) {
        let Some(name) = id.strip_prefix(PREFIX) else { continue };
        let text = matches.get_one::<String>(id).expect("a listed option has a value");
        let Some(spec) = specs.iter().find(|spec| spec.name == name) else {
            let owners =
                catalog::methods().filter(|method| method.options().iter().any(|spec| spec.name == name));
            let owners = owners.map(|method| method.name).collect::<Vec<_>>().join(", ");
            return Err(Error::Usage(format!(
                "--{} needs --method with one of: {owners}",
                name.replace('_', "-")
            )));
        };
        let parsed = match spec.value_type {
            OptionType::Flag => text.parse::<bool>().ok().map(Value::from),
            OptionType::Integer => text.parse::<i64>().ok().map(Value::from),
            OptionType::Number => text.parse::<f64>().ok().filter(|value| value.is_finite()).map(Value::from),
            OptionType::Text | OptionType::Choice(_) => None,
        };
        options.insert(name.to_owned(), parsed.unwrap_or_else(|| text.as_str().into()));
    }
    method.map_or(Ok(()), |method| method.check_options(&options))?;
    Ok(options)
}
