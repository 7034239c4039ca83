// block-force-push, as one would write it for Node.

const event = JSON.parse(require("fs").readFileSync(0, "utf8"));
const forcePush = /\bgit\s[^;&|]*\bpush\b[^;&|]*\s(--force(\s|$)|--mirror|-[a-z]*f|\+)/;

if (forcePush.test(event.tool_input.command)) {
  console.error("No force-pushing.");
  process.exit(2);
}
