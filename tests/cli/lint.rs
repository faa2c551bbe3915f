//! `lint`: what it covers, its settings and its formats.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn the_example_library_has_no_error_or_warning() {
    let report = Sandbox::shipped().run("lint --strict --format json").exits(0).json();
    assert_eq!(report["findings"], json!([]));
}
