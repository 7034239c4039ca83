// How well-known keys start. The log's masking and the pack `block-secrets` both include this file.
//
// The columns are:
// 1. The prefix. The first row that fits is used, so a longer prefix comes before a shorter one.
// 2. How many characters follow it, at least.
// 3. How many of those, at least, are one run of letters and digits. `block-secrets` needs this to
//    tell a key from a name such as `sk-learn-compatible-estimator`. If it is less than column 2, a
//    key without such a run counts too, if it looks random.
// 4. The rule of `block-secrets`, or "" for a key that is masked but not worth blocking.
&[
    ("AGE-SECRET-KEY-", 40, 40, "private-key"),
    ("AIza", 30, 10, "google"),
    ("AKIA", 16, 16, "aws"),
    ("ASIA", 16, 16, "aws"),
    ("SG.", 40, 14, "sendgrid"),
    ("dckr_pat_", 20, 8, "docker"),
    ("dop_v1_", 40, 40, "digital-ocean"),
    ("gho_", 20, 30, "github"),
    ("ghp_", 20, 30, "github"),
    ("ghr_", 20, 30, "github"),
    ("ghs_", 20, 30, "github"),
    ("ghu_", 20, 30, "github"),
    ("github_pat_", 20, 20, "github"),
    ("gldt-", 16, 8, "gitlab"),
    ("glpat-", 16, 8, "gitlab"),
    ("glptt-", 16, 8, "gitlab"),
    ("glrt-", 16, 8, "gitlab"),
    ("gsk_", 30, 30, "groq"),
    ("hf_", 30, 30, "hugging-face"),
    ("hvs.", 20, 20, "vault"),
    ("npm_", 30, 36, "npm"),
    ("pypi-AgE", 20, 10, "pypi"),
    ("pypi-", 40, 40, "pypi"),
    ("rk_live_", 16, 16, "stripe"),
    ("shpat_", 20, 20, "shopify"),
    ("sk-ant-", 16, 14, "anthropic"),
    ("sk-", 20, 16, "openai"),
    ("sk_live_", 16, 16, "stripe"),
    ("sk_test_", 16, 16, ""),
    ("whsec_", 20, 24, "stripe"),
    ("xai-", 40, 30, "xai"),
    ("xapp-", 16, 10, "slack"),
    ("xoxa-", 10, 10, "slack"),
    ("xoxb-", 10, 10, "slack"),
    ("xoxp-", 10, 10, "slack"),
    ("xoxr-", 10, 10, "slack"),
    ("xoxs-", 10, 10, "slack"),
    ("ya29.", 20, 20, "google"),
]
