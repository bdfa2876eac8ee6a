/** A one-hunk diff of `path` from marked lines, starting at line `at`. */
export function diffOf(path: string, lines: string[], { at = 1, heading = '', added = false } = {}) {
  const count = (skip) => lines.filter((line) => !line.startsWith(skip)).length;
  return [
    `diff --git a/${path} b/${path}`,
    ...(added ? ['new file mode 100644', '--- /dev/null'] : [`--- a/${path}`]),
    `+++ b/${path}`,
    `@@ -${added ? 0 : at},${count('+')} +${at},${count('-')} @@${heading && ` ${heading}`}`,
    ...lines,
    '',
  ].join('\n');
}
