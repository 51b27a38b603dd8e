//! The languages that have built-in patterns, and which of them a message is in.

/// A text with no more than one kana for this many Chinese characters is taken for Chinese.
const HAN_PER_KANA: usize = 8;

/// A pattern file's name and its text.
type BuiltinFile = (&'static str, &'static str);

const ENGLISH: BuiltinFile = ("en.toml", include_str!("patterns/en.toml"));
const KOREAN: BuiltinFile = ("ko.toml", include_str!("patterns/ko.toml"));
const JAPANESE: BuiltinFile = ("ja.toml", include_str!("patterns/ja.toml"));
const CHINESE: BuiltinFile = ("zh.toml", include_str!("patterns/zh.toml"));

#[derive(Debug, Clone, Copy)]
pub enum Language {
    English,
    Korean,
    Japanese,
    Chinese,
}

impl Language {
    pub const COUNT: usize = 4;

    /// Only one is chosen, since Japanese and Chinese share characters but not their meanings.
    pub fn of(message: &str) -> Self {
        let mut hangul = 0;
        let mut kana = 0;
        let mut han = 0;
        for character in message.chars() {
            match character {
                '\u{ac00}'..='\u{d7a3}' => hangul += 1,
                '\u{3041}'..='\u{30fa}' => kana += 1,
                '\u{4e00}'..='\u{9fff}' => han += 1,
                _ => {}
            }
        }

        if hangul + kana + han == 0 {
            Self::English
        } else if hangul > kana + han {
            Self::Korean
        } else if kana > han / HAN_PER_KANA {
            Self::Japanese
        } else {
            Self::Chinese
        }
    }

    /// English is always loaded: it holds the shared rules, and every language borrows its words.
    pub fn builtin_files(self) -> &'static [BuiltinFile] {
        match self {
            Self::English => &[ENGLISH],
            Self::Korean => &[ENGLISH, KOREAN],
            Self::Japanese => &[ENGLISH, JAPANESE],
            Self::Chinese => &[ENGLISH, CHINESE],
        }
    }
}
