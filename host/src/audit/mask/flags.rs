//! Passwords after short flags. `-p` means something else to most programs, so this follows which
//! program's arguments are being read.

use std::ops::Range;

use super::text::{Text, count_leading, is_ordinary_number, looks_random};

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    /// `-pPASSWORD`. After a space comes something else.
    Attached(u8),
    /// `-p PASSWORD` or `-pPASSWORD`.
    Password(u8),
    /// `-u USER:PASSWORD`, also at the end of several flags, as in `-su`.
    Login(u8),
    /// A program that `sshpass` runs, whose own `-p` is no password.
    Nothing,
    /// `find`, which has `-print` and may be given a directory named like a program.
    Paths,
}

fn program(name: &[u8]) -> Option<Takes> {
    Some(match name {
        b"7z" | b"7za" | b"rar" | b"unrar" => Takes::Attached(b'p'),
        b"mysql" | b"mysqladmin" | b"mysqlcheck" | b"mysqldump" | b"mysqlimport" | b"mysqlsh"
        | b"mariadb" | b"mariadb-admin" | b"mariadb-dump" => Takes::Attached(b'p'),
        b"mongo" | b"mongodump" | b"mongoexport" | b"mongoimport" | b"mongorestore"
        | b"mongosh" | b"cqlsh" | b"sshpass" => Takes::Password(b'p'),
        // As in `docker login` and `az login`.
        b"login" => Takes::Password(b'p'),
        b"bcp" | b"mosquitto_pub" | b"mosquitto_sub" | b"sqlcmd" | b"unzip" | b"zip" => {
            Takes::Password(b'P')
        }
        b"ldapadd" | b"ldapmodify" | b"ldapsearch" => Takes::Password(b'w'),
        b"redis-cli" | b"valkey-cli" => Takes::Password(b'a'),
        b"curl" => Takes::Login(b'u'),
        b"http" | b"https" | b"xh" => Takes::Login(b'a'),
        b"rsync" | b"scp" | b"sftp" | b"ssh" => Takes::Nothing,
        b"find" => Takes::Paths,
        _ => return None,
    })
}

/// Is shown a text from start to end.
#[derive(Default)]
pub(super) struct PasswordFlags {
    program: Option<Takes>,
}

impl PasswordFlags {
    pub fn see_punctuation(&mut self, text: &Text<'_>, at: usize) {
        let ends_command = || match text.bytes[at] {
            b';' | b'&' | b'|' => true,
            b'\n' => !text.bytes[..at].ends_with(b"\\") && !text.bytes[..at].ends_with(b"\\\r"),
            _ => false,
        };
        if self.program.is_some() && ends_command() && text.data_string(at).is_none() {
            self.program = None;
        }
    }

    /// The password that `word` gives, if it is such a flag.
    pub fn see_word(&mut self, text: &Text<'_>, word: Range<usize>) -> Option<Range<usize>> {
        match text.bytes[..word.start] {
            [.., b' ' | b'\t' | b'\n', b'-'] => self.short_flag(text, word),
            [.., b'-'] if matches!(&text.bytes[word.clone()], b"user" | b"auth") => {
                self.login(text, word.end)
            }
            _ => {
                if self.program != Some(Takes::Paths) {
                    self.program = program_at(text, word.start).or(self.program);
                }
                None
            }
        }
    }

    fn short_flag(&self, text: &Text<'_>, word: Range<usize>) -> Option<Range<usize>> {
        let letters = &text.bytes[word.clone()];
        let after_first = word.start + 1;
        match self.program {
            Some(Takes::Attached(flag)) if letters[0] == flag => password(text, after_first),
            Some(Takes::Password(flag)) if letters[0] == flag => {
                password(text, text.skip_spaces(after_first))
            }
            Some(Takes::Login(flag)) => {
                let position = letters
                    .iter()
                    .position(|it| it.eq_ignore_ascii_case(&flag))?;
                let is_flag = position == 0 || position + 1 == letters.len();
                is_flag.then(|| self.login(text, word.start + position + 1))?
            }
            _ if letters == b"u" => self.login(text, word.end),
            _ => None,
        }
    }

    /// The password of the `USER:PASSWORD` after a flag. For an unknown program it has to look
    /// random, because of `docker run -u root:root`.
    fn login(&self, text: &Text<'_>, flag_end: usize) -> Option<Range<usize>> {
        let separator = count_leading(text.ahead(flag_end), |byte| b" =".contains(&byte));
        let (quote, start) = text.skip_quote(flag_end + separator);
        let in_user = |byte: u8| byte.is_ascii_alphanumeric() || b"$+-.@_{}".contains(&byte);
        let colon = start + count_leading(text.ahead(start), in_user);
        if text.bytes.get(colon) != Some(&b':') {
            return None;
        }
        let (quote, start) = match quote {
            Some(_) => (quote, colon + 1),
            None => text.skip_quote(colon + 1),
        };
        let password = text.peek_literal(start);
        let is_login = matches!(self.program, Some(Takes::Login(_))) || looks_random(password, 6);
        (is_login && !password.starts_with(b"/")).then(|| text.value(start, quote))
    }
}

/// The known program whose name is the whole word at `start`, or the end of its path.
fn program_at(text: &Text<'_>, start: usize) -> Option<Takes> {
    let before = &text.bytes[..start];
    let starts_name = before.last().is_none_or(|it| b" \t\n;&|(`'\"".contains(it))
        || before.ends_with(b"bin/")
        || before.ends_with(b"./");
    if !starts_name {
        return None;
    }
    let ahead = text.ahead(start);
    let length = count_leading(ahead, |it| {
        it.is_ascii_alphanumeric() || b"-_".contains(&it)
    });
    program(&ahead[..length]).filter(|_| ahead.get(length) == Some(&b' '))
}

fn password(text: &Text<'_>, at: usize) -> Option<Range<usize>> {
    let (quote, start) = text.skip_quote(at);
    let value = text.peek_literal(start);
    // As in `docker run --name mysql -p3306:3306`.
    let is_ports = is_ordinary_number(value) && value.contains(&b':');
    let is_other = is_ports || value == b"22" || value.starts_with(b"-");
    (quote.is_some() || !is_other).then(|| text.value(start, quote))
}
