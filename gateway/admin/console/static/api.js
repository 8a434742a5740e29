// The page's API, and the key that opens it: the admin key, or on a user's own page their token.

const { api = "memory/v1" } = document.documentElement.dataset;
export const BASE = new URL(`../${api}`, import.meta.url);
const STORED = `memory-gateway-key ${BASE.pathname}`;

export const key = {
  get: () => sessionStorage.getItem(STORED),
  set: (value) => sessionStorage.setItem(STORED, value),
  forget: () => sessionStorage.removeItem(STORED),
};

export const queryString = (query) =>
  new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();

export const item = (collection, id) => `/${collection}/${encodeURIComponent(id)}`;

export async function send(method, path, query = {}, body = undefined) {
  const headers = { Authorization: `Bearer ${key.get()}`, "Content-Type": "application/json" };
  const options = { method, headers, body: JSON.stringify(body), cache: "no-store" };
  const response = await fetch(`${BASE}${path}?${queryString(query)}`, options).catch(() => {
    throw new Error("The gateway did not answer. Is it running?");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("key-refused"));
  const fault = await response.json().catch(() => null);
  throw new Error(fault?.error?.message ?? `The gateway answered ${response.status}.`);
}

export const call = async (...request) => (await send(...request)).json();

export const get = (path, query) => call("GET", path, query);

export async function save(path, query, name) {
  const file = await (await send("GET", path, query)).blob();
  if (!file.size) throw new Error("Nothing to export: no conversation, memory or instruction is held.");
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // The browser reads the file after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
