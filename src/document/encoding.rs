//! Where bytes become text. They are UTF-8, unless a byte order mark says otherwise. Nothing is guessed.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// `None` if some bytes are not text.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, has_errors) = UTF_8.decode(bytes);
    if has_errors { None } else { Some(text) }
}

/// Bytes that are not text become U+FFFD. For what another program wrote, where no user could mend them.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Gives a stream as UTF-8. Bytes that are not text pass through, so that the line which holds them can be named.
pub fn decode_stream(bytes: impl Read + 'static) -> Box<dyn Read> {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

/// The text with the byte order mark and the encoding that `original` has.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let Some((encoding, mark_length)) = Encoding::for_bom(original) else { return text.into() };
    let mut bytes = original[..mark_length].to_vec();
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.bytes());
    }
    bytes
}
