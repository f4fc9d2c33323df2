// Keeps the volunteer's page on the phone, so that it opens without a signal. It never keeps an answer of the API.
declare const self: ServiceWorkerGlobalScope;

const CACHE = "crowdcal";
const PATIENCE_MS = 4000;
const FILES = ["../volunteer", "volunteer.js", "volunteer.css", "icon.svg"].map(
  (file) => new URL(file, self.location.href).href,
);

async function freshOrKept(url: string): Promise<Response> {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(url);
  const fresh = await fetch(url, { signal: kept && AbortSignal.timeout(PATIENCE_MS) }).catch(() => undefined);
  if (!fresh?.ok) return kept ?? fresh ?? Response.error();
  await cache.put(url, fresh.clone());
  return fresh;
}

self.addEventListener("install", (event) => {
  event.waitUntil(Promise.all([...FILES.map(freshOrKept), self.skipWaiting()]));
});

self.addEventListener("fetch", (event) => {
  const url = event.request.url.replace(/[?#].*/, "");
  if (FILES.includes(url)) event.respondWith(freshOrKept(url));
});

export {};
