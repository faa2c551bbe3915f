//! The names that the Skills extension allows, such as `refund-processing`, for our skills.

use std::collections::BTreeMap;
use std::ops::Bound;

use crate::exchange::slug;
use crate::library::hash;
use crate::load::Loader;

/// Each skill's own name, by its public one.
pub struct PublicNames(BTreeMap<String, String>);

impl PublicNames {
    pub fn of(loader: &Loader) -> Self {
        // A skill whose own name is allowed goes first, so that it keeps that name.
        let (exact, others): (Vec<_>, Vec<_>) = loader.names().partition(|name| slug(name) == *name);
        let mut names = BTreeMap::new();
        for name in exact.into_iter().chain(others) {
            let mut public = slug(name);
            // The specification allows any script, but the official Python client drops a name that is not ASCII.
            if !public.is_ascii() || names.contains_key(&public) {
                public = distinct_ascii_name(name);
            }
            names.insert(public, name.to_string());
        }
        Self(names)
    }

    pub fn own_name(&self, public: &str) -> Option<&str> {
        self.0.get(public).map(String::as_str)
    }

    /// The public names that sort after this one, or all of them.
    pub fn after<'a>(&'a self, last: Option<&str>) -> impl Iterator<Item = &'a String> + use<'a> {
        let from = last.map_or(Bound::Unbounded, Bound::Excluded);
        self.0.range::<str, _>((from, Bound::Unbounded)).map(|(public, _)| public)
    }
}

fn distinct_ascii_name(name: &str) -> String {
    slug(&format!("{}-{}", &hash::file_name(name)[..8], name.replace(|c: char| !c.is_ascii(), "-")))
}
