//! The frame around the pages. The style sheet shows the one that the address names, so links work with no script.

use maud::{DOCTYPE, PreEscaped, html};

use super::{Overview, attention, relations, releases, skill, skills, usage};
use crate::trace::mask::TOKENS;

/// The browser itself then refuses any request.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub fn render(overview: &Overview) -> String {
    let root = overview.library.layout.root.canonicalize().unwrap_or_default();
    let title = root.file_name().map_or("skills".into(), |name| name.to_string_lossy());
    let pages = [
        ("attention", "Attention", attention::page(overview)),
        ("skills", "Skills", skills::page(overview)),
        ("relations", "Relations", relations::page(overview)),
        ("releases", "Releases", releases::page(overview)),
        ("use", "Use", usage::page(overview)),
    ];
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) " · skillbook report" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    strong { (title) }
                    nav { @for (id, name, _) in &pages { a href={ "#" (id) } { (name) } } }
                    input #search type="search" placeholder="Search skills, tools, findings" aria-label="Search" hidden;
                }
                main {
                    p #matches role="status" {}
                    @for (id, _, content) in &pages { section.page id=(id) { (content) } }
                    @for name in overview.library.names() { (skill::page(overview, name)) }
                }
                footer {
                    "skillbook " (env!("CARGO_PKG_VERSION")) ", " (overview.made_at.strftime("%Y-%m-%d %H:%M UTC"))
                }
                script { (PreEscaped(include_str!("search.js"))) }
            }
        }
    };
    // A report is passed around, and must not spread a token that lint has found in a skill.
    TOKENS.replace_all(&page.into_string(), "[secret]").into_owned()
}
