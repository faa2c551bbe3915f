//! `search --batch`: a line of JSON out for each line in.

use std::path::Path;

use rayon::prelude::*;
use serde::Deserialize;

use super::{Args, check};
use crate::cli::options::open_lines;
use crate::cli::{Exit, json, output};
use crate::report::phrase::shorten;
use crate::report::{Error, Result, display_path};
use crate::search::{MAX_INPUT_BYTES, Message, Ranker};
use crate::trace::Lines;

/// JSON may spend six bytes on one byte of the input.
const MAX_LINE_BYTES: usize = 8 * MAX_INPUT_BYTES;

/// Lines are answered together until this many bytes are in hand, or no more are waiting.
const CHUNK_BYTES: usize = 64 * 1024;

pub struct BatchInput {
    name: String,
    lines: Lines,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with an `input`")]
struct InputLine {
    input: String,
}

pub fn open(path: &Path) -> Result<BatchInput> {
    let lines = open_lines(path)?;
    Ok(BatchInput { name: display_path(lines.path()), lines })
}

pub fn run(args: &Args, mut batch: BatchInput, ranker: &Ranker) -> Result<Exit> {
    let mut failed = false;
    while !output::reader_has_left() {
        let chunk = batch.next_chunk()?;
        if chunk.is_empty() {
            break;
        }
        let inputs: Vec<_> = chunk.iter().flat_map(|(_, input)| input.as_deref()).collect();
        let answer = |(input, message): (&&str, Message)| {
            let ranked = ranker.rank(&message, args.top_k.get());
            json::line(&json::BatchLine::Answered(args.answer(ranker, input, &message, &ranked)))
        };
        let answers: Result<Vec<_>> = inputs.par_iter().zip(ranker.read(&inputs)?).map(answer).collect();
        let mut answers = answers?.into_iter();
        let mut printed = String::new();
        for (number, input) in &chunk {
            match input {
                Ok(_) => printed.extend(answers.next()),
                Err(error) => {
                    failed = true;
                    let message = format!("line {number} of {}: {}", batch.name, error.message);
                    let unread = json::BatchLine::Unread { input: (), results: [], line: *number, error: &message };
                    printed += &json::line(&unread)?;
                    output::error(&Error { message, ..error.clone() });
                }
            }
        }
        output::print_raw(&printed)?;
    }
    Ok(Exit::fail_if(failed))
}

impl BatchInput {
    /// The next inputs with their line numbers. A program that waits for each answer gets it at once.
    fn next_chunk(&mut self) -> Result<Vec<(usize, Result<String>)>> {
        let mut chunk = Vec::new();
        let mut bytes = 0;
        while chunk.is_empty() || (bytes < CHUNK_BYTES && self.lines.has_line_waiting()) {
            let Some(line) = self.lines.next().transpose()? else { break };
            bytes += line.bytes.len();
            chunk.push((line.number, parse(&line.bytes)));
        }
        Ok(chunk)
    }
}

fn parse(line: &[u8]) -> Result<String> {
    if line.len() > MAX_LINE_BYTES {
        let error = Error::new("the line is far longer than the limit of 1 MiB for an input");
        return Err(error.hint("send only the user's message"));
    }
    let line = str::from_utf8(line).map_err(|_| Error::new("it is not UTF-8").hint("save the file again as UTF-8"))?;
    let InputLine { input } = serde_json::from_str(line.trim()).map_err(|cause| {
        let cause = cause.to_string().replace(" at line 1 column", " at column");
        Error::new(shorten(&cause, 200)).hint(r#"write each line as {"input": "the user's message"}"#)
    })?;
    check(&input).map(|()| input)
}
