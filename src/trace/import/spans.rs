//! OpenTelemetry GenAI spans, as OTLP JSON. A run is the spans of one trace id, which may come in any order.

use std::collections::{HashMap, VecDeque};

use serde_json::{Map, Value};

use super::chat::{self, Calls};
use super::{Imported, Outcomes};
use crate::run::{Role, Turn};
use crate::trace::{Call, Line, Outcome, Place, Timestamp, Trace};

/// No span says that it is the last of its trace, so a run is closed once this many later ones have begun.
const MAX_OPEN: usize = 10_000;

pub(super) fn is_export(line: &Value) -> bool {
    line.get("resourceSpans").is_some() || line.get("traceId").is_some() && line.get("spanId").is_some()
}

#[derive(Default)]
pub(super) struct Spans {
    open: HashMap<String, Run>,
    oldest_first: VecDeque<String>,
}

/// Times are Unix nanoseconds.
#[derive(Default)]
struct Run {
    place: Place,
    is_gen_ai: bool,
    session: Option<String>,
    outcome: Outcome,
    period: Option<(u64, u64)>,
    /// The last user message of each span, by its position in the conversation, and when it was first sent.
    prompts: HashMap<(usize, String), u64>,
    /// From `execute_tool` spans: when each began, its call id, and the call.
    executed: Vec<(u64, String, Call)>,
    /// From the fullest conversation that a span holds.
    spoken: Calls,
}

impl Spans {
    pub fn add(&mut self, export: &Value, line: &Line, outcomes: &mut Outcomes) -> Result<Vec<Imported>, String> {
        let scopes = items(&export["resourceSpans"]).flat_map(|resource| items(&resource["scopeSpans"]));
        let lone = Some(export).filter(|_| export.get("traceId").is_some());
        for span in scopes.flat_map(|scope| items(&scope["spans"])).chain(lone) {
            let id = span["traceId"].as_str().ok_or("a span has no `traceId`")?.to_lowercase();
            let run = self.open.entry(id.clone()).or_insert_with(|| {
                self.oldest_first.push_back(id);
                Run { place: line.place(), ..Run::default() }
            });
            let attributes = key_values(&span["attributes"]);
            run.add(span, &attributes);
            match outcomes.in_field(|name| attributes.get(name).filter(|_| name != "outcome"))? {
                Outcome::Unknown => {}
                outcome => run.outcome = outcome,
            }
        }
        Ok(self.close(self.open.len().saturating_sub(MAX_OPEN)))
    }

    pub fn finish(&mut self) -> Vec<Imported> {
        self.close(self.open.len())
    }

    fn close(&mut self, runs: usize) -> Vec<Imported> {
        self.oldest_first.drain(..runs).filter_map(|id| self.open.remove(&id)?.finish(id)).collect()
    }
}

impl Run {
    fn add(&mut self, span: &Value, attributes: &Map<String, Value>) {
        let get = |name: &str| attributes.get(name).unwrap_or(&Value::Null);
        let [start, end] =
            ["startTimeUnixNano", "endTimeUnixNano"].map(|key| chat::unpacked(&span[key]).as_u64().unwrap_or(0));
        self.period = Some(self.period.map_or((start, end), |(first, last)| (first.min(start), last.max(end))));
        self.is_gen_ai |= attributes.keys().any(|name| name.starts_with("gen_ai."));
        self.session = self.session.take().or(get("gen_ai.conversation.id").as_str().map(String::from));

        if let Some(tool) = get("gen_ai.tool.name").as_str().filter(|_| get("gen_ai.operation.name") == "execute_tool")
        {
            let args = chat::arguments(get("gen_ai.tool.call.arguments"));
            let mut call = Call { tool: tool.into(), args, at: time_of(start), ..Call::default() };
            let status = &span["status"];
            if status["code"] == 2 || status["code"] == "STATUS_CODE_ERROR" || !get("error.type").is_null() {
                let why = [&status["message"], get("error.type")].into_iter().filter_map(Value::as_str);
                call.error = why.chain(["error"]).find(|why| !why.is_empty()).map(String::from);
            } else {
                chat::set_answer(&mut call, get("gen_ai.tool.call.result"), None);
            }
            self.executed.push((start, get("gen_ai.tool.call.id").as_str().unwrap_or_default().into(), call));
            return;
        }
        let [sent, received] =
            ["gen_ai.input.messages", "gen_ai.output.messages"].map(|name| chat::unpacked(get(name)));
        // What precedes the last user message is the history of earlier runs.
        let sent = sent.as_array().map_or(&[][..], Vec::as_slice);
        let prompt = sent.iter().enumerate().rev().find_map(|(at, message)| Some((at, chat::user_text(message)?)));
        let mut calls = Calls::default();
        for message in sent.iter().skip(prompt.as_ref().map_or(0, |it| it.0)).chain(items(&received)) {
            calls.add(message, None);
        }
        let fullness = |calls: &Calls| (calls.list.len(), calls.list.iter().filter(|it| !it.result.is_null()).count());
        if fullness(&calls) >= fullness(&self.spoken) {
            self.spoken = calls;
        }
        if let Some((position, text)) = prompt {
            self.prompts.entry((position, text)).and_modify(|first| *first = start.min(*first)).or_insert(start);
        }
    }

    fn finish(mut self, id: String) -> Option<Imported> {
        let (start, end) = self.period.filter(|_| self.is_gen_ai)?;
        self.executed.sort_by_key(|(start, ..)| *start);
        let mut prompts: Vec<_> = self.prompts.into_iter().map(|((_, text), sent)| (sent, text)).collect();
        prompts.sort();
        let mut prompts = prompts.into_iter();
        let input = prompts.next().map(|(_, text)| text).unwrap_or_default();
        let mut turns = Vec::new();
        for (sent, text) in prompts {
            let after_calls = self.executed.partition_point(|(start, ..)| *start < sent);
            turns.push(Turn { role: Role::User, text, after_calls });
        }
        let spoken: HashMap<_, _> = self.spoken.ids.iter().zip(&self.spoken.list).collect();
        // Arguments and results are opt-in on a tool's span, and the messages may have them.
        let complete = |(_, id, mut call): (u64, String, Call)| {
            if let Some(spoken) = spoken.get(&id).filter(|spoken| spoken.tool == call.tool) {
                call.args = if call.args.is_empty() { spoken.args.clone() } else { call.args };
                if call.result.is_null() && call.error.is_none() {
                    (call.result, call.error) = (spoken.result.clone(), spoken.error.clone());
                }
            }
            call
        };
        let executed: Vec<_> = self.executed.into_iter().map(complete).collect();
        let trace = Trace {
            id: Some(id),
            at: time_of(start),
            duration_ms: (start > 0).then(|| end.saturating_sub(start) as f64 / 1e6),
            session: self.session,
            input,
            turns,
            calls: if executed.is_empty() { self.spoken.list } else { executed },
            outcome: self.outcome,
            ..Trace::default()
        };
        let has_messages = !trace.input.is_empty();
        Some(Imported { trace, place: self.place, has_messages, content: None, invocations: Vec::new() })
    }
}

/// A span that has no time says 0.
fn time_of(nanoseconds: u64) -> Option<Timestamp> {
    if nanoseconds == 0 { None } else { Timestamp::from_nanosecond(nanoseconds.into()).ok() }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// OTLP's list of `{key, value}`, or the plain map that many backends export.
fn key_values(list: &Value) -> Map<String, Value> {
    let pairs = items(list).filter_map(|pair| Some((pair["key"].as_str()?.into(), any_value(&pair["value"]))));
    list.as_object().cloned().unwrap_or_else(|| pairs.collect())
}

fn any_value(value: &Value) -> Value {
    match value.as_object().and_then(|value| value.iter().next()).map(|(kind, inner)| (kind.as_str(), inner)) {
        Some(("arrayValue", inner)) => items(&inner["values"]).map(any_value).collect(),
        Some(("kvlistValue", inner)) => key_values(&inner["values"]).into(),
        // 64-bit integers travel as text.
        Some(("intValue", inner)) => chat::unpacked(inner),
        Some((_, inner)) => inner.clone(),
        None => Value::Null,
    }
}
