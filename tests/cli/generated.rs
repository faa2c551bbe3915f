//! Files of this repository that are written from the code. The unit tests share this module.

use std::fs;
use std::path::Path;

/// Fails when the file is stale; with `BLESS=1`, rewrites it.
#[track_caller]
pub fn assert_current(path: &str, fresh: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("BLESS").is_some() {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, fresh).unwrap();
    }
    let stored = fs::read_to_string(file).unwrap_or_default().replace("\r\n", "\n");
    assert!(stored == fresh, "{path} is stale: run `BLESS=1 cargo test`");
}
