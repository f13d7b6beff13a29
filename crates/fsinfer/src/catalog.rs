//! Every learner, by name. The command, Python and the option reference are built from this list.
//!
//! ```
//! use fsinfer::symbols::Split;
//! use fsinfer::{Control, Sample, catalog};
//!
//! let sample = Sample::from_pairs(&[("ab", "x y"), ("ba", "y x")], Split::Chars, Split::Spaces);
//! let options = [("order".to_owned(), 2.into())].into_iter().collect();
//! let model = catalog::method("pair-ngram")?.learn(&options, &sample, &Control::default())?;
//! assert_eq!(model.record.options["order"], 2);
//! # Ok::<(), fsinfer::Error>(())
//! ```

use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::learn::{acceptor, pair, patterns, semidet, transducer, weighted};
use crate::sample::DataKind;
use crate::{Control, Error, Model, Result, Sample};

/// A method's options, which know how to learn.
///
/// Implement it on a flat struct with `#[serde(default, deny_unknown_fields)]`. The first
/// paragraph of its doc comment, and of each field's, is the help text. A field's
/// `#[schemars(range(min = .., max = ..))]` is enforced before learning.
pub trait Learner: Default + Serialize + DeserializeOwned + JsonSchema {
    /// The name after `--method`.
    const NAME: &'static str;
    /// The kinds of sample that it takes, the most natural first.
    const TAKES: &'static [DataKind];

    /// The algorithm. The sample is not empty and is of a kind that it [takes](Self::TAKES).
    fn fit(&self, sample: &Sample, control: &Control) -> Result<Model>;

    /// Checks the options and the sample, learns, and records in the model how.
    fn learn(&self, sample: &Sample, control: &Control) -> Result<Model> {
        let Ok(Value::Object(options)) = serde_json::to_value(self) else {
            unreachable!("options are a struct of plain values")
        };
        let method = Method::of::<Self>();
        method.check_options(&options)?;
        method.check_sample(sample)?;
        let mut model = self.fit(sample, control)?;
        model.record.method = Self::NAME.to_owned();
        model.record.options = options;
        control.record(sample, &mut model);
        Ok(model)
    }
}

/// A learner whose options arrive as names and values.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    /// The name after `--method`.
    pub name: &'static str,
    /// The kinds of sample that it takes.
    pub takes: &'static [DataKind],
    schema: fn() -> Schema,
    learn: fn(Value, &Sample, &Control) -> Result<Model>,
}

/// The values that an option takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionType {
    /// True or false.
    Flag,
    /// A whole number.
    Integer,
    /// A real number.
    Number,
    /// Text, such as a path or a command.
    Text,
    /// One of these words.
    Choice(Vec<String>),
}

/// One option of a method.
#[derive(Clone, Debug, PartialEq)]
pub struct OptionSpec {
    /// Its name, with underscores.
    pub name: String,
    /// What it does.
    pub help: String,
    /// The values that it takes.
    pub value_type: OptionType,
    /// Its value when it is left out; null if the method decides.
    pub default: Value,
    /// Its least value.
    pub min: Option<f64>,
    /// Its greatest value.
    pub max: Option<f64>,
}

impl OptionSpec {
    /// Its name on the command line.
    pub fn flag(&self) -> String {
        format!("--{}", self.name.replace('_', "-"))
    }

    /// The numbers that it takes, in words, if they are bounded.
    pub fn range(&self) -> Option<String> {
        let written = |bound: f64| {
            if bound.abs() < 1e-4 && bound != 0.0 { format!("{bound:e}") } else { bound.to_string() }
        };
        let min = written(self.min?);
        Some(self.max.map_or(format!("{min} or more"), |max| format!("{min} to {}", written(max))))
    }

    fn from_schema(name: &str, schema: &Value) -> Self {
        let mut choices = Vec::new();
        collect_choices(schema, &mut choices);
        let value_type = match schema["type"].as_str().or(schema["type"][0].as_str()) {
            _ if !choices.is_empty() => OptionType::Choice(choices),
            Some("boolean") => OptionType::Flag,
            Some("integer") => OptionType::Integer,
            Some("number") => OptionType::Number,
            _ => OptionType::Text,
        };
        Self {
            name: name.to_owned(),
            help: first_paragraph(schema),
            value_type,
            default: schema["default"].clone(),
            min: schema["minimum"].as_f64(),
            max: schema["maximum"].as_f64(),
        }
    }

    /// What the option needs, if `value` is not that.
    fn unmet(&self, value: &Value) -> Option<String> {
        let number = value.as_f64();
        let bounds = self.min.unwrap_or(f64::NEG_INFINITY)..=self.max.unwrap_or(f64::INFINITY);
        match &self.value_type {
            _ if value.is_null() && self.default.is_null() => None,
            OptionType::Flag if !value.is_boolean() => Some("true or false".into()),
            OptionType::Integer if !value.is_i64() && !value.is_u64() => Some("a whole number".into()),
            OptionType::Number if number.is_none() => Some("a number".into()),
            OptionType::Text if !value.is_string() => Some("text".into()),
            OptionType::Choice(words) if !words.iter().any(|word| value == word) => {
                Some(format!("one of {}", words.join(", ")))
            }
            _ if number.is_some_and(|number| !bounds.contains(&number)) => self.range(),
            _ => None,
        }
    }
}

fn collect_choices(schema: &Value, choices: &mut Vec<String>) {
    let listed = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]);
    choices.extend(listed.filter_map(Value::as_str).map(str::to_owned));
    for branch in ["oneOf", "anyOf"].iter().filter_map(|key| schema[key].as_array()).flatten() {
        collect_choices(branch, choices);
    }
}

fn first_paragraph(schema: &Value) -> String {
    let description = schema["description"].as_str().unwrap_or_default();
    description.split("\n\n").next().unwrap_or_default().replace('\n', " ")
}

impl Method {
    /// The catalog's entry for `L`.
    pub const fn of<L: Learner>() -> Self {
        Self {
            name: L::NAME,
            takes: L::TAKES,
            schema: || {
                let settings = schemars::generate::SchemaSettings::default();
                settings.with(|s| s.inline_subschemas = true).into_generator().into_root_schema_for::<L>()
            },
            learn: |options, sample, control| {
                let learner: L = serde_json::from_value(options)
                    .map_err(|cause| Error::Usage(format!("an option of {}: {cause}", L::NAME)))?;
                learner.learn(sample, control)
            },
        }
    }

    /// What the method does, in a sentence or two.
    pub fn summary(&self) -> String {
        first_paragraph((self.schema)().as_value())
    }

    /// Its options.
    pub fn options(&self) -> Vec<OptionSpec> {
        let schema = (self.schema)();
        let fields = schema.as_value()["properties"].as_object().into_iter().flatten();
        fields.map(|(name, field)| OptionSpec::from_schema(name, field)).collect()
    }

    /// Fails if one of `options` is not this method's, or has a value that it does not take.
    pub fn check_options(&self, options: &Map<String, Value>) -> Result<()> {
        let specs = self.options();
        for (name, value) in options {
            let Some(spec) = specs.iter().find(|spec| spec.name == *name) else {
                let known: Vec<&str> = specs.iter().map(|spec| spec.name.as_str()).collect();
                let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
                return Err(Error::Usage(format!("{} has no option {name}; it has {known}", self.name)));
            };
            if let Some(need) = spec.unmet(value) {
                return Err(Error::Usage(format!("{} must be {need}, not {value}", spec.flag())));
            }
        }
        Ok(())
    }

    fn check_sample(&self, sample: &Sample) -> Result<()> {
        if sample.is_empty() {
            return Err(Error::Data("there are no examples to learn from".into()));
        }
        let kind = sample.kind();
        if self.takes.contains(&kind) {
            return Ok(());
        }
        let others: Vec<&str> = methods().filter(|m| m.takes.contains(&kind)).map(|m| m.name).collect();
        Err(Error::Data(format!(
            "{} learns from {}, but {} holds {kind}; the methods for those are {}",
            self.name,
            self.takes[0],
            sample.sources[0].name,
            others.join(", ")
        )))
    }

    /// Learns from `sample`. Options that are left out take their defaults.
    pub fn learn(&self, options: &Map<String, Value>, sample: &Sample, control: &Control) -> Result<Model> {
        self.check_options(options)?;
        (self.learn)(Value::Object(options.clone()), sample, control)
    }
}

/// Every method.
pub fn methods() -> impl Iterator<Item = &'static Method> {
    [
        acceptor::METHODS,
        patterns::METHODS,
        transducer::METHODS,
        semidet::METHODS,
        weighted::METHODS,
        pair::METHODS,
    ]
    .into_iter()
    .flatten()
}

/// The method called `name`.
pub fn method(name: &str) -> Result<&'static Method> {
    methods().find(|method| method.name == name).ok_or_else(|| {
        let names: Vec<&str> = methods().map(|method| method.name).collect();
        Error::Usage(format!("there is no method {name:?}; the methods are {}", names.join(", ")))
    })
}
