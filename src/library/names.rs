//! The names of the files and folders that skillbook keeps in a library's root.

pub const STATE_FILE: &str = "versions.json";
pub const REGISTRY_FILE: &str = "registry.json";

/// The settings of a library that is not a tree.
pub const PLAIN_CONFIG_FILE: &str = "skillbook.yaml";

/// Holds the logs and sessions of a library that is released in place. git ignores them.
pub const OWN_FOLDER: &str = ".skillbook";
