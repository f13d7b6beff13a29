//! What `show` says of a model.

use serde_json::{Map, Value, json};

use super::Record;
use crate::machine::Description;
use crate::sample::Classes;
use crate::sample::read::counted;
use crate::symbols::Spelling;
use crate::{Error, Model, Result};

impl Model {
    /// The model's kind and size, and what its learner found.
    pub fn summary(&self) -> Vec<String> {
        let (size, record) = (self.machine.size(), &self.record);
        let states =
            record.facts.get("states").and_then(Value::as_u64).map_or(size.states, |states| states as usize);
        let (states, transitions) = (counted(states, "state"), counted(size.transitions, "transition"));
        let mut lines = record.notes.clone();
        if record.stopped_early {
            lines.push(
                "stopped early, so this is the best model found by then, and another run may differ".into(),
            );
        }
        lines.push(match self.machine.kind() {
            kind if kind == record.method || record.method.is_empty() => {
                format!("{kind}: {states}, {transitions}")
            }
            kind => format!("{kind} by {}: {states}, {transitions}", record.method),
        });
        lines
    }

    /// All that `fsinfer show` prints.
    pub fn describe(&self) -> Description {
        let Record { method, options, seed, examples, stopped_early, notes, facts, .. } = &self.record;
        let (size, signature) = (self.machine.size(), &self.signature);
        let mut lines = self.summary();
        lines.rotate_right(1);
        let mut fields = Map::new();
        let mut field = |name: &str, value: Value| fields.insert(name.to_owned(), value);
        field("kind", json!(self.machine.kind()));
        field("method", json!(method));
        field("states", json!(size.states));
        field("transitions", json!(size.transitions));
        field("options", json!(options));
        field("seed", json!(seed));
        field("examples", json!(examples));
        field("stopped_early", json!(stopped_early));
        field("notes", json!(notes));

        if *examples > 0 {
            let given = options.iter().filter(|(_, value)| !value.is_null());
            let given: String = given.map(|(name, value)| format!(", {name} {value}")).collect();
            lines.push(format!("learned from {} with seed {seed}{given}", counted(*examples, "example")));
        }
        let sides = [
            ("inputs", Some(&signature.input)),
            ("outputs", signature.output.as_ref()),
            ("features", signature.features.as_ref()),
        ];
        for (name, spelling) in sides.into_iter().filter_map(|(name, spelling)| Some((name, spelling?))) {
            let Spelling { alphabet, split, form, .. } = spelling;
            lines.push(format!("{name} are {split} ({} distinct)", alphabet.len()));
            field(name, json!({ "separator": split.joiner(), "form": form, "symbols": alphabet }));
        }
        if let Some(Classes::Named(names)) = &signature.classes {
            lines.push(format!("classes: {}", names.names().collect::<Vec<_>>().join(", ")));
            field("classes", json!(names));
        }

        let own = self.machine.describe(signature);
        lines.extend(own.lines);
        fields.extend(own.fields.into_iter().chain(facts.clone()));
        Description { lines, fields }
    }

    /// How the model treats `input`, step by step.
    pub fn explain(&self, input: &str) -> Result<Description> {
        let input = self.read_input(input).map_err(|unknown| Error::Data(unknown.to_string()))?;
        self.machine.explain(&input, &self.signature)
    }
}
