// Makes a model's code into a function over `data`. worker.py evaluates this file, with the code as its argument.
((code) => (data) => {
  const named = (source) => `${source}\n//# sourceURL=user.js`;
  const compiled = (source) => {
    try {
      new Function(source);
      return source;
    } catch {}
  };

  // A model writes a function's body, an expression, or a whole function, which it may call or not.
  const evaluate = () => {
    globalThis.data = data;
    const declared = /^(?:function\s+(\w+)\s*\(|(?:const|let|var)\s+(\w+)\s*=\s*(?:function\b|\(?\w*\)?\s*=>))/gm;
    const last = [...code.matchAll(declared)].at(-1);
    const fallback = last ? (last[1] ?? last[2]) : "undefined";
    const expression = compiled(`(${code.trim().replace(/;$/, "")}\n)`);
    if (expression) return (0, eval)(named(expression));
    try {
      const value = (0, eval)(named(`${code}\n`));
      return value === undefined && last ? (0, eval)(`(() => { ${code}\n; return ${fallback} })()`) : value;
    } catch (error) {
      if (!/Illegal return/.test(error?.message)) throw error;
      return (0, eval)(named(`(() => { ${code}\n})()`));
    }
  };

  // A field that is not there reads as undefined, and a count of such records as a confident 0.
  const fields = new Set();
  const isOfData = (value) => {
    const pending = [data];
    let found = false;
    while (pending.length) {
      const item = pending.pop();
      if (item === null || typeof item !== "object") continue;
      found ||= item === value;
      for (const key in item) {
        if (!Array.isArray(item)) fields.add(key);
        pending.push(item[key]);
      }
    }
    return found;
  };
  const firstMisses = new Map();
  for (const [, name] of code.matchAll(/\.([\p{L}_$][\p{L}\p{N}_$]*)/gu)) {
    if (name in Object.prototype) continue;
    Object.defineProperty(Object.prototype, name, {
      __proto__: null,
      configurable: true,
      get() {
        if (!firstMisses.has(name)) firstMisses.set(name, this);
      },
      set(value) {
        Object.defineProperty(this, name, { __proto__: null, value, writable: true, enumerable: true, configurable: true });
      },
    });
  }
  const absentField = () => {
    for (const [name, holder] of firstMisses) {
      if (isOfData(holder) && !fields.has(name)) return name;
    }
  };

  const printed = [];
  const log = console.log;
  console.log = (...values) => {
    printed.push(values.length === 1 ? values[0] : values.join(" "));
    log(...values);
  };
  let value;
  let failure;
  try {
    value = evaluate();
    if (typeof value === "function") value = value(data);
    if (value === undefined && printed.length) value = printed.length === 1 ? printed[0] : printed;
  } catch (error) {
    failure = error;
  }

  const isEmpty = !value || value === Infinity || value === -Infinity || (typeof value === "object" && !Object.keys(value).length);
  const absent = (failure || isEmpty) && absentField();
  if (absent) throw `data has no field "${absent}". Its fields are: ${[...fields].slice(0, 40).join(", ")}.`;
  if (failure instanceof TypeError && /\.(get|to)\w*(Year|Month|Date|Day|Time|Hours|ISOString)\w* is not a function/.test(failure.message)) {
    failure.message += '. Dates in data are text: compare them as text, as in date.startsWith("2024-03").';
  }
  if (failure) throw failure;
  if (Number.isNaN(value)) throw "it gave NaN. Check the fields that it calculates with.";
  return value;
})
