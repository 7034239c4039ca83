# block-force-push, as one would write it in sh.

if jq -r .tool_input.command | grep -Eq 'git [^;&|]*push[^;&|]* (--force( |$)|--mirror|-[a-z]*f|\+)'; then
    echo "No force-pushing." >&2
    exit 2
fi
