//! The DOT language, as far as machines need it: nodes, edges, and a few of their attributes.

use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// A name or a value, without its quotes or brackets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Text<'a> {
    pub text: &'a str,
    pub is_html: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Quoted(Text<'a>),
    Arrow,
    Mark(char),
    End,
}

/// The attributes that bear on a machine.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes<'a> {
    pub label: Option<Text<'a>>,
    pub shape: &'a str,
    pub style: &'a str,
    pub peripheries: &'a str,
}

pub(super) struct Node<'a> {
    pub id: &'a str,
    pub attributes: Attributes<'a>,
}

pub(super) struct Edge<'a> {
    /// Indices of nodes.
    pub ends: [usize; 2],
    pub attributes: Attributes<'a>,
    pub line: usize,
}

#[derive(Default)]
pub(super) struct Digraph<'a> {
    pub attributes: FxHashMap<&'a str, &'a str>,
    /// In order of first mention.
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
}

/// Whether `text` opens as a DOT file does.
pub(in crate::graph) fn is_dot(text: &str) -> bool {
    let first = Lexer { rest: text, line: 1 }.next();
    first.is_ok_and(|token| ["digraph", "strict", "graph"].iter().any(|word| token.is(word)))
}

pub(super) fn parse<'a>(text: &'a str, name: &str) -> Result<Digraph<'a>> {
    let mut parser = Parser {
        lexer: Lexer { rest: text, line: 1 },
        token: Token::End,
        indices: FxHashMap::default(),
        graph: Digraph::default(),
    };
    parser.file().map_err(|cause| Error::at(name, parser.lexer.line, cause))?;
    Ok(parser.graph)
}

impl Token<'_> {
    fn is(self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword))
    }
}

struct Lexer<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Lexer<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    fn skip_comments(&mut self) -> Result<(), String> {
        loop {
            self.take(self.rest.len() - self.rest.trim_ascii_start().len());
            let length = match self.rest.as_bytes() {
                [b'#', ..] | [b'/', b'/', ..] => self.rest.find('\n').unwrap_or(self.rest.len()),
                [b'/', b'*', ..] => self.rest.find("*/").ok_or("this comment never ends; add */")? + 2,
                _ => return Ok(()),
            };
            self.take(length);
        }
    }

    fn next(&mut self) -> Result<Token<'a>, String> {
        self.skip_comments()?;
        let in_word =
            |letter: char| letter.is_ascii_alphanumeric() || "_.".contains(letter) || !letter.is_ascii();
        Ok(match self.rest.as_bytes() {
            [] => Token::End,
            [b'-', b'>', ..] => (self.take(2), Token::Arrow).1,
            [b'"', ..] => {
                let mut escaped = true;
                self.enclosed("this quote is never closed", |byte| {
                    let closes = byte == b'"' && !escaped;
                    escaped = byte == b'\\' && !escaped;
                    closes
                })?
            }
            [b'<', ..] => {
                let mut depth = 0;
                self.enclosed("this < is never closed", |byte| {
                    depth += isize::from(byte == b'<') - isize::from(byte == b'>');
                    depth == 0
                })?
            }
            [b'-', b'0'..=b'9' | b'.', ..] => {
                Token::Word(self.take(self.rest.len() - self.rest[1..].trim_start_matches(in_word).len()))
            }
            &[first, ..] => match self.rest.len() - self.rest.trim_start_matches(in_word).len() {
                0 => (self.take(1), Token::Mark(first.into())).1,
                length => Token::Word(self.take(length)),
            },
        })
    }

    /// The text between the first byte and the one that `closes` it.
    fn enclosed(&mut self, unclosed: &str, closes: impl FnMut(u8) -> bool) -> Result<Token<'a>, String> {
        let end = self.rest.bytes().position(closes).ok_or(unclosed)?;
        let whole = self.take(end + 1);
        Ok(Token::Quoted(Text { text: &whole[1..end], is_html: whole.starts_with('<') }))
    }
}

/// The attributes that new nodes and edges get.
#[derive(Clone, Copy, Default)]
struct Defaults<'a> {
    node: Attributes<'a>,
    edge: Attributes<'a>,
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    /// The next token.
    token: Token<'a>,
    indices: FxHashMap<&'a str, usize>,
    graph: Digraph<'a>,
}

impl<'a> Parser<'a> {
    /// Passes the next token if it is `wanted`.
    fn pass_if(&mut self, wanted: bool) -> Result<bool, String> {
        if wanted {
            self.token = self.lexer.next()?;
        }
        Ok(wanted)
    }

    fn mark(&mut self, mark: char) -> Result<bool, String> {
        self.pass_if(self.token == Token::Mark(mark))
    }

    fn keyword(&mut self, keyword: &str) -> Result<bool, String> {
        self.pass_if(self.token.is(keyword))
    }

    fn text(&mut self) -> Result<Text<'a>, String> {
        let text = match self.token {
            Token::Word(text) => Text { text, is_html: false },
            Token::Quoted(text) => text,
            Token::End => return Err("the file ends early; is a } missing?".into()),
            Token::Arrow | Token::Mark('{') => {
                return Err("write each edge with one state at either end".into());
            }
            Token::Mark(mark) => {
                return Err(format!("{mark:?} stands where a name belongs; put the name in quotes"));
            }
        };
        self.pass_if(true)?;
        Ok(text)
    }

    /// Passes the optional name and the brace that open a graph or a subgraph.
    fn opening(&mut self) -> Result<(), String> {
        self.pass_if(matches!(self.token, Token::Word(_) | Token::Quoted(_)))?;
        if self.mark('{')? { Ok(()) } else { Err("a { belongs here; put the graph's name in quotes".into()) }
    }

    fn file(&mut self) -> Result<(), String> {
        self.pass_if(true)?;
        self.keyword("strict")?;
        if !self.keyword("digraph")? {
            return Err("a machine in DOT starts with `digraph`".into());
        }
        self.opening()?;
        let mut scopes = vec![Defaults::default()];
        while let Some(defaults) = scopes.last_mut() {
            if self.mark('}')? {
                scopes.pop();
            } else if self.keyword("subgraph")? || self.token == Token::Mark('{') {
                self.opening()?;
                let inherited = *defaults;
                scopes.push(inherited);
            } else if !self.mark(';')? && !self.mark(',')? {
                self.statement(defaults)?;
            }
        }
        if self.token == Token::End {
            Ok(())
        } else {
            Err("text follows the graph; keep one machine a file".into())
        }
    }

    fn statement(&mut self, defaults: &mut Defaults<'a>) -> Result<(), String> {
        if self.keyword("node")? {
            return self.attributes(defaults.node).map(|node| defaults.node = node);
        } else if self.keyword("edge")? {
            return self.attributes(defaults.edge).map(|edge| defaults.edge = edge);
        } else if self.keyword("graph")? {
            return self.attributes(Attributes::default()).map(drop);
        }
        let line = self.lexer.line;
        let first = self.text()?.text;
        if self.mark('=')? {
            return self.text().map(|value| _ = self.graph.attributes.insert(first, value.text));
        }
        let mut path = vec![self.node(first, defaults)?];
        while self.pass_if(self.token == Token::Arrow)? {
            let id = self.text()?.text;
            path.push(self.node(id, defaults)?);
        }
        if let [node] = path[..] {
            self.graph.nodes[node].attributes = self.attributes(self.graph.nodes[node].attributes)?;
        } else {
            let attributes = self.attributes(defaults.edge)?;
            self.graph.edges.extend(path.array_windows().map(|&ends| Edge { ends, attributes, line }));
        }
        Ok(())
    }

    /// The index of the node `id`. Any port that follows is passed.
    fn node(&mut self, id: &'a str, defaults: &Defaults<'a>) -> Result<usize, String> {
        while self.mark(':')? {
            self.text()?;
        }
        Ok(*self.indices.entry(id).or_insert_with(|| {
            self.graph.nodes.push(Node { id, attributes: defaults.node });
            self.graph.nodes.len() - 1
        }))
    }

    /// `attributes`, changed by any bracketed lists that come next.
    fn attributes(&mut self, mut attributes: Attributes<'a>) -> Result<Attributes<'a>, String> {
        while self.mark('[')? {
            while !self.mark(']')? {
                let key = self.text()?.text;
                let value = if self.mark('=')? { self.text()? } else { Text::default() };
                match key {
                    "label" => attributes.label = Some(value),
                    "shape" => attributes.shape = value.text,
                    "style" => attributes.style = value.text,
                    "peripheries" => attributes.peripheries = value.text,
                    _ => {}
                }
                _ = self.mark(',')? || self.mark(';')?;
            }
        }
        Ok(attributes)
    }
}
