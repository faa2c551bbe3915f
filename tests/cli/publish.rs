//! `publish` against a bucket that may not be listed, where S3 answers 403 for a missing key. tests/mcp has a real store.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::skill_files::{VERSION, draft, first_release};
use crate::support::{Run, Sandbox};

type Objects = HashMap<String, Vec<u8>>;

pub struct Bucket {
    endpoint: String,
    objects: Arc<Mutex<Objects>>,
}

impl Bucket {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let bucket = Self { endpoint: format!("http://{}", listener.local_addr().unwrap()), objects: Arc::default() };
        let objects = Arc::clone(&bucket.objects);
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| answer(&stream, &objects)));
        bucket
    }

    pub fn run(&self, sandbox: &Sandbox, line: &str) -> Run {
        let mut command = sandbox.command(&format!("{line} s3://bucket/prod"));
        command.env_clear().env("AWS_ACCESS_KEY_ID", "test").env("AWS_SECRET_ACCESS_KEY", "test");
        command.env("AWS_ENDPOINT_URL", &self.endpoint).env("HOME", sandbox.path("home"));
        command.output().unwrap().into()
    }

    fn holds(&self, bytes: &[u8]) -> bool {
        self.objects.lock().unwrap().values().any(|object| object == bytes)
    }
}

fn answer(mut stream: &TcpStream, objects: &Mutex<Objects>) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(key) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut sent = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut sent).unwrap();
    let mut objects = objects.lock().unwrap();
    let (status, body) = match (head[0].starts_with("PUT"), objects.get(key).cloned()) {
        (true, _) => {
            objects.insert(key.into(), sent);
            (200, Vec::new())
        }
        (false, Some(object)) => (200, object),
        (false, None) => (403, b"<Error><Message>Access Denied</Message></Error>".into()),
    };
    let headers = "ETag: \"1\"\r\nLast-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\nConnection: close";
    let head = format!("HTTP/1.1 {status} \r\n{headers}\r\nContent-Length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
}

const LOAD: &str = "load 'draft release notes for the changelog' --format json --from";

#[test]
fn hidden_files_and_outside_links_stay_here_and_the_release_still_loads() {
    let new = draft();
    new.write(&format!("{VERSION}/.env"), "private").write("skills/shared", "private");
    std::os::unix::fs::symlink("../../../shared", new.path(&format!("{VERSION}/link"))).unwrap();
    new.run("promote notes").exits(0);
    for sandbox in [new, first_release()] {
        let (bucket, reader) = (Bucket::start(), Sandbox::new());
        bucket.run(&reader, LOAD).exits(2).complains("s3:ListBucket");
        bucket.run(&sandbox, "publish").exits(0).complains(".env").complains("link: the link leads out");
        assert!(bucket.holds(b"x = 1") && !bucket.holds(b"private"));
        let loaded = bucket.run(&reader, LOAD).exits(0).prints("Be brief.");
        assert!(!loaded.stdout.contains("hash"), "{}", loaded.stdout);
        // The library is not taken to be behind its own release, even once that version's files are gone.
        sandbox.run("new notes@1.0.1 --from 1.0.0").exits(0);
        sandbox.run("promote notes --force --reason test").exits(0);
        std::fs::remove_dir_all(sandbox.path(VERSION)).unwrap();
        bucket.run(&sandbox, "publish").exits(0).prints("Published");
    }
}
