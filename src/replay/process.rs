//! A child process that exchanges lines with us, and cannot hold us up past a deadline.

#[cfg_attr(windows, path = "process/windows.rs")]
mod groups;

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::document::MIB;
use crate::document::encoding::decode_lossy;
#[cfg(feature = "serve")]
pub use groups::delete_on_signal;

const MAX_OUTPUT_BYTES: u64 = 64 * MIB;

/// How long a process that has finished its work is given to end by itself.
const GRACE: Duration = Duration::from_millis(500);

/// How many lines of its stderr are kept.
const COMPLAINTS_KEPT: usize = 200;

pub struct Process {
    child: Child,
    input: Option<Sender<String>>,
    output: Receiver<String>,
    /// The last lines of its stderr, once that is closed.
    complaints: Receiver<Vec<String>>,
    deadline: Instant,
}

/// Why no line will come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Silence {
    TimedOut,
    Ended,
}

impl Process {
    pub fn start(command: &mut Command, deadline: Instant) -> io::Result<Self> {
        let mut child = groups::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let (input, unsent) = mpsc::channel::<String>();
        let (received, output) = mpsc::sync_channel(64);
        let (said, complaints) = mpsc::channel();
        if let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        {
            thread::spawn(move || unsent.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
            thread::spawn(move || lines(stdout).try_for_each(|line| received.send(line)));
            thread::spawn(move || said.send(last_lines(stderr)));
        }
        Ok(Self { child, input: Some(input), output, complaints, deadline })
    }

    /// A failure to send is ignored here. It shows when the process fails to answer.
    pub fn send(&self, message: &Value) {
        if let Some(input) = &self.input {
            input.send(format!("{message}\n")).ok();
        }
    }

    /// Sends all the input that there will be.
    pub fn send_last(&mut self, text: &str) {
        if let Some(input) = self.input.take() {
            input.send(text.into()).ok();
        }
    }

    /// The next line that is not blank.
    pub fn receive(&mut self) -> Result<String, Silence> {
        // A process that never pauses must time out too.
        let time_left = self.deadline.checked_duration_since(Instant::now()).ok_or(Silence::TimedOut)?;
        self.output.recv_timeout(time_left).map_err(|cause| match cause {
            RecvTimeoutError::Timeout => Silence::TimedOut,
            RecvTimeoutError::Disconnected => Silence::Ended,
        })
    }

    /// Gives it a moment to end by itself, and says how it did. The words follow its name in a sentence.
    pub fn ending(&mut self) -> String {
        match self.wait() {
            Some(status) => format!("ended ({status})"),
            None => "closed its output".into(),
        }
    }

    /// Ends it now, with all that it has started, and gives the last lines of its stderr.
    pub fn stop(mut self) -> Vec<String> {
        groups::end(&mut self.child);
        self.complaints.recv_timeout(GRACE).unwrap_or_default()
    }

    /// Like `stop`, but gives it no time to tidy up.
    #[cfg(feature = "serve")]
    pub fn kill(mut self) -> Vec<String> {
        groups::kill(&self.child);
        self.child.kill().ok();
        self.complaints.recv_timeout(GRACE).unwrap_or_default()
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
    lines.map(|line| decode_lossy(&line).trim().to_string()).filter(|line| !line.is_empty())
}

fn last_lines(stream: impl Read) -> Vec<String> {
    let mut kept = VecDeque::new();
    for line in lines(stream) {
        if kept.len() == COMPLAINTS_KEPT {
            kept.pop_front();
        }
        kept.push_back(line);
    }
    kept.into()
}

#[cfg(unix)]
pub fn shell(command: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]);
    shell
}

#[cfg(windows)]
pub fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(shell.arg("/C"), command);
    shell
}
