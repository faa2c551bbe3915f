//! The built-in functions: their names and their arguments.

use crate::report::phrase::count;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Len,
    Sum,
    Min,
    Max,
    Any,
    All,
    Zip,
    Values,
    Abs,
    Round,
    Number,
    StartsWith,
    Lower,
    Matches,
    HoursSince,
    Today,
}

impl Function {
    pub const ALL: [Self; 16] = [
        Self::Len,
        Self::Sum,
        Self::Min,
        Self::Max,
        Self::Any,
        Self::All,
        Self::Zip,
        Self::Values,
        Self::Abs,
        Self::Round,
        Self::Number,
        Self::StartsWith,
        Self::Lower,
        Self::Matches,
        Self::HoursSince,
        Self::Today,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Len => "len",
            Self::Sum => "sum",
            Self::Min => "min",
            Self::Max => "max",
            Self::Any => "any",
            Self::All => "all",
            Self::Zip => "zip",
            Self::Values => "values",
            Self::Abs => "abs",
            Self::Round => "round",
            Self::Number => "number",
            Self::StartsWith => "starts_with",
            Self::Lower => "lower",
            Self::Matches => "matches",
            Self::HoursSince => "hours_since",
            Self::Today => "today",
        }
    }

    fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Today => &[],
            Self::Len | Self::Sum | Self::Min | Self::Max | Self::Any | Self::All => &["list"],
            Self::Zip => &["list", "list"],
            Self::Values => &["map"],
            Self::Abs => &["number"],
            Self::Round => &["number", "places"],
            Self::Number | Self::Lower => &["text"],
            Self::StartsWith => &["text", "prefix"],
            Self::Matches => &["text", "pattern"],
            Self::HoursSince => &["time"],
        }
    }

    /// Whether its only argument may be a comprehension without square brackets.
    pub fn takes_generator(self) -> bool {
        self.parameters() == ["list"]
    }

    pub fn reads_clock(self) -> bool {
        matches!(self, Self::HoursSince | Self::Today)
    }

    pub(super) fn check_count(self, given: usize) -> Result<(), String> {
        let name = self.name();
        let parameters = self.parameters();
        match self {
            Self::Min | Self::Max if given == 0 => Err(format!("`{name}` takes a list, or several arguments")),
            Self::Min | Self::Max => Ok(()),
            _ if given == parameters.len() => Ok(()),
            _ => {
                let expected = count(parameters.len(), "argument");
                Err(format!("`{name}({})` takes {expected}, not {given}", parameters.join(", ")))
            }
        }
    }
}
