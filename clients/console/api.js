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
  return JSON.parse(text, (key, value, context) => {
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded && context ? context.source : value;
  });
}

function failure(status, text) {
  let message = `The server answered with status ${status}.`;
  try {
    message = JSON.parse(text).detail ?? message;
  } catch {
    // A proxy's error page is not JSON.
  }
  return Object.assign(new Error(message), { status });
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

// A plain link would not carry the token.
export async function download(path, fileName) {
  const href = URL.createObjectURL(await send("GET", path, {}));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}
