// A developer's own keys, relays and proxy must never be used by a test, unless it is the live run.
for (const name of process.env.LIVE_MODELS ? [] : Object.keys(process.env)) {
  if (/_(API_KEY|BASE_URL|ENDPOINT)$|^(https|no)_proxy$/i.test(name)) delete process.env[name];
}
