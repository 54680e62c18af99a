// Requests to the daemon that served the page. Paths are relative, so it works behind a prefix.

const UNREACHABLE = "The daemon does not answer.";

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  forget: () => sessionStorage.removeItem("token"),
};

// `kind` is "graph", "vector" or "table".
export const pathOf = (kind, name) => `v1/${kind}s/${encodeURIComponent(name)}`;

// A 64-bit integer that a double would round keeps its digits, as text.
function parse(text) {
  // A reviver makes parsing many times slower.
  if (!/[^.\d]\d{16}/.test(text)) {
    return JSON.parse(text);
  }
  return JSON.parse(text, (key, value, context) => {
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded && context ? context.source : value;
  });
}

function failure(status, text) {
  let problem = {};
  try {
    problem = JSON.parse(text);
  } catch {
    // A proxy's error page is not JSON.
  }
  const message = problem.detail ?? `The server answered with status ${status}.`;
  return Object.assign(new Error(message), { status, code: problem.code });
}

// XMLHttpRequest, because fetch reports no upload progress.
function send(method, path, { body, onProgress }) {
  return new Promise((resolve, reject) => {
    const exchange = new XMLHttpRequest();
    exchange.open(method, path);
    exchange.responseType = "blob";
    if (token.get()) {
      exchange.setRequestHeader("Authorization", `Bearer ${token.get()}`);
    }
    exchange.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    exchange.onerror = () => reject(new Error(UNREACHABLE));
    exchange.onload = async () => {
      if (exchange.status < 300) {
        resolve(exchange.response);
      } else {
        reject(failure(exchange.status, await exchange.response?.text()));
      }
    };
    exchange.send(body);
  });
}

// `options` may hold `body`, a string or a file, and `onProgress`.
export async function request(method, path, options = {}) {
  const text = await (await send(method, path, options))?.text();
  return text ? parse(text) : null;
}

export const post = (path, fields) => request("POST", path, { body: JSON.stringify(fields) });

export const isLive = (job) => job.state === "queued" || job.state === "running";

// Runs a job to its end. The watch's `signal` cancels it, and `onProgress` follows it.
export async function runJob(fields, { signal, onProgress }) {
  signal.throwIfAborted();
  let job = await post("v1/jobs?wait=0.5", fields);
  while (isLive(job)) {
    if (signal.aborted) {
      await request("DELETE", `v1/jobs/${job.id}`);
      signal.throwIfAborted();
    }
    onProgress(job.progress);
    job = await request("GET", `v1/jobs/${job.id}?wait=0.5`);
  }
  if (job.error) {
    throw new Error(job.error.detail);
  }
  return job;
}

// A plain link would not carry the token.
export async function download(path, fileName) {
  const href = URL.createObjectURL(await send("GET", path, {}));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}
