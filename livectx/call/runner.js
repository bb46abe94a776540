// Runs one user function and reports on it: a line of JSON, then the result. worker.py evaluates this file.
(() => {
  const { parse, stringify, rawJSON } = JSON;
  const MAX_RESULT = 32e6;
  const MAX_LOG_LINES = 200;

  // A reviver is slow, so it is used only on text that may hold a number which a double would change.
  const LONG_NUMBER = /(?:^|[:,[])\s*-?(?:\d{16}|[\d.]+[eE]\+?\d{3})/;
  const exactly = (key, value, { source }) => {
    if (typeof value !== "number" || Number.isSafeInteger(value)) return value;
    if (/^-?\d+$/.test(source)) return BigInt(source);
    return Number.isFinite(value) ? value : rawJSON(source);
  };
  const read = (text, reviver) => parse(text, reviver ?? (LONG_NUMBER.test(text) ? exactly : undefined));
  JSON.parse = read;

  const writeAs = (type, toJSON) =>
    Object.defineProperty(type.prototype, "toJSON", { value: toJSON, writable: true, configurable: true });
  writeAs(BigInt, function () { return rawJSON(this.toString()); });
  writeAs(Set, function () { return [...this]; });
  writeAs(Map, function () { return Object.fromEntries(this); });

  const lines = [];
  const shown = (value) => {
    try {
      return typeof value === "object" && !(value instanceof Error) ? stringify(value) : String(value);
    } catch {
      return "[object]";
    }
  };
  const shortened = (text) => (text.length > 2000 ? text.slice(0, 2000) + "…" : text).toWellFormed();
  const log = (...values) => {
    if (lines.length < MAX_LOG_LINES) lines.push(shortened(values.map(shown).join(" ")));
    else if (lines.length === MAX_LOG_LINES) lines.push("(further lines are left out)");
  };
  globalThis.console = { log, info: log, warn: log, error: log, debug: log, table: log, dir: log };

  const asText = (value, kind) => {
    if (value instanceof Promise) throw "it returned a Promise. There is no network here, so drop async and await.";
    if (kind === "expression") return stringify(value) ?? "";
    const text = typeof value === "string" ? value : stringify(value);
    if (text !== undefined) return text;
    throw "it gave undefined. End it with a return statement, and check that the field which it returns exists.";
  };

  return (run, kind, scopeText, isJson, dataText) => {
    try {
      const { placeholders, response, now, message } = read(scopeText);
      const data = isJson === null ? undefined : isJson ? read(dataText) : dataText;
      const text = asText(run(data, placeholders, response, new Date(now ?? Date.now()), message ?? ""), kind);
      if (text.length > MAX_RESULT) throw "its result is over the limit of 32 MB.";
      return stringify({ console: lines }) + "\n" + text.toWellFormed();
    } catch (thrown) {
      const line = Number(/user\.js:(\d+)/.exec(thrown?.stack)?.[1]) || 0;
      let error = shortened(shown(thrown)) || "it threw an empty error.";
      if (/BigInt/.test(error)) error += ". An integer beyond 2^53 is a BigInt: use Number(x) to calculate with it.";
      return stringify({ error, line, console: lines }) + "\n";
    }
  };
})();
