#!/bin/sh
# An ordinary Codex hook: the event on stdin, an answer on stdout.
if grep -qi 'drop table'; then
    echo '{"systemMessage": "The agent wants to drop a table."}'
fi
