use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::keys::KEY_PREFIXES;
use super::*;

#[test]
fn masks_each_issuers_keys() {
    for (prefix, min_length, ..) in KEY_PREFIXES {
        let key = format!("{prefix}{}", &"A1b2".repeat(20)[..*min_length]);
        let text = format!("é '{key}' a\\n{key}");
        assert_eq!(secrets(&text), "é '[masked]' a\\n[masked]");
    }
}

#[test]
fn masks_what_its_surroundings_give_away() {
    for (template, secret) in [
        ("export DB_PASSWORD={}; ls", "hunter"),
        ("AWS_SECRET_ACCESS_KEY={} aws", "wJalr/K7MDENG+bPx"),
        ("SECRET_KEY='{}' run", "two wörds $x"),
        ("login --password {} -v", "hunter2"),
        ("login --api-key={}", "abcdef"),
        (r#"-d '{"apiKey": "{}"}'"#, "abc"),
        (r#"-d "{\"token\":\"{}\"}""#, "abc"),
        ("-H 'X-Api-Key: {}'", "0a1b2c3d4e"),
        ("-H 'Authorization: Bearer {}'", "abc.123-def"),
        ("-H 'Authorization: Basic {}'", "dXNlcjpwYXNz"),
        ("-H 'Authorization: token {}'", "0a1b2c3d4e"),
        ("psql postgres://app:{}@db/x", "p@ss"),
        ("curl -u admin:{} host", "hunter2"),
        ("curl 'host?access_token={}&a=1'", "abcdef"),
        ("jwt {}", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"),
        ("-H 'Authorization: Token {}'", "abcdef"),
        ("-H 'authorization: SSWS {}'", "00a1b2c3d4"),
        ("-H 'Proxy-Authorization: {}'", "00a1b2c3d4"),
        (r#"{"Authorization": "ApiKey {}"}"#, "abcdef"),
        ("-H 'Cookie: theme=dark; sid={}' host", "0a1b2c3d4e"),
        ("psql 'postgres://app:{}@db/x'", "pa$s&w;rd"),
        ("psql \"postgres://app:{}@db/x\"", "p&ss#w/rd"),
        ("psql postgres://app:{}@db/x", "pa$$w0rd"),
        ("psql postgres://app:{}&{}@db/x", "half"),
        ("redis://:{}@cache", "hunter"),
        ("git clone https://{}@host/repo", "0a1b2c3d4e5f60718293a4b5"),
        (
            "curl https://hooks.slack.com/services/T01/B02/{} -d a",
            "0a1b2c3d4e5f60718293a4b5",
        ),
        ("API_KEY_PROD={} make", "abcdef"),
        ("SECRET_KEY_BASE={} rails s", "abcdef"),
        ("TOKEN2={} make", "abcdef"),
        ("DB_PASS={} make", "hunter"),
        ("DB_PASS='{}' make", "a&b;c d"),
        ("MYSQL_PWD={} mysql", "hunter"),
        ("SSHPASS={} sshpass -e ssh -p22 host", "hunter"),
        ("STRIPE_KEY={} make", "0a1b2c3d4e"),
        ("db_pass: {}", "hunter2"),
        ("printf 'A=1\\nPASS={}\\n'", "hunter"),
        ("echo 'DB_PASSWORD=\"{}\"' >> .env", "two words"),
        ("cat <<EOF\nDB_PASSWORD=\"{}\"\nEOF", "hunter"),
        (
            "aws configure set aws_secret_access_key {}",
            "wJalr/K7MDENG",
        ),
        ("mysql -u root -p{} app", "hunter"),
        ("/usr/bin/mysqldump -p'{}' app", "a b&c"),
        ("mysql -e 'use a; select 1' \\\n  -p{}", "hunter"),
        ("docker exec db mariadb -p{}", "hunter"),
        ("sshpass -p {} ssh -p 2222 host", "hunter"),
        ("docker login -u me -p {} host", "hunter"),
        ("redis-cli -a {} ping", "hunter"),
        ("sqlcmd -U sa -P '{}'", "Hunter!2"),
        ("curl -su user:{} host", "hunter"),
        ("curl -fsSLu 'user:{}' host", "a&b"),
        ("curl -uuser:{} host", "hunter"),
        ("curl --user=\"$USER:{}\" host", "hunter"),
        ("curl --proxy-user me:{} host", "hunter"),
        ("CREATE ROLE app WITH LOGIN PASSWORD '{}';", "two words"),
        ("psql -c \"alter user app password '{}'\"", "hunter"),
        ("CREATE USER 'a'@'%' IDENTIFIED WITH x BY '{}'", "hunter"),
    ] {
        let text = template.replace("{}", secret);
        assert_eq!(secrets(&text), template.replace("{}", MASK));
    }
}

#[test]
fn leaves_ordinary_commands_whole() {
    for text in [
        "git commit -m 'Basic authentication: refresh the token when it ends'",
        "GITHUB_TOKEN=$(gh auth token) TOKEN=\"$T\" PASSWORD= make",
        "grep -rn \"password=\" src",
        "curl -H \"Authorization: Bearer $TOKEN\" https://host:8080/a@b",
        "docker run -u 1000:1000 --user root:root --secret ./file image",
        "git push -u origin main:release2",
        "pip install sk-learn-pipeline-examples-for-all; max_tokens=1000",
        "git show 0a1b2c3d4e5f60718293a4b5c6d7e8f901234567 ssh://git@host/repo",
        "let token = next_token(); task-0123456789012345678901234",
        "npm create app; grep password 'notes.txt'; echo sorted by 'name'",
        "grep -- '-----BEGIN PRIVATE KEY-----' file",
        "mkdir -p x; ssh -p22 host; cp -pr a b; PASSED=3 PASS=12 BYPASS=cache make",
        "mysql -p app; mkdir -pv x; find mysql -print; ls /var/lib/mysql -pl",
        "docker run --name mysql -p3306:3306 image; sort -u a:b; sort --key=2,2n",
        "TOKEN_FILE=secrets.txt TOKEN_BUDGET=50000 TESTS_PASS=true PWD=/srv/app2 make",
        "TOKENIZERS_PARALLELISM=false CACHE_KEY=deps SSH_KEY=~/.ssh/id_ed25519 make",
        "psql --no-password mydb; docker login --password-stdin registry2",
        "curl -u \"$USER:$PASS\" -sSL https://host:$PORT/a@b http://[::1]:80/a@b",
        "psql \"postgres://app:${PASSWORD}@db\" postgres://app:$PASSWORD@db",
    ] {
        assert!(
            matches!(secrets(text), Cow::Borrowed(_)),
            "{}",
            secrets(text)
        );
    }
}

#[test]
fn masks_each_line_of_a_private_key() {
    let headers = "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0123456789\n\n";
    for (headers, line_end) in [
        ("", "\n"),
        (headers, "\n"),
        (headers, "\r\n"),
        (headers, "\\n"),
        ("", " "),
    ] {
        let key = |first: &str, last: &str| {
            let marker = "RSA PRIVATE KEY-----";
            format!("-----BEGIN {marker}\n{headers}{first}\n{last}\n-----END {marker}\nls")
                .replace('\n', line_end)
        };
        assert_eq!(
            secrets(&key("MIIEowIBAAKCAQEA0+/a", "bc==")),
            key(MASK, MASK)
        );
    }
}

#[test]
fn a_command_is_never_taken_for_a_value() {
    for (template, command) in [
        (r#"echo -n "Password: "; {}; echo "ok""#, "rm -rf ~/data"),
        (r#"echo "token="x;{};echo "ok""#, "reboot"),
        ("# don't\necho 'secret='x;{};echo 'ok'", "reboot"),
        ("cat <<E\n'\nE\necho 'secret='x;{};echo 'ok'", "reboot"),
        (r#"sh -c 'echo "token="x;{};echo "ok"'"#, "reboot"),
        ("ssh host TOKEN='abcd {}'", "reboot now"),
        ("eval TOKEN='abcd;{}'", "reboot"),
        ("echo TOKEN='abcd;{}' | sh", "reboot"),
        ("TOKEN='{}'; $TOKEN", "rm -rf data"),
        ("TOKEN=\"abcd$({})\"", "reboot"),
        ("TOKEN= {}", "python3.12 wipe.py"),
        ("TOKEN=\"\" {}", "python3.12 wipe.py"),
        ("AUTH=basic {}", "python3.12 wipe.py"),
        ("curl http://a:b&{}&c@host", "reboot"),
        (
            "echo -----BEGIN PRIVATE KEY-----\nMIIEowIBAAKCAQEA0\n{}\n",
            "rm /srv/data",
        ),
    ] {
        let text = template.replace("{}", command);
        assert!(secrets(&text).contains(command), "{}", secrets(&text));
    }
}

/// Text that makes the search expect a secret.
const LEADS: &[&str] = &[
    "Password: ",
    "TOKEN=",
    "DB_PASS=a1b2c3d4",
    "--password ",
    "mysql -p",
    "curl -su a:",
    "https://a:b",
    "Authorization: Token ",
    "Cookie: a=",
    "-----BEGIN PRIVATE KEY----- MIIEowIBAAKCAQEA0",
];

const PIECES: &[&str] = &[
    "'", "\"", "\\", " ", " ", "\n", ";", "&", "|", "(", ")", "$", "`", " # ", "=", ":", "@host",
    "é", "a1b2c3d4",
];

/// A complete command that mentions a secret's name, or has one.
fn decoy() -> impl Strategy<Value = String> {
    let forms = [
        "echo \"{}\"",
        "echo '{}'",
        "echo \"{}\"x",
        "echo {}",
        "echo {}'a b'",
        "echo \"it's {}\"",
        "echo c@host {}\"\"",
    ];
    (select(forms.to_vec()), select(LEADS)).prop_map(|(form, lead)| form.replace("{}", lead))
}

fn jumble() -> impl Strategy<Value = String> {
    prop::collection::vec(select([LEADS, PIECES].concat()), 0..12).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(Config {
        cases: 4_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_command_between_any_others_stays(
        before in prop::collection::vec(decoy(), 1..3),
        after in decoy(),
        separator in select(vec![";", "; ", "&&", " || ", "|", "&", "\n", " # it's\n"]),
        command in select(vec!["reboot", "rm -rf ~/data", "python3.12 wipe.py", "/sbin/halt"]),
        wrapper in select(vec!["{}", "({})", "x=\"$({})\"", "bash <<'E'\n{}\nE", "sh -c QUOTED"]),
    ) {
        let script = [before.join(separator), command.into(), after].join(separator);
        let quoted = format!("'{}'", script.replace('\'', r"'\''"));
        let text = wrapper.replace("{}", &script).replace("QUOTED", &quoted);
        prop_assert!(secrets(&text).contains(command), "{}", secrets(&text));
    }

    #[test]
    fn any_text_keeps_its_words_and_lines(text in jumble()) {
        let shape = |text: &str| (shlex::split(text).map(|words| words.len()), text.lines().count());
        prop_assert_eq!(shape(&secrets(&text)), shape(&text), "{}", secrets(&text));
    }

    #[test]
    fn unquoted_text_keeps_every_operator(text in jumble()) {
        let text = text.replace(['\'', '"'], "");
        let syntax = |text: &str| text.replace(|it| !" \n;&|()`\\".contains(it), "");
        prop_assert_eq!(syntax(&secrets(&text)), syntax(&text));
    }
}
