//! Times as tools and loggers write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use rust_decimal::Decimal;

/// An ISO date or time, with `T` or a space between the two. One that names no zone is in UTC.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    if let Ok(time) = text.parse() {
        return Some(time);
    }
    Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok()
}

pub fn hours_between(earlier: Timestamp, later: Timestamp) -> Decimal {
    const MICROSECONDS_PER_HOUR: i64 = 3_600_000_000;
    Decimal::from(later.as_microsecond() - earlier.as_microsecond()) / Decimal::from(MICROSECONDS_PER_HOUR)
}

/// The date in UTC, as `2026-01-05`.
pub fn date_of(time: Timestamp) -> String {
    Offset::UTC.to_datetime(time).date().to_string()
}
