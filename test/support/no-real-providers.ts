// A developer's own key and relay must never be used by a test.
delete process.env.OPENAI_API_KEY;
delete process.env.OPENAI_BASE_URL;
