//! OpenTelemetry GenAI spans, as OTLP JSON. A run is the spans of one trace id, which may come in any order.

use std::collections::{HashMap, VecDeque};

use serde_json::{Map, Value};

use super::calls::MessageCalls;
use super::message::{self, first_of};
use super::span_calls::{Sighting, SpanCalls};
use super::{ImportedRun, Outcomes, unread};
use crate::report::phrase::quote;
use crate::run::{Role, Turn};
use crate::trace::{Call, Line, LinePlace, Timestamp, Trace, TraceOutcome};

/// No span says that it is the last of its trace, so a run is closed once this many later ones have begun.
const MAX_OPEN: usize = 10_000;

/// Attributes by which other conventions mark a tool's span, each with the value that it must have. `None` is any value.
const FOREIGN_TOOL_MARKS: [(&str, Option<&str>); 7] = [
    ("openinference.span.kind", Some("tool")),
    ("traceloop.span.kind", Some("tool")),
    ("langfuse.observation.type", Some("tool")),
    ("langsmith.span.kind", Some("tool")),
    ("ai.toolCall.name", None),
    ("tool.name", None),
    ("tool_name", None),
];

/// OTLP's `STATUS_CODE_ERROR`, as a number.
const STATUS_ERROR: u8 = 2;

pub(super) fn is_export(line: &Value) -> bool {
    line.get("resourceSpans").is_some() || line.get("traceId").is_some() && line.get("spanId").is_some()
}

#[derive(Default)]
pub(super) struct SpanReader {
    open: HashMap<String, SpanRun>,
    oldest_first: VecDeque<String>,
}

/// Times are Unix nanoseconds.
#[derive(Default)]
struct SpanRun {
    place: LinePlace,
    is_gen_ai: bool,
    session: Option<String>,
    outcome: TraceOutcome,
    period: Option<(u64, u64)>,
    /// The last user message of each span, by its position in the conversation, and when it was first sent.
    prompts: HashMap<(usize, String), u64>,
    calls: SpanCalls,
    /// The kind of each call that could not be read.
    unread: Vec<String>,
    /// The kind of each call that a model asked for in a form that could not be read. A tool's span may have it too.
    unread_requests: Vec<String>,
}

impl SpanReader {
    pub fn add(&mut self, export: &Value, line: &Line, outcomes: &mut Outcomes) -> Result<Vec<ImportedRun>, String> {
        let scope_keys = ["scopeSpans", "scope_spans", "instrumentationLibrarySpans"];
        let scopes = items(&export["resourceSpans"]).flat_map(|resource| items(first_of(resource, &scope_keys)));
        let lone = export.get("traceId").is_some().then_some(export);
        for span in scopes.flat_map(|scope| items(&scope["spans"])).chain(lone) {
            let id = span["traceId"].as_str().ok_or("a span has no `traceId`")?.to_lowercase();
            let run = self.open.entry(id.clone()).or_insert_with(|| {
                self.oldest_first.push_back(id);
                SpanRun { place: line.place(), ..SpanRun::default() }
            });
            let attributes = key_values(&span["attributes"]);
            run.add(span, &attributes);
            match outcomes.in_field(|name| if name == "outcome" { None } else { attributes.get(name) })? {
                TraceOutcome::Unknown => {}
                outcome => run.outcome = outcome,
            }
        }
        Ok(self.close(self.open.len().saturating_sub(MAX_OPEN)))
    }

    pub fn finish(&mut self) -> Vec<ImportedRun> {
        self.close(self.open.len())
    }

    fn close(&mut self, runs: usize) -> Vec<ImportedRun> {
        self.oldest_first.drain(..runs).filter_map(|id| self.open.remove(&id)?.finish(id)).collect()
    }
}

impl SpanRun {
    fn add(&mut self, span: &Value, attributes: &Map<String, Value>) {
        let [start, end] =
            ["startTimeUnixNano", "endTimeUnixNano"].map(|key| message::unpacked(&span[key]).as_u64().unwrap_or(0));
        let (first, last) = self.period.unwrap_or((start, end));
        self.period = Some((first.min(start), last.max(end)));
        self.is_gen_ai |= attributes.keys().any(|name| name.starts_with("gen_ai."));
        if self.session.is_none() {
            self.session = attribute(attributes, "gen_ai.conversation.id").as_str().map(String::from);
        }

        let id = |key: &str| span[key].as_str().unwrap_or_default().to_lowercase();
        self.calls.add_parent(&id("spanId"), &id("parentSpanId"));
        if is_tool_span(span, attributes) {
            self.is_gen_ai = true;
            match tool_call(span, attributes, start) {
                Some(sighting) => self.calls.add_executed(&id("spanId"), sighting),
                None => self.unread.push("a tool's span with no `gen_ai.tool.name`".into()),
            }
            return;
        }
        if let Some(mark) = foreign_tool_mark(attributes) {
            self.is_gen_ai = true;
            self.unread.push(format!("a span with {}", quote(mark)));
        }
        self.unread_requests.extend(foreign_requests(span, attributes));
        self.add_messages(attributes, start, end);
    }

    fn add_messages(&mut self, attributes: &Map<String, Value>, start: u64, end: u64) {
        let sent = message::unpacked(attribute(attributes, "gen_ai.input.messages"));
        let received = message::unpacked(attribute(attributes, "gen_ai.output.messages"));
        let sent = sent.as_array().map_or(&[][..], Vec::as_slice);
        let prompt = sent.iter().enumerate().rev().find_map(|(at, message)| Some((at, message::user_text(message)?)));
        // What precedes the last user message is the history of earlier runs.
        let first_of_run = prompt.as_ref().map_or(0, |(position, _)| *position);

        let mut calls = MessageCalls::default();
        for message in &sent[first_of_run..] {
            calls.add(message, None);
        }
        let calls_sent = calls.list.len();
        let unread_sent = std::mem::take(&mut calls.unread);
        for message in items(&received) {
            calls.add(message, None);
        }

        // Each request repeats the history, in which a call may have been counted already.
        if self.unread.is_empty() {
            self.unread = unread_sent;
        }
        self.unread.append(&mut calls.unread);
        if received.as_str().is_some_and(|text| text.contains("tool_call")) {
            self.unread_requests.push("`gen_ai.output.messages` that is cut short".into());
        }
        self.calls.add_spoken(calls, calls_sent, !sent.is_empty(), [start, end]);
        if let Some((position, text)) = prompt {
            self.prompts.entry((position, text)).and_modify(|first| *first = start.min(*first)).or_insert(start);
        }
    }

    fn finish(mut self, id: String) -> Option<ImportedRun> {
        if !self.is_gen_ai && self.unread_requests.is_empty() {
            return None;
        }
        let (start, end) = self.period?;
        let calls = self.calls.finish();
        let accounted_for = calls.len() + self.unread.len();
        self.unread.extend(self.unread_requests.into_iter().skip(accounted_for));

        let mut prompts: Vec<_> = self.prompts.into_iter().map(|((_, text), sent)| (sent, text)).collect();
        prompts.sort();
        let mut prompts = prompts.into_iter();
        let input = prompts.next().map(|(_, text)| text).unwrap_or_default();
        let mut turns = Vec::new();
        for (sent, text) in prompts {
            let after_calls = calls.partition_point(|call| call.time < sent);
            turns.push(Turn { role: Role::User, text, after_calls });
        }

        let trace = Trace {
            id: Some(id),
            at: time_of(start),
            duration_ms: (start > 0).then(|| end.saturating_sub(start) as f64 / 1e6),
            session: self.session,
            input,
            turns,
            calls: calls.into_iter().map(|sighting| sighting.call).collect(),
            unread: self.unread,
            outcome: self.outcome,
            ..Trace::default()
        };
        let has_messages = !trace.input.is_empty();
        Some(ImportedRun { trace, place: self.place, has_messages, content: None, invocations: Vec::new() })
    }
}

/// The operations that call a tool. Such a span is named by its operation, and then by the tool.
const TOOL_OPERATIONS: [&str; 2] = ["execute_tool", "tools/call"];

/// Null if the span does not have it.
fn attribute<'v>(attributes: &'v Map<String, Value>, name: &str) -> &'v Value {
    attributes.get(name).unwrap_or(&Value::Null)
}

fn is_tool_span(span: &Value, attributes: &Map<String, Value>) -> bool {
    let named =
        ["gen_ai.operation.name", "mcp.method.name"].into_iter().find_map(|name| attributes.get(name)?.as_str());
    match named {
        Some(operation) => TOOL_OPERATIONS.contains(&operation),
        None => attributes.contains_key("gen_ai.tool.name") || tool_in_name(span).is_some(),
    }
}

fn tool_in_name(span: &Value) -> Option<&str> {
    let (operation, tool) = span["name"].as_str()?.split_once(' ')?;
    TOOL_OPERATIONS.contains(&operation).then_some(tool)
}

fn tool_call(span: &Value, attributes: &Map<String, Value>, start: u64) -> Option<Sighting> {
    let get = |name: &str| attribute(attributes, name);
    let tool = get("gen_ai.tool.name").as_str().or(get("mcp.tool.name").as_str()).or(tool_in_name(span))?;
    let mut args = message::arguments(get("gen_ai.tool.call.arguments"));
    // The first MCP conventions had an attribute for each argument.
    for (name, value) in attributes {
        if let Some(name) = name.strip_prefix("mcp.request.argument.") {
            args.entry(name).or_insert_with(|| value.clone());
        }
    }
    let mut call = Call { tool: tool.into(), args, at: time_of(start), ..Call::default() };
    let status = &span["status"];
    if status["code"] == STATUS_ERROR || status["code"] == "STATUS_CODE_ERROR" || !get("error.type").is_null() {
        let why = [&status["message"], get("error.type")].into_iter().filter_map(Value::as_str);
        call.error = why.chain(["error"]).find(|why| !why.is_empty()).map(String::from);
    } else {
        message::set_answer(&mut call, get("gen_ai.tool.call.result"), None);
    }
    Some(Sighting { time: start, id: get("gen_ai.tool.call.id").as_str().unwrap_or_default().into(), call })
}

fn foreign_tool_mark(attributes: &Map<String, Value>) -> Option<&'static str> {
    FOREIGN_TOOL_MARKS.into_iter().find_map(|(name, wanted)| {
        let value = attributes.get(name)?.as_str()?;
        wanted.is_none_or(|wanted| value.eq_ignore_ascii_case(wanted)).then_some(name)
    })
}

/// The kinds of the calls in a model's reply that older conventions spell out as attributes or as an event.
fn foreign_requests(span: &Value, attributes: &Map<String, Value>) -> Vec<String> {
    let mut kinds = Vec::new();
    for name in attributes.keys().filter(|name| name.contains("_call") && name.ends_with(".name")) {
        let reply = ["gen_ai.completion.", "llm.output_messages."].into_iter().find(|start| name.starts_with(start));
        if let Some(start) = reply {
            kinds.push(format!("the attributes `{start}*`"));
        }
    }
    for event in items(&span["events"]).filter(|event| event["name"] != "gen_ai.assistant.message") {
        for (name, value) in key_values(&event["attributes"]) {
            if !name.contains("input") && !name.contains("prompt") {
                let kind = || format!("the span event {}", quote(event["name"].as_str().unwrap_or_default()));
                unread::find_under(&name, &message::unpacked(&value), &mut |_, _| kinds.push(kind()));
            }
        }
    }
    kinds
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
        Some(("intValue", inner)) => message::unpacked(inner),
        Some((_, inner)) => inner.clone(),
        None => Value::Null,
    }
}
