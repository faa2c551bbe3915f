//! What a model's files ask for, with a tiny BERT of arbitrary weights and a hub on loopback.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const SEARCH: &str = "search 'a cab' --format json";
const PROMPTS: &str = "config_sentence_transformers.json";
const POOLING: &str = "1_Pooling/config.json";
const COMMIT: &str = "0123456789012345678901234567890123456789";
const WIDTH: usize = 16;

fn weights(dtype: &str) -> Vec<u8> {
    let (mut header, mut data, mut seed) = (json!({}), Vec::new(), 1_u32);
    for (name, shape) in [
        ("word_embeddings.weight", vec![8, WIDTH]),
        ("position_embeddings.weight", vec![32, WIDTH]),
        ("token_type_embeddings.weight", vec![1, WIDTH]),
        ("LayerNorm.weight", vec![WIDTH]),
        ("LayerNorm.bias", vec![WIDTH]),
    ] {
        let start = data.len();
        for _ in 0..shape.iter().product() {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            data.extend((seed as f32 / u32::MAX as f32 - 0.5).to_le_bytes());
        }
        header[format!("embeddings.{name}")] =
            json!({"dtype": dtype, "shape": shape, "data_offsets": [start, data.len()]});
    }
    let mut header = header.to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    [&(header.len() as u64).to_le_bytes(), &header[..], &data].concat()
}

/// A library whose model is in this folder.
fn library(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .skill("taxi", "description: a cab taxi")
        .write("skills/config.yaml", format!("search: {{model: {folder}}}"));
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "vocab_size": 8, "type_vocab_size": 1, "hidden_size": WIDTH,
        "intermediate_size": 1, "num_hidden_layers": 0, "num_attention_heads": 1, "layer_norm_eps": 1e-12,
        "max_position_embeddings": 32,
    });
    let vocabulary = json!({"[UNK]": 0, "a": 1, "cab": 2, "taxi": 3, ":": 4, "query": 5, "passage": 6, "the": 7});
    let model = json!({"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"});
    for (file, content) in [
        ("config.json", config),
        ("tokenizer.json", json!({"pre_tokenizer": {"type": "Whitespace"}, "model": model})),
        ("sentence_bert_config.json", json!({})),
        (POOLING, json!({"pooling_mode_mean_tokens": true, "pooling_mode_max_tokens": false})),
    ] {
        sandbox.write(&format!("{folder}/{file}"), content.to_string());
    }
    sandbox.write(&format!("{folder}/model.safetensors"), weights("F32"));
    sandbox
}

fn modules(classes: &[&str]) -> Value {
    let module = |(number, class): (usize, &&str)| {
        let path = if number == 0 { String::new() } else { format!("{number}_{class}") };
        json!({"type": format!("sentence_transformers.models.{class}"), "path": path})
    };
    classes.iter().enumerate().map(module).collect()
}

fn unsupported() -> [(&'static str, Value, &'static str); 7] {
    [
        ("config.json", json!({"model_type": "mpnet"}), "`mpnet`"),
        ("modules.json", modules(&["Transformer", "Pooling", "Dense"]), "Dense"),
        (POOLING, json!({"pooling_mode_mean_tokens": true, "pooling_mode_max_tokens": true}), "max_tokens"),
        (POOLING, json!({"pooling_mode": ["mean", "max"]}), "mean and max"),
        (POOLING, json!({"pooling_mode_lasttoken": true}), "lasttoken"),
        (PROMPTS, json!({"prompts": {}, "default_prompt_name": "gone"}), "`gone`"),
        (PROMPTS, json!({"prompts": {"sorting": "a: "}}), "sorting"),
    ]
}

type Requests = Arc<Mutex<Vec<String>>>;

/// Serves the folder `model` as any model, and gives a way to run against it and the heads of the requests so far.
fn hub(sandbox: &Sandbox) -> (impl Fn(&[(&str, &str)]) -> Run, Requests) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, folder) = (format!("http://{}", listener.local_addr().unwrap()), sandbox.path("model"));
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&requests);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let head = lines.collect::<Vec<_>>().join("\n");
            let body = match head.split(' ').nth(1).unwrap().split_once(&format!("{COMMIT}/")) {
                Some((_, file)) => fs::read(folder.join(file)).ok(),
                None => Some(json!({"sha": COMMIT}).to_string().into_bytes()),
            };
            seen.lock().unwrap().push(head);
            let (status, body) = (if body.is_some() { "200 OK" } else { "404 Not Found" }, body.unwrap_or_default());
            let head = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[head.as_bytes(), &body].concat()).ok();
        }
    });
    sandbox.write("skills/config.yaml", "search: {model: owner/tiny}");
    let run = move |variables: &[(&str, &str)]| {
        let mut command = sandbox.command(SEARCH);
        command.env_clear().env("HOME", sandbox.path("home")).env("HF_ENDPOINT", &address);
        command.envs(variables.iter().copied()).output().unwrap().into()
    };
    (run, requests)
}

#[test]
fn prompts_are_used_and_e5_gets_its_own() {
    let answer = |folder: &str, declared: Value| {
        library(folder).write(&format!("{folder}/{PROMPTS}"), declared.to_string()).run(SEARCH).exits(0).stdout
    };
    let bare = answer("model", json!({}));
    let empty = json!({"prompts": {"query": "", "document": ""}, "default_prompt_name": null});
    assert_eq!(answer("model", empty.clone()), bare);
    let both = answer("model", json!({"prompts": {"query": "query: ", "document": "query: "}}));
    assert_eq!(answer("model", json!({"prompts": {"any": "query: "}, "default_prompt_name": "any"})), both);
    let each = answer("model", json!({"prompts": {"query": "query: ", "passage": "passage: "}}));
    assert_eq!(answer("e5-tiny", empty), each);
    assert!(bare != both && both != each && each != bare, "{bare}{both}{each}");
}

#[test]
fn what_cannot_be_honoured_is_refused_from_a_folder_and_before_a_large_download() {
    for (file, content, cause) in unsupported() {
        let sandbox = library("model");
        sandbox.write(&format!("model/{file}"), content.to_string()).run(SEARCH).exits(2).complains(cause);
        let (run, requests) = hub(&sandbox);
        run(&[]).exits(2).complains(file).complains(cause);
        let requests = requests.lock().unwrap().concat();
        assert!(!requests.contains("safetensors") && !requests.contains("tokenizer"), "{requests}");
    }
}

#[test]
fn weights_of_another_type_are_refused_by_their_header() {
    let sandbox = library("model");
    sandbox.write("model/model.safetensors", weights("F16"));
    hub(&sandbox).0(&[("HF_HUB_CACHE", "hub")]).exits(2).complains("F16");
    assert!(!sandbox.path(&format!("hub/models--owner--tiny/snapshots/{COMMIT}/model.safetensors")).exists());
}

#[test]
fn the_variables_of_hugging_face_apply() {
    let sandbox = library("model");
    sandbox.write("model/modules.json", modules(&["Transformer", "Pooling", "Normalize"]).to_string());
    let from_folder = sandbox.run(SEARCH).exits(0).stdout;
    let (run, requests) = hub(&sandbox);
    let take_requests = || std::mem::take(&mut *requests.lock().unwrap()).concat();
    run(&[("TRANSFORMERS_OFFLINE", "1")]).exits(2).complains("TRANSFORMERS_OFFLINE");
    assert_eq!(take_requests(), "");

    sandbox.write("home/hf/token", "made-up\n");
    assert_eq!(run(&[("HF_HOME", "~/hf")]).exits(0).stdout, from_folder);
    assert!(take_requests().contains("Bearer made-up"));
    run(&[("HUGGINGFACE_HUB_CACHE", "home/hf/hub")]).exits(0);
    sandbox.edit("skills/config.yaml", "tiny", &format!("tiny@{COMMIT}"));
    run(&[("HF_HOME", "~/hf")]).exits(0);
    assert_eq!(take_requests(), "");

    // As an earlier release left its cache.
    fs::remove_file(sandbox.path(&format!("home/hf/hub/models--owner--tiny/snapshots/{COMMIT}/modules.json"))).unwrap();
    run(&[("HF_HOME", "~/hf"), ("HF_HUB_OFFLINE", "1")]).exits(0);
    run(&[("HF_HOME", "~/hf")]).exits(0);
    assert!(take_requests().contains("modules.json"));

    sandbox.edit("skills/config.yaml", COMMIT, "v2");
    run(&[("HF_HOME", "~/hf")]).exits(0);
    assert!(take_requests().contains("/revision/v2 "));
}

#[cfg(all(unix, feature = "serve"))]
#[test]
fn a_running_process_keeps_its_weights_when_their_file_is_emptied() {
    let sandbox = library("model");
    let mut search = crate::processes::Running::start(sandbox.command("search --batch -"));
    let before = search.ask(json!({"input": "a cab"}));
    sandbox.write("model/model.safetensors", "");
    assert_eq!(search.ask(json!({"input": "a cab"})), before);
    sandbox.run(SEARCH).exits(2).complains("model.safetensors");
}

const CALIBRATION: &str = "model/skillbook-calibration.json";

#[test]
fn a_calibration_beside_the_model_applies_and_a_bad_one_is_refused() {
    let sandbox = library("model");
    sandbox.skill("cab", "description: a taxi cab");
    let scores = |calibration: Value| {
        let answer =
            sandbox.write(CALIBRATION, calibration.to_string()).run("search 'a cab taxi' --format json").json();
        [0, 1].map(|place| answer["results"][place]["score"].as_f64().unwrap())
    };
    let usual = scores(json!({}));
    assert!(scores(json!({"lowest_pivot": 0.5}))[0] < usual[0]);
    // Matching tokens moves the skills against each other, and leaves the best score as it was.
    let by_tokens = scores(json!({"token_share": 1}));
    assert!(by_tokens[0] == usual[0] && by_tokens[1] != usual[1], "{by_tokens:?} {usual:?}");
    for (content, cause) in [(r#"{"pivot": 1}"#, "`lowest_pivot`"), (r#"{"trust": 0}"#, "0.1 to 10"), ("{", "line 1")] {
        sandbox.write(CALIBRATION, content).run(SEARCH).exits(2).complains(CALIBRATION).complains(cause);
    }
}

#[test]
fn one_message_gets_the_answer_that_a_batch_does() {
    let sandbox = library("model");
    let alone = sandbox.run(SEARCH).json();
    sandbox.run_with_input("search --batch -", r#"{"input": "a cab"}"#).exits(0).prints(&alone.to_string());
}

#[test]
fn many_indexes_do_not_push_the_vectors_out_of_the_cache() {
    let sandbox = library("model");
    let written = || {
        let files = fs::read_dir(sandbox.path("skills/cache/model")).unwrap().flatten();
        BTreeSet::from_iter(files.map(|file| (file.path(), file.metadata().unwrap().modified().unwrap())))
    };
    sandbox.run(SEARCH).exits(0);
    let before = written();
    assert_eq!(before.len(), 2, "the vectors and the tokenizer");
    for weight in 10..30 {
        sandbox.write("skills/config.yaml", format!("search: {{model: model, vector_weight: 0.{weight}}}"));
        sandbox.run(SEARCH).exits(0);
    }
    assert_eq!(written(), before);
}

#[test]
fn a_plain_folder_is_cached_outside_itself() {
    let sandbox = library("model");
    fs::remove_dir_all(sandbox.path("skills")).unwrap();
    sandbox.write("skillbook.yaml", "search: {model: model}");
    sandbox.write("taxi/SKILL.md", "---\nname: taxi\ndescription: a cab\n---\n");
    let files = |folder: &Path| {
        let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file());
        BTreeSet::from_iter(files.map(|file| (file.metadata().unwrap().modified().unwrap(), file.into_path())))
    };
    let own = files(&sandbox.path(""));
    let cold = sandbox.run(SEARCH).exits(0).stdout;
    let cached = files(sandbox.user_cache.path());
    assert!(cached.iter().any(|(_, file)| file.parent().unwrap().ends_with("model")), "{cached:?}");
    assert_eq!(sandbox.run(SEARCH).exits(0).stdout, cold);
    assert_eq!((files(&sandbox.path("")), files(sandbox.user_cache.path())), (own, cached));
    assert_ne!(sandbox.edit("taxi/SKILL.md", "a cab", "the query").run(SEARCH).exits(0).stdout, cold);
}
