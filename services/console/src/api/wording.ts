// The server words its advice for the command line. These give the same advice in the console's own terms.

const rewrites: [RegExp, string][] = [
  [/add it with `millrace connection add`, or set \w+ where the workers run/g, "add it under Connections"],
  [/store it with `millrace secret set`, or set \w+ where the workers run/g, "store it under Secrets"],
  [/its URL goes in MILLRACE_CONNECTION_<NAME>/g, "its address goes under Connections"],
  [/store it with `millrace job apply`, or read from a sandbox/g, "upload it to a sandbox, and read it from there"],
  [/(run (?:it )?once),? with --full-refresh/g, "$1 with Full refresh, under Run now"],
  [/use --ignore-after/g, "choose not to wait for it"],
  [/backfill with --again/g, "backfill with Append again"],
  [/set run_date with --run-date/g, "set the run date under Run now"],
  [/(?:use|end it with) `millrace runs cancel (\S+)`/g, "cancel run $1 on its page"],
  [/use `millrace backfill \S+ --cancel`/g, "cancel it under Backfills"],
  [/use `millrace runs retry (\S+) --force` to do it all the same/g, "retry run $1 with “Do it all the same”"],
  [/`millrace runs retry (?:[^\s`]+ )?--latest`/g, "Retry with the latest version"],
  [/`millrace runs retry [^\s`]+` does the rest, and with --latest it takes/g, "Retry does the rest, and can take"],
  [/(?:finish it with|use) `millrace runs retry ([^\s`]+)[^`]*`/g, "press Retry on the page of run $1"],
  [/`millrace runs retry` does it again/g, "Retry does it again"],
  [/use `millrace job trigger \S+ --run-date (\S+)`/g, "use Run now with the run date $1"],
  [/use the same backfill command again/g, "start the same backfill again"],
  [/`millrace backfill [^`]*` does/g, "a backfill of that date does"],
  [/`millrace runs show [^`]*`/g, "the run's page"],
  [/ \(`millrace [^`]*` \w+ one\)/g, ""],
  [/; `millrace [^`]*` (lists|says where|prints)[^;\n]*/g, ""],
];

export const forConsole = (message: string) =>
  rewrites.reduce((text, [advice, instead]) => text.replace(advice, instead), message);
