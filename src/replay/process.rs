//! A child process that exchanges lines with us, and cannot hold us up past a deadline.

#[cfg_attr(windows, path = "process/windows.rs")]
mod groups;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::document::MIB;
use crate::report::phrase::shorten;
use crate::report::{Error, Result};

const MAX_OUTPUT_BYTES: u64 = 64 * MIB;

/// How long a process that has finished its work is given to end by itself.
const GRACE: Duration = Duration::from_millis(500);

pub struct Process {
    child: Child,
    input: Option<Sender<String>>,
    output: Receiver<String>,
    /// The last line of its stderr, once that is closed.
    last_words: Receiver<String>,
    started: Instant,
    timeout: Duration,
}

impl Process {
    pub fn start(command: &str, timeout: Duration) -> Result<Self> {
        let started = groups::spawn(shell(command).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        let mut child = started.map_err(|cause| Error::new(format!("cannot start a shell for the agent: {cause}")))?;
        let ((input, unsent), (received, output), (said, last_words)) =
            (mpsc::channel::<String>(), mpsc::sync_channel(64), mpsc::channel());
        if let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        {
            thread::spawn(move || unsent.iter().try_for_each(|line| stdin.write_all(line.as_bytes())));
            thread::spawn(move || lines(stdout).try_for_each(|line| received.send(line)));
            thread::spawn(move || said.send(lines(stderr).last().unwrap_or_default()));
        }
        Ok(Self { child, input: Some(input), output, last_words, started: Instant::now(), timeout })
    }

    /// A process that is not listening is found out when it fails to answer.
    pub fn send(&self, message: &Value) {
        self.input.iter().for_each(|input| _ = input.send(format!("{message}\n")));
    }

    /// The next line that is not blank, or why none will come.
    pub fn receive(&mut self) -> Result<String, String> {
        match self.output.recv_timeout(self.timeout.saturating_sub(self.started.elapsed())) {
            Ok(line) => Ok(line),
            Err(RecvTimeoutError::Timeout) => Err(format!("the agent timed out after {} s", self.timeout.as_secs())),
            Err(RecvTimeoutError::Disconnected) => {
                let ending = self.wait().map_or("closed its output".into(), |status| format!("ended ({status})"));
                let words = self.last_words.recv_timeout(GRACE).ok().filter(|words| !words.is_empty());
                let words = words.map(|words| format!(": {}", shorten(&words, 300))).unwrap_or_default();
                Err(format!("the agent {ending} before it sent `done`{words}"))
            }
        }
    }

    fn wait(&mut self) -> Option<std::process::ExitStatus> {
        self.input = None;
        let deadline = Instant::now() + GRACE;
        loop {
            match self.child.try_wait() {
                Ok(None) if Instant::now() < deadline => thread::sleep(Duration::from_millis(2)),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.wait().is_none() {
            groups::kill(&self.child);
            self.child.kill().and_then(|()| self.child.wait()).ok();
        }
        groups::forget(&self.child);
    }
}

fn lines(stream: impl Read) -> impl Iterator<Item = String> {
    let lines = BufReader::new(stream.take(MAX_OUTPUT_BYTES)).split(b'\n').map_while(Result::ok);
    lines.map(|line| encoding_rs::UTF_8.decode(&line).0.trim().to_string()).filter(|line| !line.is_empty())
}

#[cfg(unix)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]);
    shell
}

#[cfg(windows)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(shell.arg("/C"), command);
    shell
}
