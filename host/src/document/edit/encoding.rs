//! Writing a file back in the encoding that it was read in.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf8WithBom,
    /// Little-endian, which is what Windows PowerShell's `>` writes.
    Utf16,
    Utf16BigEndian,
}

impl Encoding {
    /// What the byte order mark announces, or UTF-8 if there is none.
    pub(super) fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xef, 0xbb, 0xbf, ..] => Self::Utf8WithBom,
            [0xff, 0xfe, ..] => Self::Utf16,
            [0xfe, 0xff, ..] => Self::Utf16BigEndian,
            _ => Self::Utf8,
        }
    }

    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        let marked = format!("\u{feff}{text}");
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => marked.into(),
            Self::Utf16 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Utf16BigEndian => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}
